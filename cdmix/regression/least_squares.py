"""Least squares, and the steps that it is made of."""

import numpy as np

from cdmix.runtime.arrays import Floats


def least_squares(design: Floats, y: Floats, mass: Floats | None, ridge: float | Floats) -> tuple[Floats, Floats]:
    """The coefficients by [..., term], for `y` by [..., row], and their information: the products, plus the ridge."""
    weighted = design if mass is None else design * mass
    information = weighted @ design.T
    information.flat[:: len(design) + 1] += ridge
    return np.linalg.solve(information, weighted @ y.T).T, information


def centred(columns: Floats, weights: Floats) -> Floats:
    """A constant comes out as exactly 0."""
    columns = columns - columns[:, :1]
    return np.asarray(columns - (columns @ weights)[:, None] / (weights.sum() or 1))


def whitening(products: Floats, least: float | None = None) -> Floats:
    """The matrix that turns columns with these products into orthonormal ones, less any that repeat others.

    A direction whose squares add up to no more than `least` is a repeat. By default, so is one lost in rounding.
    """
    sizes, directions = np.linalg.eigh(products)
    kept = sizes > (least or 1e-10 * sizes.max(initial=1e-200))
    return np.asarray((directions[:, kept] / np.sqrt(sizes[kept])).T)
