"""Linear and logistic ridge regression. A design has a row for each term, and a column for each row of data."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cdmix.runtime.arrays import Floats

LIGHT = 1e-6  # A penalty that only keeps collinear terms apart.
_MOST_STEPS = 50
_FIRST_ROWS = 20_000


class Fit(NamedTuple):
    coefficients: Floats
    inverse: Floats  # Of the penalised information.
    logistic: bool

    def predicted(self, design: Floats) -> Floats:
        linear = self.coefficients @ design
        return np.asarray(expit(linear) if self.logistic else linear)

    def slope(self, predicted: Floats) -> Floats:
        """How fast each prediction changes with its linear predictor."""
        return predicted * (1 - predicted) if self.logistic else np.ones_like(predicted)

    def left_out_residuals(self, design: Floats, y: Floats, mass_of_a_case: Floats) -> Floats:
        """What each residual would be if its case had not been fitted, as in the HC3 variance."""
        predicted = self.predicted(design)
        leverage = mass_of_a_case * self.slope(predicted) * np.einsum("ij,ij->j", self.inverse @ design, design)
        return np.asarray((y - predicted) / (1 - leverage.clip(max=0.95)))


def fit(design: Floats, y: Floats, mass: Floats, penalty: float | Floats, logistic: bool) -> Fit:
    """The first term is the intercept, which goes unpenalised."""
    ridge = np.full(len(design), penalty, dtype=float)
    ridge[0] = LIGHT if logistic else 0
    if not logistic:
        weighted = design * mass
        inverse = np.linalg.inv(weighted @ design.T + np.diag(ridge + 1e-13 * mass.sum() * (ridge > 0)))
        return Fit(inverse @ (weighted @ y), inverse, False)
    coefficients, step = np.zeros(len(design)), len(y) // _FIRST_ROWS
    if step > 4:  # A start from some of the rows saves most passes over all of them.
        coefficients = fit(design[:, ::step], y[::step], mass[::step], np.maximum(ridge, 1), True).coefficients
    for _ in range(_MOST_STEPS):
        p = expit(coefficients @ design)
        inverse = np.linalg.inv((design * (mass * (p * (1 - p) + 1e-12))) @ design.T + np.diag(ridge))
        gradient = design @ (mass * (y - p)) - ridge * coefficients
        change = inverse @ gradient
        coefficients = coefficients + change / max(1, np.abs(change).max() / 2)  # Newton's step can overshoot.
        if change @ gradient < 1e-3:
            break
    return Fit(coefficients, inverse, True)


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
