"""Predictions of manipulations, and bounds on them."""
