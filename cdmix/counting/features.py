"""The columns of numbers that stand for a variable in a regression."""

import numpy as np

from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.regression.terms import indicators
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
    return indicators(data.column(name), states) if len(states) else np.zeros((1, data.rows))
