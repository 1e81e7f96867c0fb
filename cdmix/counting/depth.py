"""The depth of a row of read counts: a factor common to all of them, which would make every pair look related."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.subsample import Subsample, unit_rows
from cdmix.data.dataset import Dataset
from cdmix.data.transforms import Transform
from cdmix.runtime.arrays import Floats

LOG_COUNT = Transform(1, -1.0)
FEWEST_COUNTS = 6  # Columns, from which a depth can be told.
MOST_GAUGES = 300  # The largest counts, by which the depth is measured.
_MOST_COMPARED = 100
_CASES_CONSULTED, _CASES_FOR_GAUGES = 4000, 40_000


class Depth(NamedTuple):
    names: frozenset[str]  # The counts.
    level: Floats  # By row: the log of the depth, but for a constant.
    trend: Floats  # By [column, row]: an orthonormal basis for smooth functions of the level, without the constant.
    shares: Floats  # Of each of those, what is taken away.

    @classmethod
    def of(cls, data: Dataset) -> Self | None:
        """None unless the data come with depths, or have many skewed counts of which nearly all pairs rise together."""
        sample = Subsample.of(data, _CASES_CONSULTED)
        names = [name for name in data.continuous if is_count(data.values[name][sample.rows])]
        if not (measured := (data.depths, 1.0) if data.depths is not None else _measured(data, names, sample)):
            return None
        level, share = measured
        sampled = level[sample.rows]
        if not (names := [name for name in names if _follows(data.values[name][sample.rows], sampled, sample)]):
            return None
        powers = np.vander(unit_rows(level - level.mean()) * data.rows**0.5, 4, increasing=True)
        trend = np.ascontiguousarray(np.linalg.qr(powers)[0].T[1:])
        return cls(frozenset(names), level, trend, np.array([share, 1, 1][: len(trend)]))

    def removed(self, logs: Floats) -> Floats:
        """A column of log counts, as at the usual depth."""
        return np.asarray(logs - (self.shares * (self.trend @ logs)) @ self.trend)


def is_count(values: NDArray[np.floating]) -> bool:
    return bool(0 <= values.min() < values.max() < np.inf and (values == np.floor(values)).all())


def last_step(counts: NDArray[np.floating]) -> Floats:
    """What a count's last read added to log(count + 1).

    For a Poisson count, the mean of the count times this is the slope of that log against the log of its rate. The mean
    of the count times its square is about the variance that counting adds (the Stein-Chen identity).
    """
    return np.asarray(np.log1p(1 / np.maximum(counts, 1, dtype=float)))


def _measured(data: Dataset, names: list[str], sample: Subsample) -> tuple[Floats, float] | None:
    """The level, and the share of it to take away."""
    gauges = sorted(names, key=lambda name: -data.values[name][sample.rows].mean())[:MOST_GAUGES]
    if len(gauges) < FEWEST_COUNTS or not _rise_together(_counts(data, gauges[:_MOST_COMPARED], sample), sample):
        return None
    counts = _counts(data, gauges, sample)
    rough = LOG_COUNT.forward(counts).sum(axis=0) / _slopes(counts).sum()
    if len(gauges := [name for name, own in zip(gauges, counts, strict=True) if _follows(own, rough, sample)]) < 2:
        return None
    sample = Subsample.of(data, _CASES_FOR_GAUGES)
    weights, share = _gauge(_counts(data, gauges, sample), sample)
    parts = (weight * LOG_COUNT.forward(data.values[name]) for name, weight in zip(gauges, weights, strict=True))
    return sum(parts, np.zeros(data.rows)), share


def _counts(data: Dataset, names: list[str], sample: Subsample) -> Floats:
    return np.array([data.values[name][sample.rows] for name in names], float)


def _slopes(counts: NDArray[np.floating]) -> Floats:
    return np.asarray((counts * last_step(counts)).mean(axis=-1))


def _rise_together(counts: Floats, sample: Subsample) -> bool:
    logs, root = unit_rows(sample.centred(LOG_COUNT.forward(counts))), len(sample.rows) ** 0.5
    is_skewed = np.median((unit_rows(sample.centred(counts)) ** 3).sum(axis=1)) * root > 0.5
    return bool(is_skewed and np.quantile((logs @ logs.T)[np.triu_indices(len(logs), 1)], 0.2) >= 2 / root)


def _gauge(counts: Floats, sample: Subsample) -> tuple[Floats, float]:
    """The weights of the sum that follows the depth and as little else as it can, and the share to take away.

    A plain total also follows any large group of related genes, and to remove that would join other genes falsely. Even
    the best sum has an error, made of the counts themselves, and to remove that would set them against each other.
    """
    logs, slopes = sample.centred(LOG_COUNT.forward(counts)), _slopes(counts)
    products, size = logs @ logs.T, len(logs)
    # The more gauges there are, the less a plain total errs, and the more the weights could fit chance.
    ridge = products.diagonal() * min(2 * size**2 / len(sample.rows), 4) + 1e-9 * products.trace()
    precision = np.linalg.inv(products + np.diag(ridge))
    weights = precision @ slopes
    # The error's share of the sum's variance, if the genes' direct relations are as often negative as positive.
    own_parts = np.maximum((size - 1) / size / precision.diagonal() - ridge, 0)
    error = weights**2 @ own_parts / (weights @ products @ weights)
    return weights / (weights @ slopes), 1 - min(float(error), 1) ** 0.5


def _follows(counts: NDArray[np.floating], level: Floats, sample: Subsample) -> bool:
    """Whether whole numbers could rise with the depth a third as fast as reads would. An age or a dose does not."""
    logs, level = sample.centred(np.array([LOG_COUNT.forward(counts), level]))
    error = np.sqrt(logs**2 @ level**2)
    return bool(logs @ level + 2 * error >= _slopes(counts) / 3 * (level @ level))
