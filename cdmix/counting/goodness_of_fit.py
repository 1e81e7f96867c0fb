"""How well counts fit some shares."""

import numpy as np

from cdmix.runtime.arrays import Ints


def log_likelihood(counts: Ints) -> float:
    """The greatest, for the last axis given the others."""
    shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return float((counts * np.log(shares)).sum())
