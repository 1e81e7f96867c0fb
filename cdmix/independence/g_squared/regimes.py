"""The G² test of one pair across several regimes, from the counts that `cross` found.

The expected counts are worked out within each regime, so that no regime can invent a dependence. Observed and expected
counts are summed over the regimes before they are compared, so that the degrees of freedom do not grow with them.
Both first gain the expected count over n - 1 from each stratum of n cases, which keeps the level when strata are tiny.

Setting an effect cuts its arc, so those cases would dilute the evidence. The test is made on the cases that set neither
end, and again with those that set each end, and Simes's rule combines the p-values.
"""

import math

import numpy as np

from cdmix.counting.cells import Cells
from cdmix.independence.chi_square import log_tail, simes
from cdmix.independence.g_squared.tables import inflation, testable
from cdmix.independence.g_squared.workspace import (
    EVER_SET,
    JOINS,
    NEW_COMBINATION,
    NONE,
    ROW,
    SETS,
    START,
    Workspace,
)
from cdmix.runtime.arrays import Floats, Ints, Words
from cdmix.runtime.jit import inner, word

_NEITHER, _X, _Y = range(3)  # The end that a regime sets, or that a test lets be set.
_HALF, _FREEDOM, _COMBINATIONS, _CASES = range(4)  # The columns of `Workspace.totals`.


@inner
def across_regimes(space: Workspace, x: int, y: int, count: int, groups: int, slot: int) -> float:
    """Simes's combination of up to three tests, on the cases that set neither end, at most x, and at most y."""
    _fill_totals(space, x, y, count, groups, slot)
    latest = earlier = earliest = math.inf
    totals = space.totals
    for free in range(3):
        wanted = free == _NEITHER or space.traits[x if free == _X else y] & EVER_SET
        freedom, combinations, cases = (
            totals[free, _FREEDOM],
            int(totals[free, _COMBINATIONS]),
            int(totals[free, _CASES]),
        )
        if wanted and testable(freedom, combinations, cases):
            log_p = log_tail(2 * totals[free, _HALF] / inflation(space, freedom, combinations, cases), freedom)
            latest, earlier, earliest = log_p, latest, earlier
        for column in range(4):
            totals[free, column] = 0
    return simes(latest, earlier, earliest)


@inner
def _fill_totals(space: Workspace, x: int, y: int, count: int, groups: int, slot: int) -> None:
    """The three tests share the experiments that set neither end, which are most of the work."""
    data, cells, described, totals, margins = space.data, space.cells, space.groups, space.totals, space.margins
    starts, sets, shared, own = described[START], described[SETS], space.sums[0], space.sums[1]
    joins = described[JOINS]
    x_unset, y_unset, counts = data.masks[data.mask_of[x]], data.masks[data.mask_of[y]], cells.counts[slot * count :]
    width, length, stop = data.sizes[y], 3 * data.sizes[x] * data.sizes[y], 0
    while stop < groups:
        start, stop = stop, stop + 1
        while not described[NEW_COMBINATION, stop]:
            stop += 1
        shared_cases = shared_strata = present = 0
        shared_used = False
        for group in range(start, stop):
            row = described[ROW, group]
            sets[group] = _X * _lacks(x_unset, row) + _Y * _lacks(y_unset, row)
            present |= 1 << sets[group]
            control, joins[group] = space.control[space.regime[row]], NONE
            if control == space.regime[row] or (control != NONE and sets[group] != _NEITHER):
                for other in range(start, group + 1):  # Observed cases come first.
                    if space.regime[described[ROW, other]] == control:
                        joins[group] = other
                        break
            elif sets[group] == _NEITHER:
                more, used = _add_stratum(shared, margins, cells, counts, starts, group, word(NONE), count, width)
                shared_cases, shared_strata, shared_used = shared_cases + more, shared_strata + 1, shared_used | used
        usual = 0.0, 0.0, 0.0, 0.0
        for free in range(3):
            found = usual
            if free == _NEITHER or present >> free & 1:
                cases, strata, own_used = shared_cases, shared_strata, shared_used
                for i in range(np.uint64(length if shared_used else 0)):
                    own[i] = shared[i]
                # If x and y are separated, setting one of them alone changes nothing for the other. So those cases can
                # join their control, and then count even if they all set the same state.
                for group in range(stop - 1, start - 1, -1):
                    joined = word(NONE)
                    if joins[group] == group:
                        for other in range(group + 1, stop if free != _NEITHER else 0):
                            if joins[other] == group and sets[other] == free:
                                joined = other
                    elif free == _NEITHER or sets[group] != free or joins[group] != NONE:
                        continue
                    more, used = _add_stratum(own, margins, cells, counts, starts, group, joined, count, width)
                    cases, strata, own_used = cases + more, strata + 1, own_used | used
                half, freedom = _compare(own, length if own_used else 0)
                found = half, freedom, float(min(strata, 1)), float(cases)
                usual = found if free == _NEITHER else usual
            for column in range(4):
                totals[free, column] += found[column]
        for i in range(np.uint64(length if shared_used else 0)):
            shared[i] = 0


