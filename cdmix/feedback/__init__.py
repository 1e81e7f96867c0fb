"""Linear models with feedback loops, at equilibrium."""
