"""Local scores: how well a set of parents accounts for a variable."""
