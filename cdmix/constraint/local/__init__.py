"""Learning the part of a graph round one variable."""
