"""Graphs, their equivalence classes, and what is known of them beforehand."""
