"""Taking the noise of counting out of the moments of read counts.

A gene acts through its level, of which its count is a Poisson sample. To hold the count fixed is to hold the level only
in part, so with enough cases every gene would seem joined to its neighbours' neighbours. The noise adds a known amount
to each variance and nothing to any covariance, so it can be subtracted (Fuller, Measurement Error Models, 1987).
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.depth import last_step
from cdmix.counting.moments import Moments
from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints, Mask

# Log counts are only roughly linear in the levels. More cases than this show that misfit as much as they show arcs, so
# they count for less and less, as in a coarsened posterior (Miller and Dunson 2019).
_CASES_TRUSTED = 4000
_LEAST_KEPT = (
    0.05,
    5,
)  # Of the variance in any direction: at least the first, and the second over the root of the cases.
_MOST_COLUMNS = 6000  # Past this, the matrices would take too long to factorise, and the noise is left in.
_RIDGE = 1e-6
_ROWS_AT_ONCE = 2048


class CountNoise(NamedTuple):
    """By variable."""

    counted: Mask  # Whether it is a read count.
    inflation: Floats  # Its residual variance with the noise, over that without.

    @classmethod
    def removed_from(cls, moments: Moments, data: Dataset, starts: Ints) -> Self:
        """Correct the products and deviations in place. `starts` has each variable's first column."""
        scale, inflation = working_scale(data), np.ones(len(starts))
        counted = np.array([name in scale.counts for name in data.variables])
        if counted.any() and len(moments.means) <= _MOST_COLUMNS:
            noise = np.zeros(len(moments.means))
            noise[starts[counted]] = [_noise(data, name) for name in data.variables if name in scale.counts]
            inflation = _subtract(moments, noise)[starts]
        return cls(counted, inflation)

    def overstatement(self, cases: float | Floats) -> Floats:
        """By [variable, ...]: how many times too large a log likelihood ratio about it is, on this many cases."""
        return np.asarray(self.inflation * (1 + np.multiply.outer(cases, self.counted) / _CASES_TRUSTED)).T


def _noise(data: Dataset, name: str) -> float:
    """Its standard deviation, over that of the column."""
    counts, column, shares = data.values[name], working_scale(data).column(data, name), data.row_cases / data.cases
    noise, variance = shares @ (counts * last_step(counts) ** 2), shares @ (column - shares @ column) ** 2
    return math.sqrt(np.clip(noise / (variance + 1e-100), 0, 1))


def _subtract(moments: Moments, noise: Floats) -> Floats:
    """Shrink each direction of the rows by its share of noise, which leaves every regime's products positive.

    Returns each column's inflation.
    """
    cases, identity = moments.cases.sum(), np.eye(len(noise))
    covariance = moments.products.sum(axis=0) / cases + _RIDGE * identity
    precision = np.linalg.inv(covariance)
    shares, directions = np.linalg.eigh(noise[:, None] * precision * noise)
    least = min(max(_LEAST_KEPT[0], _LEAST_KEPT[1] / math.sqrt(cases)), 1)
    shares, directions = np.maximum(shares, 1e-9), noise[:, None] * directions
    lost = 1 - np.sqrt(np.maximum(1 - shares, least))
    shrinking = identity - (directions * lost / shares) @ (directions.T @ precision)
    for products in moments.products:
        products[:] = shrinking @ products @ shrinking.T
    for first in range(0, moments.deviations.shape[1], _ROWS_AT_ONCE):
        rows = moments.deviations[:, first : first + _ROWS_AT_ONCE]
        rows[:] = shrinking @ rows
    corrected = np.linalg.inv(shrinking @ covariance @ shrinking.T)
    return np.asarray(np.maximum((corrected @ covariance * corrected).sum(axis=1) / corrected.diagonal(), 1).round(6))
