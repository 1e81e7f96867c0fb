"""The columns of numbers that stand for a variable in a regression."""

import numpy as np

from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints


def indicated_states(data: Dataset, name: str) -> Ints:
    """The states that get a column of their own: those that occur, but for the first."""
    return np.flatnonzero(np.bincount(data.column(name), data.weights))[1:]


def width(data: Dataset, name: str) -> int:
    return 1 if name in data.values else max(1, len(indicated_states(data, name)))


def features(data: Dataset, name: str) -> Floats:
    """By [column, row]: a measurement on its working scale, or indicators of states. A constant has one column."""
    if name in data.values:
        return working_scale(data).column(data, name)[None]
    states = indicated_states(data, name)
    return (data.column(name) == states[:, None]).astype(float) if len(states) else np.zeros((1, data.rows))


def bends(values: Floats, count: int, usual: Floats | None = None) -> Floats:
    """Up to `count` columns which, with the values themselves, span the natural cubic splines.

    The knots lie among the `usual` values, if given. Hastie, Tibshirani and Friedman, The Elements of Statistical
    Learning, section 5.2.1.
    """
    ordered = np.sort(values if usual is None else usual)
    knots = ordered[(np.linspace(0.005, 0.995, count + 2) * len(ordered)).astype(int)]
    knots = np.unique(knots + np.linspace(knots[0], knots[-1], count + 2)) / 2  # Quantiles alone leave the tails stiff.
    beyond = np.maximum(values - knots[:, None], 0)
    cubes = beyond * beyond * beyond
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.asarray(slopes[:-1] - slopes[-1:])
