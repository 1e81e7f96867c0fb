"""A pair of which one or both are measurements."""
