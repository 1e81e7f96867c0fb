"""One variable given its parents, with parameters drawn from their posterior.

A variable's `size` is its number of states, or 0 if it is continuous. Continuous values are standardised. Values come
as one array for each variable, and these broadcast.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cdmix.regression.fitting import LINEAR, MULTINOMIAL, log_chances, ridge_fit
from cdmix.regression.terms import hinges, indicators
from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.quotient import FLOOR

Values = Sequence[NDArray[Any]]

_KNOTS = (-1.0, 0.0, 1.0)  # Where a curve may bend.
_MOST_CELLS = 2**20
_MOST_COEFFICIENTS = 600
_LINEAR_RIDGE = 1e-3
_LOGISTIC_RIDGE = 0.1  # A prior standard deviation of about 3, in log odds.
_SETTLED = 0.05  # A fit's last step, as a chi-square. The draw adds far more.


class Cases(NamedTuple):
    child: NDArray[Any]
    parents: Values
    weights: Floats
    size: int
    parent_sizes: Sequence[int]

    def given(self, places: Sequence[int]) -> Cases:
        return self._replace(
            parents=[self.parents[i] for i in places], parent_sizes=[self.parent_sizes[i] for i in places]
        )


class Table(NamedTuple):
    logs: Floats  # By [each parent's state, the child's].
    bic: float

    @classmethod
    def drawn(cls, cases: Cases, rng: Generator) -> Table:
        shape = (*cases.parent_sizes, cases.size)
        cells = _cells((*cases.parents, cases.child), shape)
        counts = np.bincount(cells, cases.weights, math.prod(shape)).reshape(shape)
        draws = rng.standard_gamma(counts + 1 / counts.size + FLOOR) + 1e-30
        logs = np.log(draws / draws.sum(axis=-1, keepdims=True))
        return cls(logs, _bic(float(np.vdot(counts, logs)), counts.size - counts.size // cases.size, cases))

    def log_density(self, child: NDArray[Any], parents: Values) -> Floats:
        return self.logs.take(_cells((*parents, child), self.logs.shape))


class Terms(NamedTuple):
    """A regression's terms: a constant, a dummy for each state but the first, and a line or a curve for each number."""

    sizes: Sequence[int]
    curved: bool = False

    def design(self, parents: Values, rows: int) -> Floats:
        columns: list[Any] = [np.ones(rows)]
        for values, size in zip(parents, self.sizes, strict=True):
            columns.extend(indicators(values, range(1, size)) if size else self._basis(values))
        return np.array(columns)

    def predicted(self, parents: Values, coefficients: Floats) -> Floats:
        """By [..., response], for coefficients by [term, response]. Parents broadcast, so no design is built."""
        total, start = coefficients[0], 1
        for values, size in zip(parents, self.sizes, strict=True):
            if size:
                total = total + np.vstack([0 * coefficients[0], coefficients[start : start + size - 1]])[values]
                start += size - 1
            for term in () if size else self._basis(values):
                total, start = total + term[..., None] * coefficients[start], start + 1
        return np.asarray(total)

    def _basis(self, values: Floats) -> list[Floats]:
        return [values, *hinges(values, _KNOTS)] if self.curved else [values]


class Linear(NamedTuple):
    terms: Terms
    coefficients: Floats
    noise: float  # The standard deviation.
    bic: float

    @classmethod
    def drawn(cls, cases: Cases, curved: bool, rng: Generator) -> Linear:
        terms, count = Terms(cases.parent_sizes, curved), cases.weights.sum()
        design = terms.design(cases.parents, len(cases.child))
        fit = ridge_fit(design, cases.child, cases.weights, _LINEAR_RIDGE, LINEAR)
        squares = cases.weights @ (cases.child - fit.predicted(design)) ** 2 + 1e-6
        freedom = count - len(design)
        noise = math.sqrt(squares / rng.chisquare(freedom)) if freedom > 2 else 1.0
        bic = _bic(-count / 2 * math.log(squares / count), len(design), cases) if freedom > 2 else -math.inf
        return cls(terms, fit.drawn(rng, noise)[:, None], noise, bic)

    def mean(self, parents: Values) -> Floats:
        return self.terms.predicted(parents, self.coefficients)[..., 0]

    def log_density(self, child: NDArray[Any], parents: Values) -> Floats:
        return np.asarray(
            -0.5 * ((child - self.mean(parents)) / self.noise) ** 2 - math.log(self.noise * math.tau**0.5)
        )


class Logistic(NamedTuple):
    terms: Terms
    coefficients: Floats  # By [term, state].
    bic: float

    @classmethod
    def drawn(cls, cases: Cases, rng: Generator) -> Logistic:
        """From the normal approximation at the posterior's mode."""
        terms, states = Terms(cases.parent_sizes), cases.size
        design, outcomes = terms.design(cases.parents, len(cases.child)), indicators(cases.child, range(states))
        fit = ridge_fit(design, outcomes, cases.weights, _LOGISTIC_RIDGE, MULTINOMIAL, settled=_SETTLED)
        log_likelihood = float((log_chances(fit.coefficients @ design) * outcomes).sum(axis=0) @ cases.weights)
        return cls(terms, fit.drawn(rng).T, _bic(log_likelihood, len(design) * (states - 1), cases))

    def log_density(self, child: NDArray[Any], parents: Values) -> Floats:
        logs = log_chances(np.ascontiguousarray(np.moveaxis(self.terms.predicted(parents, self.coefficients), -1, 0)))
        return np.asarray(sum(np.where(child == state, own, 0) for state, own in enumerate(logs)))


Family = Table | Linear | Logistic


def drawn_family(cases: Cases, rng: Generator) -> Family:
    """A table where the cases can fill one, and otherwise a regression."""
    has_numbers = 0 in cases.parent_sizes
    if not cases.size:
        fits = [Linear.drawn(cases, curved, rng) for curved in (False, True)[: 1 + has_numbers]]
        return max(fits, key=lambda fit: fit.bic)
    cells = cases.size * math.prod(cases.parent_sizes)
    is_thin = len(cases.parents) > 2 and 2 * cells > cases.weights.sum()
    if has_numbers or cells > _MOST_CELLS or (is_thin and _suits_logistic(cases.size, cases.parent_sizes)):
        return Logistic.drawn(cases, rng)
    return Table.drawn(cases, rng)


def can_be_fitted(size: int, parent_sizes: Sequence[int]) -> bool:
    return 0 < size * math.prod(parent_sizes) <= _MOST_CELLS or _suits_logistic(size, parent_sizes)


def _suits_logistic(size: int, parent_sizes: Sequence[int]) -> bool:
    return max(size, 1) * (1 + sum(max(each - 1, 1) for each in parent_sizes)) <= _MOST_COEFFICIENTS


def _cells(values: Values, shape: Sequence[int]) -> Ints:
    """Places in a flat table. Values that broadcast are added last, since they make the sum larger."""
    steps = [np.multiply(own, math.prod(shape[axis + 1 :]), dtype=np.intp) for axis, own in enumerate(values)]
    return np.asarray(reduce(np.add, sorted(steps, key=np.ndim)))


def _bic(log_likelihood: float, parameters: int, cases: Cases) -> float:
    return log_likelihood - parameters / 2 * math.log(cases.weights.sum() + 1)
