"""The terms by which a state or a curve enters a regression."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cdmix.runtime.arrays import Floats


def indicators(codes: NDArray[Any], states: ArrayLike) -> Floats:
    """By [state, row]."""
    return np.asarray(np.equal.outer(states, codes), float)


def hinges(values: Floats, knots: ArrayLike) -> Floats:
    """By [knot, ...]: how far each value is past the knot. With the values, they span the broken lines."""
    return np.asarray(np.maximum(np.add.outer(np.negative(knots), values), 0))


def bends(values: Floats, count: int, usual: Floats | None = None) -> Floats:
    """Up to `count` columns which, with the values themselves, span the natural cubic splines.

    The knots lie among the `usual` values, if given. Hastie, Tibshirani and Friedman, The Elements of Statistical
    Learning, section 5.2.1.
    """
    ordered = np.sort(values if usual is None else usual)
    knots = ordered[(np.linspace(0.005, 0.995, count + 2) * len(ordered)).astype(int)]
    knots = np.unique(knots + np.linspace(knots[0], knots[-1], count + 2)) / 2  # Quantiles alone leave the tails stiff.
    beyond = hinges(values, knots)
    cubes = beyond * beyond * beyond
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.asarray(slopes[:-1] - slopes[-1:])
