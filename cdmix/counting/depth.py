"""The depth of a row of read counts: a factor common to all of them, which would make every pair look related."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.subsample import Subsample, unit_rows
from cdmix.data.dataset import Dataset
from cdmix.data.transforms import Transform
from cdmix.runtime.arrays import Floats

LOG_COUNT = Transform(1, -1.0)
_FEWEST_COLUMNS = 6
_MOST_COMPARED = 100


class Depth(NamedTuple):
    names: tuple[str, ...]  # The counts.
    trend: Floats  # By [column, row]: an orthonormal basis for smooth functions of the depth, without the constant.
    share: float  # Of a count's trend that is taken away.

    @classmethod
    def of(cls, data: Dataset, sample: Subsample) -> Self | None:
        """None unless there are many skewed counts, and nearly all pairs of them rise together."""
        names = [name for name in data.continuous if _is_count(data.values[name][sample.rows])]
        if len(names) < _FEWEST_COLUMNS:
            return None
        largest = sorted(names, key=lambda name: -data.values[name][sample.rows].mean())[:_MOST_COMPARED]
        counts = np.array([data.values[name][sample.rows] for name in largest], float)
        logs, pairs = sample.centred(LOG_COUNT.forward(counts)), np.triu_indices(len(largest), 1)
        is_skewed = np.median((unit_rows(sample.centred(counts)) ** 3).sum(axis=1)) * len(sample.rows) ** 0.5 > 0.5
        if not is_skewed or np.quantile(_correlations(logs)[pairs], 0.2) < 2 / len(sample.rows) ** 0.5:
            return None
        level = unit_rows((total := sum(LOG_COUNT.forward(data.values[name]) for name in names)) - np.mean(total))
        powers = np.vander(level * data.rows**0.5, 4, increasing=True)
        trend = np.ascontiguousarray(np.linalg.qr(powers)[0].T[1:])
        # The depth is measured by the counts themselves, so to take it all away would set them against each other.
        whole = np.array([trend @ LOG_COUNT.forward(data.values[name]) for name in largest]) @ trend[:, sample.rows]
        whole, low, high = sample.centred(whole), 0.0, 1.0
        for _ in range(12):
            share = (low + high) / 2
            low, high = (share, high) if np.median(_correlations(logs - share * whole)[pairs]) > 0 else (low, share)
        return cls(tuple(names), trend, high)

    def removed(self, logs: Floats) -> Floats:
        """A column of log counts, as at the usual depth."""
        return np.asarray(logs - self.share * (self.trend @ logs) @ self.trend)


def _is_count(values: NDArray[np.floating]) -> bool:
    return bool(values.min() >= 0 and (values == np.floor(values)).all() and values.max() > values.min())


def _correlations(centred: Floats) -> Floats:
    scaled = unit_rows(centred)
    return scaled @ scaled.T
