"""Equation 1 summed over every DAG, and exact draws from that posterior."""
