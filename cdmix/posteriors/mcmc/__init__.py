"""Sampling DAGs from the posterior of Equation 1, where there are too many variables to sum over them."""

from cdmix.posteriors.mcmc.sampler import sample_graphs

__all__ = ["sample_graphs"]
