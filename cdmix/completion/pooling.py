"""One estimate and interval from those of several samples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cdmix.runtime.arrays import Floats


def pooled(
    estimates: ArrayLike, intervals: Sequence[ArrayLike], level: float, resampled: bool = False
) -> tuple[Floats, Floats]:
    """Rubin's rules, on each side of the estimate, so that a skewed interval stays so.

    The last axis of an interval holds its ends.
    Doubt about the gaps adds to each sample's own. `resampled` ones differ by all the doubt, that of sampling too,
    and each claims too little, so there the larger of the two is taken.
    """
    from scipy.special import stdtrit

    values, ends = np.asarray(estimates, dtype=float), np.asarray(intervals, dtype=float)
    count, mean = len(values), values.mean(axis=0)
    within = ((ends - values[..., None]) ** 2).mean(axis=0)
    between = stdtrit(count - 1, (1 + level) / 2) ** 2 * (1 + 1 / count) * values.var(axis=0, ddof=1)[..., None]
    reach = np.sqrt(np.maximum(within, between) if resampled else within + between)
    return mean, mean[..., None] + reach * [-1, 1]
