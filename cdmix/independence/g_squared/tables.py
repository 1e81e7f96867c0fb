"""The G² test of one pair in one regime, from the counts that `cross` found.

It is the usual test, with degrees of freedom for the rows and columns that occur. The cells are x's states within each
group, and y's states take the slots from `slot` on.
"""

import math

import numpy as np

from cdmix.independence.chi_square import CASES_PER_FREEDOM, log_tail
from cdmix.independence.g_squared.workspace import START, Workspace
from cdmix.runtime.arrays import Floats
from cdmix.runtime.jit import inner


@inner
def testable(freedom: float, combinations: int, cases: int) -> bool:
    """`cases` leaves out the first of each stratum, which has nothing to be compared with.

    Empty cells lower the freedom, so a sparse table would pass on that alone. Its many combinations give it away.
    """
    return cases >= CASES_PER_FREEDOM * max(round(freedom), combinations, 1)


@inner
def inflation(space: Workspace, freedom: float, combinations: int, cases: int) -> float:
    """The least value of Williams's (1976) factor, by which G² runs high in one table with few cases in each cell."""
    return 1 + (math.sqrt(freedom) + 2) ** 2 / (6 * (cases + 1)) if space.corrected and combinations == 1 else 1.0


@inner
def n_log_n(table: Floats, scale: float, n: int) -> float:
    return float(table[np.uint64(n)] if n < len(table) else np.rint(n * math.log(n) * scale) / scale)


@inner
def one_regime(space: Workspace, count: int, groups: int, slot: int, states: int, screen: float) -> float:
    """The log p-value. Where `screen` is below 0, one that is above it may come back as 0, which is much quicker."""
    counts, size, table, scale = space.cells.counts, space.cells.size, space.n_log_n, space.scale
    half, freedom, cases = 0.0, 0, 0
    for group in range(groups):
        start, stop = np.uint64(space.groups[START, group]), np.uint64(space.groups[START, group + 1])
        total, columns = 0, 0
        for state in range(slot, slot + states):
            column, offset = 0, np.uint64(state * count)
            for cell in range(start, stop):
                column += counts[offset + cell]
                half += n_log_n(table, scale, counts[offset + cell])
            half -= n_log_n(table, scale, column)
            columns += column > 0
            total += column
        for cell in range(start, stop):
            half -= n_log_n(table, scale, size[cell])
        half += n_log_n(table, scale, total)
        freedom += (int(np.int64(stop - start)) - 1) * (columns - 1)
        cases += total - 1
    if not testable(float(freedom), groups, cases):
        return math.nan
    half /= inflation(space, float(freedom), groups, cases)
    screened = screen < 0 and freedom < len(space.subcritical)
    if screened and half <= space.subcritical[freedom]:
        return 0.0
    log_p = log_tail(2 * half, float(freedom))
    if screened and log_p > screen:
        space.subcritical[freedom] = half
    return log_p
