"""Columns that say the same thing, whatever their states are called."""

import math
from collections import defaultdict

import numpy as np

from cdmix.data.dataset import Dataset

_SAMPLED_ROWS = 512
_CHANCE = 0.01  # That some two unrelated columns would agree as well.


def groups_of_copies(data: Dataset) -> list[list[int]]:
    """The sets of discrete variables that split the cases alike, with cases enough for that to be no accident."""
    rows = slice(None) if data.weights is None else data.weights > 0
    columns = {data.index[name]: data.column(name)[rows] for name in data.discrete}
    if len(columns) < 2:
        return []
    sample = np.array([column[:: max(1, len(column) // _SAMPLED_ROWS)] for column in columns.values()])
    suspects = defaultdict(list)  # Copies change state at the same rows, which is far quicker to compare.
    for variable, changes in zip(columns, np.packbits(sample[:, 1:] != sample[:, :-1], axis=1), strict=True):
        suspects[changes.tobytes()].append(variable)
    groups, enough = defaultdict(list), math.log(len(data.variables) ** 2 / _CHANCE)
    for variable in (variable for group in suspects.values() if len(group) > 1 for variable in group):
        codes = columns[variable]
        counts = np.bincount(codes, None if data.weights is None else data.weights[rows])
        if counts @ np.log(max(data.cases, 1) / np.maximum(counts, 1)) > enough:
            first_row = np.zeros(len(counts), np.int32)
            first_row[codes[::-1]] = np.arange(len(codes))[::-1]
            groups[first_row[codes].tobytes()].append(variable)
    return sorted(group for group in groups.values() if len(group) > 1)
