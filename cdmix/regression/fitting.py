"""Linear, logistic, multinomial and Poisson regression, with a ridge."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cdmix.regression.least_squares import least_squares
from cdmix.runtime.arrays import Floats

LIGHT = 1e-6  # A penalty that only keeps collinear terms apart.
_MOST_STEPS = 50
_FIRST_ROWS = 20_000


class Link(NamedTuple):
    mean: Callable[[Floats], Floats]  # From the linear predictor.
    slope: Callable[[Floats], Floats]  # How fast a mean changes with its linear predictor, from that mean.


def log_chances(linear: Floats) -> Floats:
    """Of each state, from linear predictors by [state, ...]."""
    linear = linear - linear.max(axis=0)
    return np.asarray(linear - np.log(np.exp(linear).sum(axis=0)))


def _variance(chance: Floats) -> Floats:
    return chance * (1 - chance)


LINEAR = Link(np.asarray, np.ones_like)
LOGISTIC = Link(lambda linear: 1 / (1 + np.exp(np.minimum(-linear, 700))), _variance)  # SciPy is slow to load.
MULTINOMIAL = Link(lambda linear: np.exp(log_chances(linear)), _variance)  # Outcomes are indicators, by [state, row].
POISSON = Link(np.exp, np.asarray)


@dataclass(frozen=True)
class Fit:
    coefficients: Floats  # By term or, if multinomial, by [state, term].
    information: Floats  # With the penalty.
    link: Link

    @cached_property
    def inverse(self) -> Floats:
        return np.asarray(np.linalg.inv(self.information))

    def predicted(self, design: Floats) -> Floats:
        return self.link.mean(self.coefficients @ design)

    def left_out_residuals(self, design: Floats, y: Floats, mass_of_a_case: Floats) -> Floats:
        """What each residual would be if its case had not been fitted, as in the HC3 variance."""
        predicted = self.predicted(design)
        leverage = mass_of_a_case * self.link.slope(predicted) * np.einsum("ij,ij->j", self.inverse @ design, design)
        return np.asarray((y - predicted) / (1 - leverage.clip(max=0.95)))

    def drawn(self, rng: np.random.Generator, noise: float = 1) -> Floats:
        """Coefficients from the normal approximation to their posterior."""
        error = np.linalg.solve(np.linalg.cholesky(self.information).T, rng.standard_normal(self.coefficients.size))
        return np.asarray(self.coefficients + noise * error.reshape(self.coefficients.shape))


def ridge_fit(
    design: Floats,
    y: Floats,
    mass: Floats,
    ridge: float | Floats,
    link: Link,
    start: Floats | None = None,
    settled: float = 1e-3,
) -> Fit:
    """By Newton's method, until a step's chi-square is below `settled`. Terms should be on a scale of about 1."""
    if link is LINEAR:
        return Fit(*least_squares(design, y, mass, ridge), link)
    if start is None and (step := len(mass) // _FIRST_ROWS) > 4:  # Some of the rows save most passes over all of them.
        start = ridge_fit(design[:, ::step], y[..., ::step], mass[::step], np.maximum(ridge, 1), link).coefficients
    coefficients = np.zeros((*y.shape[:-1], len(design))) if start is None else start
    penalty = np.diag(np.broadcast_to(ridge, coefficients.shape).ravel())
    for _ in range(_MOST_STEPS):
        means = link.mean(coefficients @ design)
        information = _information(design, np.atleast_2d(means), mass, link) + penalty
        gradient = (mass * (y - means)) @ design.T - ridge * coefficients
        change = np.linalg.solve(information, gradient.ravel()).reshape(gradient.shape)
        coefficients = coefficients + change / max(1, np.abs(change).max() / 2)  # Newton's step can overshoot.
        if np.vdot(change, gradient) < settled:
            break
    return Fit(coefficients, information, link)


def _information(design: Floats, means: Floats, mass: Floats, link: Link) -> Floats:
    """It has a block for each pair of states, of which only a multinomial has more than one."""
    width = len(design)
    information = np.empty((width, width))
    if len(means) > 1:
        spread = ((means * np.sqrt(mass))[:, None] * design).reshape(-1, len(mass))
        information = -(spread @ spread.T)
    for state, slope in enumerate(link.slope(means)):
        block = slice(state * width, (state + 1) * width)
        information[block, block] = (design * (mass * (slope + 1e-12))) @ design.T
    return information


def fit(design: Floats, y: Floats, mass: Floats, penalty: float, logistic: bool) -> Fit:
    """Linear or logistic. The first term is the intercept, which goes unpenalised."""
    ridge = np.full(len(design), penalty if logistic else penalty + 1e-13 * mass.sum())
    ridge[0] = LIGHT if logistic else 0
    return ridge_fit(design, y, mass, ridge, LOGISTIC if logistic else LINEAR)


def shrunk_fit(design: Floats, y: Floats, mass: Floats, logistic: bool) -> Fit:
    """With the penalty that generalised cross-validation chooses, so that idle terms cost little precision."""
    total = mass.sum()
    mean = y @ mass / total
    if len(design) == 1:
        return fit(design, y, mass, LIGHT, False)
    weighted, spread = design * mass, (y - mean) ** 2 @ mass
    gram = weighted @ design.T
    sizes, directions = np.linalg.eigh(gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / total)
    sizes = sizes.clip(1e-9 * total)
    explained = (directions.T @ (weighted[1:] @ (y - mean))) ** 2 / sizes
    penalties = np.geomspace(0.1, 100 * total, 40)
    kept = sizes / (sizes + penalties[:, None])
    left = (spread - (kept * (2 - kept)) @ explained).clip(1e-12 * spread)
    # Counting each parameter 1.4 times guards against the overfitting to which the plain criterion is prone.
    penalty = penalties[np.argmin(left / (total - 1 - 1.4 * kept.sum(axis=1)).clip(1e-9) ** 2)]
    return fit(design, y, mass, penalty * mean * (1 - mean) if logistic else penalty, logistic)
