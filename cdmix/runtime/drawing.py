"""Turning weights into whole choices. The caller gives the random numbers, so that it may spread them evenly."""

import numpy as np

from cdmix.runtime.arrays import Floats, Ints


def places_at(weights: Floats, shares: Floats) -> Ints:
    """For each column, the row at which its weights pass that share of their total."""
    running = weights.cumsum(axis=0)
    return np.asarray((running[:-1] <= shares * running[-1]).sum(axis=0))


def systematic_counts(running: Floats, offset: float | Floats) -> Ints:
    """Whole numbers whose running totals, along the last axis, are within 1 of these. `offset` is below 1."""
    return np.diff(np.floor(running + offset), prepend=0).astype(np.int64)


def systematic_sample(shares: Floats, count: int, offset: float) -> Ints:
    """Places in proportion to their shares, in order. `offset` is a random number below 1."""
    return np.searchsorted(np.cumsum(shares)[:-1], (np.arange(count) + offset) / count)
