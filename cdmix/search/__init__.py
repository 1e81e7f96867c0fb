"""Searching for the graph with the highest score."""
