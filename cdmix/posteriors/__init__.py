"""Posterior probabilities of causal structures."""
