"""Some cases spread evenly through the data, on which to make choices that do not need them all."""

from typing import NamedTuple, Self

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints, Mask

_FEWEST = 20  # Regimes with fewer cases in the subsample are centred together.


class Subsample(NamedTuple):
    rows: Ints  # One for each case, sorted into strata.
    start: Ints  # By stratum, with one more for the end.
    regime: Ints  # By case.

    @classmethod
    def of(cls, data: Dataset, most: int) -> Self:
        count = min(most, data.cases)
        # Steps of the golden ratio, which cannot keep time with any pattern in the rows.
        places = np.arange(count) if count == data.cases else np.sort(np.arange(count) * 0.6180339887 % 1) * data.cases
        rows = places.astype(np.int64)
        rows = rows if data.weights is None else data.weights.cumsum().searchsorted(rows, "right")
        regime = data.regime[rows].astype(np.int64)
        stratum = np.where(np.bincount(regime)[regime] < _FEWEST, -1, regime)
        order = np.argsort(stratum, kind="stable")
        return cls(rows[order], np.flatnonzero(np.diff(stratum[order], prepend=-2, append=-2)), regime[order])

    def centred(self, values: Floats) -> Floats:
        """Values by [..., case], less the mean of their stratum."""
        sizes = self.start[1:] - self.start[:-1]
        means = np.add.reduceat(values, self.start[:-1], axis=-1) / sizes
        return np.asarray(values - (means if len(sizes) == 1 else means.repeat(sizes, axis=-1)))

    def centred_alone(self) -> Mask:
        """The cases whose regime is a stratum."""
        return np.asarray(np.bincount(self.regime)[self.regime] >= _FEWEST)

    def natural(self, data: Dataset, name: str) -> Mask:
        """The cases that did not manipulate the variable."""
        return np.asarray(~data.set_in[data.index[name]][self.regime])


def unit_rows(matrix: Floats) -> Floats:
    """Each row scaled to length 1, if it has any."""
    matrix = matrix / np.maximum(np.abs(matrix).max(axis=-1, keepdims=True, initial=0), 1e-300)
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-300))
