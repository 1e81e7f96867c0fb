"""Counting cases by the states of some variables."""
