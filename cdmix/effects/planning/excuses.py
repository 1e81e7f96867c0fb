"""What the model of measurements allows a wrong hypothesis to plead: that a variable differs in the new experiment.

These are the choices of `scores.gaussian`, at its prices. Without them a forecast would promise more than the posterior
will grant. Each function takes the new cases' scatter, with the `given` parents' columns before the child's.
"""

import math

import numpy as np

from cdmix.counting.arms import IDLE
from cdmix.runtime.arrays import Floats

_RIDGE = 1e-9


def as_target(scatter: Floats, usual: Floats, given: int, cases: int) -> Floats:
    """The log odds of the best fit against having no parents. The manipulation may have left the parents at work.

    `usual` is the covariance of the same columns where the child was left alone.
    """
    slopes = np.linalg.solve(usual[:given, :given], usual[:given, given:])
    residuals = np.vstack([-slopes, np.eye(len(usual) - given)])
    noise, squares = residuals.T @ usual @ residuals, residuals.T @ scatter @ residuals
    misfit = (np.linalg.inv(noise) * squares).sum(axis=(-2, -1))
    as_usual = -(cases * np.linalg.slogdet(2 * noise)[1] + misfit) / 2
    uncut = np.maximum(as_usual, own_fit(scatter, given, cases))
    return np.asarray(np.maximum(uncut - IDLE - _fit(scatter[..., given:, given:], 0, cases), 0))


def own_fit(scatter: Floats, given: int, cases: int) -> Floats:
    """The log likelihood with no parents, or with slopes of its own less their price, whichever is greater."""
    price = given * (scatter.shape[-1] - given) * math.log(cases) / 2
    return np.asarray(np.maximum(_fit(scatter[..., given:, given:], 0, cases), _fit(scatter, given, cases) - price))


def _fit(scatter: Floats, given: int, cases: int) -> Floats:
    """The greatest log likelihood, less the terms in pi."""
    root = np.linalg.cholesky((scatter / cases + _RIDGE * np.eye(scatter.shape[-1])) * 2 * math.e)
    return np.asarray(-cases * np.log(np.diagonal(root, axis1=-2, axis2=-1)[..., given:]).sum(axis=-1))
