"""Counting a table that has far more places than there are rows, by visiting only the cells that occur."""

from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.cells import Index
from cdmix.runtime.arrays import Ints
from cdmix.runtime.jit import inner, word


class SparseTable(NamedTuple):
    most_keys: int  # Past this, keys are numbered afresh.
    table: Ints  # All 0 between calls.
    lists: Ints  # Each row's stratum, three lists of scratch space, and then a row and the count of each cell.

    @classmethod
    def of(cls, index: Index, most_keys: int) -> Self:
        rows = index.codes.shape[1]
        table = np.zeros(max(most_keys, rows * int(index.sizes.max())), np.int64)  # Only the pages used are provided.
        return cls(most_keys, table, np.empty((6, rows + 1), np.int64))


@inner
def occurring_cells(index: Index, sparse: SparseTable, given: Ints, x: int, y: int) -> int:
    """Split all rows into strata by `given`, and those into cells by x and y. Returns the number of cells."""
    strata, keys, rows, size = sparse.lists[0], sparse.lists[1], index.codes.shape[1], word(1)
    for row in range(rows):
        strata[row] = 0
    for variable in given:
        size = _refine(index, sparse, strata, strata, size, variable)
    size = _refine(index, sparse, strata, keys, size, x)
    _refine(index, sparse, keys, keys, size, y)
    return tally(keys, index.weights, rows, sparse.table, sparse.lists[4], sparse.lists[5])


@inner
def _refine(index: Index, sparse: SparseTable, keys: Ints, out: Ints, size: int, variable: int) -> int:
    """Split rows whose keys are below `size` by one more variable. Returns the bound on their new keys.

    If that would be large, `keys` are first numbered afresh, leaving out those that do not occur.
    """
    codes, states = index.codes[variable], index.sizes[variable]
    table, seen = sparse.table, sparse.lists[2]
    if size * states > sparse.most_keys:
        size = 0
        for row in range(len(codes)):
            key = np.uint64(keys[row])
            new = table[key] == 0  # Not a branch, which the processor could not predict.
            number = table[key] + new * (size + 1)
            seen[np.uint64(size)], table[key], keys[row] = key, number, number - 1
            size += new
        for i in range(size):
            table[seen[i]] = 0
    for row in range(len(codes)):
        out[row] = keys[row] * states + codes[row]
    return word(size * states)


@inner
def tally(keys: Ints, weights: Ints, length: int, table: Ints, firsts: Ints, totals: Ints) -> int:
    """The number of distinct keys that have weight. `firsts` gets a place of each, and `totals` its weight."""
    found = np.uint64(0)
    for i in range(length):
        key, weight = np.uint64(keys[i]), weights[i] if len(weights) else 1
        firsts[found] = i
        found += np.uint64((table[key] == 0) & (weight > 0))
        table[key] += weight
    for j in range(found):
        key = np.uint64(keys[np.uint64(firsts[j])])
        totals[j], table[key] = table[key], 0
    return int(np.int64(found))
