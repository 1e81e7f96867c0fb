"""Means and sums of products by regime, which are all that a linear model needs of the cases."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints

_MOST_GROUPS = 32
_MOST_PRODUCTS = 3 * 10**7
FEWEST_FOR_A_VARIANCE = 8  # Cases.


class Moments(NamedTuple):
    """Of columns that are scaled to mean 0 and variance 1, so that nothing depends on their units.

    The regimes that have cases are numbered batch by batch. There can be too many for each to have its matrix of
    products, so they are put in groups: the largest alone, as far as there is room, and the others by batch.
    """

    regime: Ints  # Each one's place in `Dataset.regimes`.
    cases: Floats
    means: Floats  # By [column, regime].
    batch_start: Ints  # By batch, with one more for the end.
    group: Ints
    products: Floats  # By [group, column, column]: summed over the cases, of their deviations.
    deviations: Floats  # By [column, row]: from the mean of the row's regime, times the root of the row's weight.
    row_start: Ints  # By regime, with one more for the end.

    @classmethod
    def of(cls, data: Dataset, columns: Iterable[Floats], count: int) -> Self:
        """Of `count` columns, each with a number for every row of the data."""
        all_cases = data.regime_sizes.astype(float)
        regime = np.array(sorted(np.flatnonzero(all_cases), key=lambda i: data.regimes[i].batch), np.int64)
        cases, batch = all_cases[regime], np.unique([data.regimes[i].batch for i in regime], return_inverse=True)[1]
        place = np.zeros(len(all_cases), np.int64)
        place[regime] = np.arange(len(regime))
        rows = np.arange(data.rows) if data.weights is None else np.flatnonzero(data.weights)
        rows = rows[np.argsort(place[data.regime[rows]], kind="stable")]
        row_start = place[data.regime[rows]].searchsorted(np.arange(len(regime) + 1))
        weights = 1.0 if data.weights is None else data.weights[rows].astype(float)

        deviations, means = np.zeros((count, len(rows))), np.zeros((count, len(regime)))
        for own, own_means, column in zip(deviations, means, columns, strict=True):
            values = column[rows]
            if len(values) and (span := values.max() - values.min()) > 0:
                values = (values - values[0]) / span  # Squares can then neither overflow nor vanish.
                own_means[:] = np.add.reduceat(values * weights, row_start[:-1]) / cases
                own[:] = (values - own_means.repeat(row_start[1:] - row_start[:-1])) * np.sqrt(weights)
                own_means -= own_means @ cases / cases.sum()
                spread = np.sqrt((own @ own + own_means**2 @ cases) / cases.sum())
                own /= spread
                own_means /= spread

        group = _groups(cases, batch, min(_MOST_GROUPS, _MOST_PRODUCTS // count**2))
        products = np.zeros((group.max(initial=0) + 1, count, count))
        runs = np.flatnonzero(np.diff(group, prepend=-1, append=-1))
        for first, last in pairwise(runs):
            block = deviations[:, row_start[first] : row_start[last]]
            products[group[first]] += block @ block.T
        batch_start = batch.searchsorted(np.arange(batch.max(initial=0) + 2))
        return cls(regime, cases, means, batch_start, group, products, deviations, row_start)

    def rows_of(self, regime: int) -> Floats:
        return self.deviations[:, self.row_start[regime] : self.row_start[regime + 1]]


def _groups(cases: Floats, batch: Ints, room: int) -> Ints:
    group = batch.copy() if batch.max(initial=0) < room else np.zeros_like(batch)
    spare = max(0, room - int(group.max(initial=0)) - 1)
    # Regimes of one size are treated alike, and a regime that is a tiny share of the cases is not worth a matrix.
    too_few = np.sort(cases)[-spare - 1] if len(cases) > spare + 1 else 0
    alone = np.flatnonzero((cases > too_few) & (cases >= max(FEWEST_FOR_A_VARIANCE, cases.sum() / 200)))
    group[alone] = -1 - alone
    return np.unique(group, return_inverse=True)[1].astype(np.int64)
