"""Weighted least squares from the moments of regimes, any of which may have its own intercept or variance."""

from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.moments import Moments
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.jit import inner
from cdmix.scores.gaussian.algebra import RIDGE, dot, factorise
from cdmix.scores.gaussian.shifts import Parts


class Regression(NamedTuple):
    """A workspace, which holds the last fit."""

    columns: Ints  # The child's earlier columns, if it has several, then the parents', and then the response.
    factor: Floats
    direction: Floats  # A residual is the sum of the columns times this: minus the slopes, and then 1.
    scratch: Floats
    # By part.
    products: Floats
    state: Ints
    weight: Floats  # The common variance over its own, or 0 if it does not share the slopes.
    squares: Floats  # Of its residuals.
    apart: Floats  # Its log score if it does not share the slopes, and the better way of not sharing them.
    way: Ints
    # By regime.
    own_mean: Mask
    mass: Floats  # How much its mean counts.
    centred: Floats  # By [column, regime]: its mean, less that of its batch.
    weighted: Floats
    residual: Floats  # Its mean residual.

    @classmethod
    def of(cls, parts: Parts, columns: int) -> Self:
        count, regimes = len(parts.cases), len(parts.part_of)
        return cls(
            columns=np.zeros(columns, np.int64),
            factor=np.zeros((columns, columns)),
            direction=np.zeros(columns),
            scratch=np.zeros(columns),
            products=np.zeros((count, columns, columns)),
            state=np.zeros(count, np.int64),
            weight=np.zeros(count),
            squares=np.zeros(count),
            apart=np.zeros(count),
            way=np.zeros(count, np.int64),
            own_mean=np.zeros(regimes, bool),
            mass=np.zeros(regimes),
            centred=np.zeros((columns, regimes)),
            weighted=np.zeros(regimes),
            residual=np.zeros(regimes),
        )


@inner
def gather(fit: Regression, moments: Moments, parts: Parts, size: int) -> None:
    columns, groups = fit.columns, len(moments.products)
    for part in range(groups):
        for i in range(size):
            for j in range(i + 1):
                fit.products[part, i, j] = moments.products[part, columns[i], columns[j]]
    for part in range(groups, parts.used[0]):
        regime = parts.regime[part]
        first, last = moments.row_start[regime], moments.row_start[regime + 1]
        for i in range(size):
            for j in range(i + 1):
                own = dot(moments.deviations[columns[i]][first:last], moments.deviations[columns[j]][first:last])
                fit.products[part, i, j] = own
                fit.products[moments.group[regime], i, j] -= own


@inner
def solve(fit: Regression, moments: Moments, parts: Parts, size: int) -> float:
    """Weighted least squares, with an intercept for each batch. Returns the cases that share the slopes."""
    factor, mass, cases = fit.factor, fit.mass, 0.0
    for batch in range(len(moments.batch_start) - 1):
        first, last = moments.batch_start[batch], moments.batch_start[batch + 1]
        total = 1e-300
        for regime in range(first, last):
            total += mass[regime]
        for i in range(size):
            means, centred = moments.means[fit.columns[i]][first:last], fit.centred[i][first:last]
            centre = dot(means, mass[first:last]) / total
            for regime in range(last - first):
                centred[regime] = means[regime] - centre
    for part in range(parts.used[0]):
        cases += parts.cases[part] * (fit.weight[part] > 0)
    for i in range(size):
        for regime in range(len(mass)):
            fit.weighted[regime] = mass[regime] * fit.centred[i, regime]
        for j in range(i + 1):
            total = dot(fit.weighted, fit.centred[j])
            for part in range(parts.used[0]):
                total += fit.weight[part] * fit.products[part, i, j]
            factor[i, j] = total / max(cases, 1) + RIDGE * (i == j)
    factorise(factor, size)
    fit.direction[size - 1] = 1
    for i in range(size - 2, -1, -1):
        total = 0.0
        for j in range(i + 1, size):
            total -= factor[j, i] * fit.direction[j]
        fit.direction[i] = total / factor[i, i]
    return cases
