"""How well counts fit some shares."""

import numpy as np

from cdmix.runtime.arrays import Floats, Ints


def log_likelihood(counts: Ints) -> float:
    """The greatest, for the last axis given the others."""
    shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return float((counts * np.log(shares)).sum())


def equal_shares_p(counts: Floats | Ints, doubled: bool = False) -> float:
    """Pearson's p-value for equal shares, as in the arms of a trial, or for the largest being `doubled`."""
    from scipy.special import chdtrc  # Observed cases need not wait for SciPy.

    shares = 1 + doubled * (np.arange(len(counts)) == counts.argmax())
    expected = counts.sum() * shares / shares.sum()
    return float(chdtrc(len(counts) - 1, ((counts - expected) ** 2 / expected).sum()))
