"""Bayes factors from the correlations and slopes within samples. Their estimates are taken to be normal."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from cdmix.posteriors.pair.measured.samples import Sample
from cdmix.regression.least_squares import whitening
from cdmix.runtime.arrays import Floats

_CORRELATIONS = np.array([0.05, 0.12, 0.3, 0.7])  # Prior standard deviations, equally probable.
_SLOPE_CHANGES = 0.15, 0.4, 1.0
_SLOPE = 1.0  # The prior standard deviation.
_CURVED = 0.1  # The prior probability that a line misses the link, for each variable that could act through a curve.
_PRIOR_CASES = 3  # A sample's variance leans on the usual one as if it had this many more.


def mixed(*options: tuple[float, float]) -> float:
    """The log evidence, from each option's prior probability and log evidence."""
    return float(np.logaddexp.reduce([math.log(prior) + evidence for prior, evidence in options if prior > 0]))


def association(samples: Sequence[Sample]) -> float:
    """The log Bayes factor for dependence within the samples. It is the same both ways round."""
    if not samples:
        return 0.0
    weights, curved = [one.weights for one in samples], [_CURVED * own.measured for own in (samples[0].x, samples[0].y)]
    xs, ys = [one.x.deviations for one in samples], [one.y.deviations for one in samples]
    return mixed(
        (1 - sum(curved), linear_association(xs, ys, weights)),
        (curved[0], linear_association([one.x.curves for one in samples], ys, weights)),
        (curved[1], linear_association(xs, [one.y.curves for one in samples], weights)),
    )


def linear_association(xs: Sequence[Floats], ys: Sequence[Floats], weights: Sequence[Floats]) -> float:
    """From the deviations in each sample. The samples may share one correlation, or each have its own."""
    varied = [(x, y, own) for x, y, own in zip(xs, ys, weights, strict=True) if x.any() and y.any()]
    separate = sum(_correlation(*sample, 1) for sample in varied)
    if len(varied) < 2:
        return separate
    x, y, own = map(np.hstack, zip(*varied, strict=True))
    return mixed((0.5, separate), (0.5, _correlation(x, y, own, len(varied))))


def _correlation(x: Floats, y: Floats, weights: Floats, samples: int) -> float:
    """From Bartlett's statistic, less what uneven variance or outliers could add to it."""
    x, y = (whitening((own * weights) @ own.T) @ own for own in (x, y))
    cells, freedom = len(x) * len(y), weights.sum() - samples - (len(x) + len(y) + 1) / 2
    if not cells or freedom < max(len(x), len(y)):
        return 0.0
    squares = np.linalg.svd((x * weights) @ y.T, compute_uv=False) ** 2
    fourth = weights.sum() * ((x * x).sum(axis=0) * (y * y).sum(axis=0)) @ weights
    statistic = -freedom * np.log1p(-squares.clip(0, 1 - 1e-12) / max(1, fourth / (cells + 2 * squares.sum()))).sum()
    spread = freedom * _CORRELATIONS**2 / cells
    logs = statistic / 2 * spread / (1 + spread) - cells / 2 * np.log1p(spread)
    return float(np.logaddexp.reduce(logs)) - math.log(len(logs))


def variances(samples: Sequence[Sample], slopes: Sequence[Floats]) -> Floats:
    """Of Y in each sample, about a line with its slope."""
    residuals = [one.y.deviations - slope.T @ one.x.deviations for one, slope in zip(samples, slopes, strict=True)]
    squares = np.array([(own * own).sum(axis=0) @ one.weights for own, one in zip(residuals, samples, strict=True)])
    squares, freedom = squares / max(len(residuals[0]), 1), np.array([one.cases - 1 for one in samples])
    usual = (squares.sum() + 1) / (freedom.sum() + 1)
    return np.asarray((squares + _PRIOR_CASES * usual) / (freedom + _PRIOR_CASES))


class Slope(NamedTuple):
    """What is known of a slope of Y on X: its precision, and that times its estimate."""

    precision: Floats  # By [column of X, column of X].
    pull: Floats  # By [column of X, column of Y].

    @classmethod
    def within(cls, samples: Sequence[Sample], like: Sample) -> Self:
        precision, pull = np.zeros((len(like.x.mean),) * 2), np.zeros((len(like.x.mean), len(like.y.mean)))
        weighted = [one.x.deviations * one.weights for one in samples]
        own = [cls(x @ one.x.deviations.T, x @ one.y.deviations.T) for x, one in zip(weighted, samples, strict=True)]
        for slope, variance in zip(own, variances(samples, [one.mean for one in own]) if own else (), strict=True):
            precision, pull = precision + slope.precision / variance, pull + slope.pull / variance
        return cls(precision, pull)

    @property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self.precision + np.eye(len(self.precision)) / _SLOPE**2))

    @property
    def mean(self) -> Floats:
        return self.covariance @ self.pull

    def agreement(self, other: Self) -> float:
        """The log Bayes factor for the two slopes being one."""
        inverse = np.linalg.pinv(self.precision + other.precision, hermitian=True)
        precision = self.precision @ inverse @ other.precision
        pull = other.precision @ inverse @ self.pull - self.precision @ inverse @ other.pull
        share, unit = 1 / len(_SLOPE_CHANGES), np.ones(len(pull))
        return -mixed(*((share, gain(precision, pull, size * unit)) for size in _SLOPE_CHANGES))


def gain(precision: Floats, pull: Floats, spreads: Floats) -> float:
    """The log Bayes factor for coefficients with these prior standard deviations, against their being 0."""
    scaled, inner = pull * spreads[:, None], precision * np.outer(spreads, spreads) + np.eye(len(spreads))
    return float((scaled * np.linalg.solve(inner, scaled)).sum() - pull.shape[1] * np.linalg.slogdet(inner)[1]) / 2
