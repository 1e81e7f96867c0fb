"""The G² test of one pair in one regime, for a table with far more places than there are rows.

It visits only the cells that occur, so the time does not grow with the numbers of states.
"""

import math

import numpy as np

from cdmix.independence.chi_square import log_tail
from cdmix.independence.g_squared.tables import n_log_n, testable
from cdmix.independence.g_squared.workspace import Workspace
from cdmix.runtime.arrays import Ints
from cdmix.runtime.jit import inner, word


@inner
def sparse_test(space: Workspace, x: int, y: int, given: Ints) -> float:
    """The log p-value from all rows."""
    data, (table, heights, lists) = space.data, space.sparse
    strata, keys, firsts, counts, cell_rows, cell_counts = lists[0], lists[1], lists[2], lists[3], lists[4], lists[5]
    rows, size = data.codes.shape[1], word(1)
    if data.sizes[x] < data.sizes[y]:  # Then the table has room for the strata by y, since it has for those by x.
        x, y = y, x
    for row in range(rows):
        strata[row] = 0
    for variable in given:
        size = _refine(space, strata, strata, size, variable)
    size = _refine(space, strata, keys, size, x)
    _refine(space, keys, keys, size, y)
    cells = _tally(keys, data.weights, rows, table, cell_rows, cell_counts)
    half, cases = 0.0, 0
    for i in range(cells):
        half += n_log_n(space.n_log_n, space.scale, cell_counts[i])
        cases += cell_counts[i]
    # The freedom is the sum over strata of (rows - 1)(columns - 1), multiplied out.
    freedom = groups = 0
    for margin in range(3):
        end = x if margin == 0 else y
        codes, states = data.codes[end], data.sizes[end] if margin < 2 else 1
        for i in range(cells):
            at = np.uint64(cell_rows[i])
            keys[i] = strata[at] * states + codes[at] * (margin < 2)
        groups, sign = _tally(keys, cell_counts, cells, table, firsts, counts), -1 if margin < 2 else 1
        freedom += sign * groups
        for i in range(groups):
            half += sign * n_log_n(space.n_log_n, space.scale, counts[i])
            stratum = np.uint64(strata[np.uint64(cell_rows[np.uint64(firsts[i])])])
            if margin == 0:
                heights[stratum] += 1
            elif margin == 1:
                freedom += heights[stratum]
            else:
                heights[stratum] = 0
    return log_tail(2 * half, float(freedom)) if testable(float(freedom), groups, cases - groups) else math.nan


@inner
def _refine(space: Workspace, keys: Ints, out: Ints, size: int, variable: int) -> int:
    """Split rows whose keys are below `size` by one more variable. Returns the bound on their new keys.

    If that would be large, `keys` are first numbered afresh, leaving out those that do not occur.
    """
    codes, states = space.data.codes[variable], space.data.sizes[variable]
    table, seen = space.sparse[0], space.sparse[2][2]
    if size * states > len(space.dense.cases):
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
def _tally(keys: Ints, weights: Ints, length: int, table: Ints, firsts: Ints, totals: Ints) -> int:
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
