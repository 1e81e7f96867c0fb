"""Turning a count table back into rows, which the counting core can hold as bit sets."""

import numpy as np

from cdmix.data.dataset import Dataset

# Bit sets count about this many cases in the time that a scan takes for one weighted row.
_CASES_A_ROW = 16
_MOST_CELLS = 200_000_000


def quickest_to_count(data: Dataset) -> Dataset:
    worthwhile = data.cases <= _CASES_A_ROW * data.rows and data.cases * len(data.variables) <= _MOST_CELLS
    return expanded(data) if worthwhile else data


def expanded(data: Dataset) -> Dataset:
    """The same cases, with a row for each."""
    if data.weights is None:
        return data
    return data.changed(weights=None).take(np.repeat(np.arange(data.rows), data.weights))
