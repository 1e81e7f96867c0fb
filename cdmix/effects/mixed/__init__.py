"""Equation 10 where some variables are continuous."""
