"""Count tables for a few families at a time, in NumPy, so that commands which need no search compile nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Ints

Codes = NDArray[np.integer[Any]]
Rows = slice | NDArray[np.bool_]


def regime_tables(data: Dataset, names: Sequence[str]) -> Ints:
    """Joint counts of the variables, shaped (regimes, states of the first, states of the second, ...)."""
    return _table(data, names, slice(None), data.regime, len(data.regimes))


def family_table(data: Dataset, child: str, parents: Sequence[str]) -> Ints:
    """Counts of the cases that did not manipulate the child, with an axis for each parent and then the child's."""
    table: Ints = _table(data, [*parents, child], _unmanipulated(data, child), np.zeros(data.rows, np.uint8), 1)[0]
    return table


def family_counts(data: Dataset, child: str, parents: Sequence[str]) -> Ints:
    """As `family_table`, but with one row for each state of the parents that occurs."""
    row: Codes = np.zeros(data.rows, np.uint8)
    rows = 1
    for parent in parents:
        row, rows = _crossed(row, rows, data, parent)
        if rows > data.rows:  # Renumber, so that no cell is set aside for a parent state that cannot occur.
            occurring, row = np.unique(row, return_inverse=True)
            rows = len(occurring)
    counts = _table(data, [child], _unmanipulated(data, child), row, rows)
    return np.asarray(counts[counts.any(axis=1)])


def _unmanipulated(data: Dataset, name: str) -> Rows:
    return ~data.manipulated(name) if data.set_in[data.index[name]].any() else slice(None)


def _table(data: Dataset, names: Sequence[str], usable: Rows, cell: Codes, cells: int) -> Ints:
    """The usable rows' counts, by `cell`, which is below `cells`, and then by each variable."""
    shape = (cells, *(len(data.states[name]) for name in names))
    for name in names:
        cell, cells = _crossed(cell, cells, data, name)
    weights = None if data.weights is None else data.weights[usable]
    return np.bincount(cell[usable], weights, cells).astype(np.int64, copy=False).reshape(shape)


def _crossed(cell: Codes, cells: int, data: Dataset, name: str) -> tuple[Codes, int]:
    """Each row's cell with one more variable, in the narrowest type, where arithmetic is quickest; and their number."""
    states = len(data.states[name])
    narrowest = np.min_scalar_type(-cells * states - 1)
    crossed = np.multiply(cell, states, dtype=narrowest, casting="unsafe")
    return np.add(crossed, data.codes[data.index[name]], out=crossed, casting="unsafe"), cells * states