@inner
def _lacks(rows: Words, row: int) -> int:
    return word(~rows[np.uint64(row >> 6)] >> np.uint64(row & 63) & np.uint64(1))


@inner
def _add_stratum(
    sums: Floats,
    margins: Floats,
    cells: Cells,
    counts: Ints,
    starts: Ints,
    group: int,
    twin: int,
    count: int,
    width: int,
) -> tuple[int, bool]:
    """Add a group, joined with any `twin`, to the sums: its counts, and the means and variances that its margins give.

    Returns its cases besides the first, and whether it was added, which it is not if x or y is constant in it.
    """
    first, last = np.uint64(starts[group]), np.uint64(starts[group + 1])
    if twin == NONE and last - first == 1:
        return cells.size[first] - 1, False
    twin_first, twin_last = (last, last) if twin == NONE else (np.uint64(starts[twin]), np.uint64(starts[twin + 1]))
    rows, columns, stride, states = margins[0], margins[1], np.uint64(count), np.uint64(width)
    total = largest = 0.0
    for j in range(states):
        column = 0
        for cell in range(first, last):
            column += counts[j * stride + cell]
        for cell in range(twin_first, twin_last):
            column += counts[j * stride + cell]
        columns[j], total, largest = column, total + column, max(largest, column)
    for low, high in (first, last), (twin_first, twin_last):
        for cell in range(low, high):
            rows[np.uint64(cells.state[cell])] += cells.size[cell]
    used = largest < total and rows[np.uint64(cells.state[first])] < total
    # With n cases and fixed margins, counts vary by n / (n - 1) times what G² assumes, which adds up over many small
    # strata. Padding counts and means by mean / (n - 1) allows for that, and leaves their difference as it is.
    padding, one, two = 1 / (total * (total - 1)), np.uint64(1), np.uint64(2)
    for low, high in (first, last), (twin_first, twin_last):
        for cell in range(low, high):
            state = np.uint64(cells.state[cell])
            row, rows[state] = rows[state], 0  # So a state that both groups have is expected once.
            if used:
                rest = 1 - row / total
                for j in range(states):
                    place, pad = np.uint64(3) * (state * states + j), row * columns[j] * padding
                    sums[place] += counts[j * stride + cell] + pad
                    sums[place + one] += pad * total
                    sums[place + two] += pad * rest * (total - columns[j])
    return int(total) - 1, used


@inner
def _compare(sums: Floats, length: int) -> tuple[float, float]:
    """Half of G², and its mean under independence, which serves as its degrees of freedom. Leaves the sums at 0.

    For one stratum that mean is (rows - 1)(columns - 1). It is less where the strata's margins differ.
    """
    half = freedom = 0.0
    for i in range(0, length, 3):
        if sums[i] > 0:
            half += sums[i] * math.log(sums[i] / sums[i + 1])
            freedom += sums[i + 2] / sums[i + 1]
            sums[i] = sums[i + 1] = sums[i + 2] = 0
    return half, freedom
