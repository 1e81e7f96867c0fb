"""Y's mean under two settings of X, and the estimates that follow from them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from cdmix.effects.question import tails
from cdmix.runtime.arrays import Floats

FIRST, SECOND, DIFFERENCE = np.array([[1.0, 0.0], [0.0, 1.0], [-1.0, 1.0]])
_HALVINGS = 60


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float]
    variance: float

    def to_json(self) -> dict[str, Any]:
        """An end that the data leave open is null."""
        ends = [_rounded(end) for end in self.interval]
        return {"estimate": _rounded(self.value), "interval": ends, "standard_error": _rounded(self.variance**0.5)}

    def spanning(self, others: Iterable[Estimate]) -> Estimate:
        ends = [end for one in (self, *others) for end in one.interval]
        return self._replace(interval=(min(ends), max(ends)))

    def within(self, least: float, most: float) -> Estimate:
        value, low, high = np.clip([self.value, *self.interval], least, most).tolist()
        return Estimate(value, (low, high), self.variance)


def _rounded(value: float) -> float | None:
    return float(f"{value:.10g}") + 0.0 if math.isfinite(value) else None


class Arms(NamedTuple):
    """A mean is NaN where no cases speak for it. `unsupported` is the share of cases with no like in some arm."""

    means: Floats
    covariance: Floats
    freedom: float = math.inf
    unsupported: float = 0.0

    @property
    def complete(self) -> bool:
        return bool(np.isfinite(self.means).all())

    def moments(self, combination: Floats) -> tuple[float, float]:
        """The value and variance of a sum of the means."""
        mean = combination @ np.where(combination == 0, 0, self.means)
        return float(mean), max(float(combination @ self.covariance @ combination), 0.0)

    def estimate(self, combination: Floats, level: float) -> Estimate:
        value, variance = self.moments(combination)
        reach = float(stdtrit(self.freedom, (1 + level) / 2)) * variance**0.5
        return Estimate(value, (value - reach, value + reach), variance)


NO_ARMS = Arms(np.full(2, np.nan), np.zeros((2, 2)), unsupported=1.0)
Mixture = Sequence[tuple[float, Arms]]  # Each with its probability.


def averaged(mixture: Mixture) -> Arms:
    """The covariance includes the spread between the parts."""
    total = sum(share for share, _ in mixture)
    parts = [(share / total, arms) for share, arms in mixture]
    means = np.sum([share * arms.means for share, arms in parts], axis=0)
    apart = [np.nan_to_num(arms.means - means) for _, arms in parts]
    spreads = [share * (arms.covariance + np.outer(gap, gap)) for (share, arms), gap in zip(parts, apart, strict=True)]
    unsupported = sum(share * arms.unsupported for share, arms in parts)
    return Arms(means, np.sum(spreads, axis=0), min(arms.freedom for _, arms in parts), unsupported)


def mixed_estimate(mixture: Mixture, combination: Floats, level: float) -> Estimate:
    """The interval runs between quantiles of the mixture, some of whose parts may be exactly 0."""
    whole = averaged(mixture).estimate(combination, level)
    if len(mixture) == 1 or not whole.variance:
        return whole
    shares, freedoms = np.array([(share, arms.freedom) for share, arms in mixture]).T
    values, variances = np.array([arms.moments(combination) for _, arms in mixture]).T
    errors, wanted = np.sqrt(variances).clip(1e-30 * whole.variance**0.5), tails(level)
    low, high = np.full(2, (values - 100 * errors).min()), np.full(2, (values + 100 * errors).max())
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        below = stdtr(freedoms, (middle[:, None] - values) / errors) @ shares < wanted * shares.sum()
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    ends = np.where(np.abs(low) < 1e-9 * whole.variance**0.5, 0.0, low)
    return whole._replace(interval=(min(float(ends[0]), whole.value), max(float(ends[1]), whole.value)))
