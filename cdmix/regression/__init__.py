"""Regression on plain arrays. A design has a row for each term, and a column for each row of data."""
