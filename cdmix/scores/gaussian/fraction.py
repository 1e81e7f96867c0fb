"""The fractional Bayes factor of a regression (O'Hagan 1995; for DAGs, Consonni and La Rocca 2012).

One case's worth of the likelihood turns an improper prior into a proper one. That leaves no scale to choose, so the
score is free of units, and equivalent graphs tie.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.runtime.arrays import Floats
from cdmix.runtime.jit import inner
from cdmix.scores.local_score import grid_scale

MOST_IN_A_FAMILY = 256  # Columns.
TOO_WIDE = -1e9  # The score, for each column, of a family with more.


class Fraction(NamedTuple):
    share: float  # Of the log likelihood that counts as evidence.
    price: Floats  # Of a regression on this many columns.
    scale: float  # Terms are multiples of one over this.

    @classmethod
    def of(cls, cases: float, batches: int = 1) -> Self:
        """Each batch spends a case on its intercept."""
        free = max(cases - batches + 1, 2)
        scale = min(grid_scale(int(cases)), 2.0 ** max(7, min(18, 24 - math.ceil(math.log2(free)))))
        slopes = np.arange(MOST_IN_A_FAMILY + 1)
        price = np.array([k * math.log(free) - math.lgamma((free + k) / 2) + math.lgamma((k + 1) / 2) for k in slopes])
        # With nearly a slope for each case, some set of many candidates is sure to fit perfectly.
        price += np.maximum(slopes - max(free // 3, 1), 0) * free * 12
        return cls((free - 1) / max(cases, 1), np.rint((price - price[0]) * scale) / scale, scale)


@inner
def rounded(fraction: Fraction, term: float) -> float:
    return float(np.rint(term * fraction.scale) / fraction.scale)
