"""The G² test of one pair in one regime, for a table with far more places than there are rows.

It visits only the cells that occur, so the time does not grow with the numbers of states.
"""

import math

import numpy as np

from cdmix.counting.sparse_table import occurring_cells, tally
from cdmix.independence.chi_square import log_tail
from cdmix.independence.g_squared.tables import inflation, n_log_n, testable
from cdmix.independence.g_squared.workspace import Workspace
from cdmix.runtime.arrays import Ints
from cdmix.runtime.jit import inner


@inner
def sparse_test(space: Workspace, x: int, y: int, given: Ints) -> float:
    """The log p-value from all rows."""
    data, table, lists, heights = space.data, space.sparse.table, space.sparse.lists, space.heights
    strata, keys, firsts, counts, cell_rows, cell_counts = lists[0], lists[1], lists[2], lists[3], lists[4], lists[5]
    if data.sizes[x] < data.sizes[y]:  # Then the table has room for the strata by y, since it has for those by x.
        x, y = y, x
    cells = occurring_cells(data, space.sparse, given, x, y)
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
        groups, sign = tally(keys, cell_counts, cells, table, firsts, counts), -1 if margin < 2 else 1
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
    half /= inflation(space, float(freedom), groups, cases - groups)
    return log_tail(2 * half, float(freedom)) if testable(float(freedom), groups, cases - groups) else math.nan
