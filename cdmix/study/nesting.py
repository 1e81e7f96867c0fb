"""Whole cases for each cell of the grid, in which a larger m or n extends the smaller one's."""

from collections.abc import Iterator, Sequence

import numpy as np

from cdmix.data.dataset import Dataset


def grid_data(data: Dataset, targets: Sequence[str], m: Sequence[int], n: Sequence[int]) -> Iterator[Dataset]:
    """For each n and then each m: the first n observed cases, and m experimental ones from the targets in turn."""
    turn, observed = np.zeros(data.rows, dtype=np.int64), np.ones(data.rows, dtype=bool)
    for i, target in enumerate(targets):
        rows = data.manipulated(target)
        turn[rows], observed[rows] = i + len(targets) * np.arange(rows.sum()), False
    turn[observed] = np.arange(observed.sum())
    for seen in n:
        for tried in m:
            yield data.take(turn < np.where(observed, seen, tried))
