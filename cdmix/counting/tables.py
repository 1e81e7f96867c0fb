"""Count tables for a few families at a time, in NumPy, so that commands which need no search compile nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints

Codes = NDArray[np.integer[Any]]
Rows = slice | NDArray[np.bool_]

_MOST_ROWS = 256


def regime_tables(data: Dataset, names: Sequence[str]) -> Ints:
    """Joint counts of the variables, shaped (regimes, states of the first, states of the second, ...)."""
    return _table(data, names, slice(None), data.regime, len(data.regimes))


def family_table(data: Dataset, child: str, parents: Sequence[str]) -> Ints:
    """Counts of the cases that did not manipulate the child, with an axis for each parent and then the child's."""
    table: Ints = _table(data, [*parents, child], _unmanipulated(data, child), np.zeros(data.rows, np.uint8), 1)[0]
    return table


def family_counts(data: Dataset, child: str, parents: Sequence[str]) -> Ints:
    """As `family_table`, but with one row for each state of the parents that occurs."""
    counts = _table(data, [child], _unmanipulated(data, child), *_parent_rows(data, parents, data.rows))
    return np.asarray(counts[counts.any(axis=1)])


def regime_family_counts(data: Dataset, child: int, parents: Sequence[int]) -> Ints:
    """Counts by [regime, state of the parents, state of the child]. States that never occur may be left out."""
    row, rows = _parent_rows(data, [data.variables[i] for i in parents], _MOST_ROWS)
    cell = data.regime * np.int64(rows) + row
    counts = _table(data, [data.variables[child]], slice(None), cell, len(data.regimes) * rows)
    return counts.reshape(len(data.regimes), rows, counts.shape[-1])


def _parent_rows(data: Dataset, parents: Sequence[str], most: int) -> tuple[Codes, int]:
    """Each row's state of the parents, and their number. Past `most`, only those that occur are numbered."""
    row: Codes = np.zeros(data.rows, np.uint8)
    rows = 1
    for parent in parents:
        row, rows = _crossed(row, rows, data, parent)
        if rows > most:
            occurring, row = np.unique(row, return_inverse=True)
            rows = len(occurring)
    return row, rows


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
    return np.add(crossed, data.column(name), out=crossed, casting="unsafe"), cells * states


def grouped_family_counts(data: Dataset, child: int, parents: Sequence[int], groups: Ints) -> tuple[Ints, Floats]:
    """The [group or parent, row] for each combination that occurs, and the child's counts by [row, state].

    `groups` numbers each regime's group, and is negative for the regimes to leave out.
    """
    row, rows = _parent_rows(data, [data.variables[parent] for parent in parents], data.rows)
    if groups.any():
        row, rows = (groups + 1).take(data.regime) * rows + row, (int(groups.max()) + 2) * rows
        if rows > data.rows:
            occurring, row = np.unique(row, return_inverse=True)
            rows = len(occurring)
    counts, case = _table(data, [data.variables[child]], slice(None), row, rows), np.zeros(rows, np.int64)
    case[row] = np.arange(data.rows)
    kept = np.flatnonzero(counts.any(axis=1))
    levels = np.vstack([groups[data.regime[case[kept]]], data.codes[np.ix_(np.array(parents, int), case[kept])]])
    return levels[:, levels[0] >= 0], counts[kept[levels[0] >= 0]].astype(float)
