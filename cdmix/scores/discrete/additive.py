"""Families whose parents' effects add up: multinomial logistic regression, by iterative proportional fitting.

The score is the fitted log likelihood, less the price that each parent would pay if it stood alone in a table. With one
parent that is the table's score, so weak arcs cost the same whichever way they point.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.cells import any_row, cross
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import inner
from cdmix.scores.tables import Tables, split_family
from cdmix.scores.terms import Terms, cell_term, slot_for, table_term

MOST_ADDITIVE = 12  # The variables that may be a child's additive parents.
_MOST_CELLS = 2**17
_CHECKS = 3, 6, 12, 20  # The sweeps after which a fit is given up, if it seems hopeless.
_HOPE = 10  # Times the last sweep's misfit, which is more than further sweeps would gain.
_MISFIT = 0.05  # Of the margins, as a chi-square. Fitting ends below this.
_CASES_A_PARAMETER = 5


class AdditiveWorkspace(NamedTuple):
    """One thread's workspace. A row is a state of all the factors, and a level is a state of one."""

    levels: Ints  # By [factor, row]: where the row's level starts in the margins.
    first_level: Ints  # By factor, with one more for the end.
    table: Floats  # Counts and fitted counts by (row, state of the child); their margins by (level, state); row totals.

    @classmethod
    def of(cls) -> Self:
        levels = np.empty((MOST_ADDITIVE + 1, _MOST_CELLS // 2), np.int64)
        return cls(levels, np.empty(MOST_ADDITIVE + 2, np.int64), np.empty((5, _MOST_CELLS)))


@inner
def additive_score(
    tables: Tables, space: AdditiveWorkspace, child: int, parents: Ints, masks: Ints, rival: float
) -> float:
    """The log score, or less if it cannot beat `rival`.

    Each of `masks` has an intercept, for which it does not pay.
    """
    states, factors = tables.data.sizes[child], len(parents) + (len(masks) > 1)
    space.first_level[0] = 0
    for j in range(factors):
        levels = tables.data.sizes[parents[j]] if j < len(parents) else len(masks)
        space.first_level[j + 1] = space.first_level[j] + levels * states
    if factors < 2 or states < 2 or space.first_level[factors] + states > _MOST_CELLS:
        return -math.inf
    rows, counts, fitted, totals = _gather(tables, space, child, parents, masks), *_rows_of(space)
    observed, end, cases = space.table[2], space.first_level[factors], 0.0
    for place in range(end + states):
        observed[place] = 0
    for row in range(rows):
        cases += totals[row]
        for state in range(states):
            observed[end + state] += counts[row * states + state]
            for j in range(factors):
                observed[space.levels[j, row] + state] += counts[row * states + state]
    if cases < _CASES_A_PARAMETER * (end // states - factors + 1) * (states - 1):
        return -math.inf
    price = (1 - len(parents)) * _price(tables.terms, observed[end : end + states], states)
    for j in range(len(parents)):
        price += _price(tables.terms, observed[space.first_level[j] : space.first_level[j + 1]], states)
    if _log_likelihood(counts, counts, totals, rows, states) - price <= rival:
        return -math.inf
    for row in range(rows):
        for state in range(states):
            fitted[row * states + state] = totals[row] / states
    score = -math.inf
    for sweep in range(1, _CHECKS[-1] + 1):
        misfit = _sweep(space, rows, factors, states)
        tables.work[0] += 5 * rows * factors * states
        if misfit < _MISFIT or sweep in _CHECKS:
            score = _log_likelihood(counts, fitted, totals, rows, states) - price
            if misfit < _MISFIT or score + _HOPE * misfit < rival:
                break
    return score


@inner
def _rows_of(space: AdditiveWorkspace) -> tuple[Floats, Floats, Floats]:
    return space.table[0], space.table[1], space.table[4]


@inner
def _gather(tables: Tables, space: AdditiveWorkspace, child: int, parents: Ints, masks: Ints) -> int:
    """Count the rows that occur. Returns their number, or 0 if they do not fit."""
    data, cells, counts, totals = tables.data, tables.cells, space.table[0], space.table[4]
    states, last, rows = data.sizes[child], len(parents) - 1, 0
    for source in range(len(masks)):
        count, start = split_family(tables, masks[source], child, parents, last)[0], 0
        cross(data, cells, count, parents, last, last + 1)  # Which is much quicker than splitting once more.
        for stop in range(1, count + 1):
            if stop < count and cells.group[stop] == cells.group[start]:
                continue
            case = any_row(cells, start)
            for level in range(data.sizes[parents[last]]):
                if (rows + 1) * states > _MOST_CELLS:
                    return 0
                for j in range(last + 2):
                    own = data.codes[parents[j], case] if j < last else level if j == last else source
                    space.levels[j, rows] = space.first_level[j] + own * states
                for state in range(states):
                    counts[rows * states + state] = 0
                totals[rows] = 0
                for cell in range(start, stop):
                    counts[rows * states + cells.state[cell]] = cells.counts[level * count + cell]
                    totals[rows] += cells.counts[level * count + cell]
                rows += totals[rows] > 0
            start = stop
    return rows


@inner
def _price(terms: Terms, counts: Floats, states: int) -> float:
    """How far a table's score is below its greatest log likelihood."""
    rows, price, cases = len(counts) // states, 0.0, 0
    for start in range(0, len(counts), states):
        slot, total = slot_for(terms, float(len(counts))), 0
        for count in counts[start : start + states]:
            price += count * math.log(max(count, 1.0)) - cell_term(terms, slot, int(count))
            total += int(count)
        price -= total * math.log(max(total, 1)) - cell_term(terms, slot_for(terms, float(rows)), total)
        cases += total
    price -= table_term(terms, slot_for(terms, float(len(counts))), cases)
    return price + table_term(terms, slot_for(terms, float(rows)), cases)


@inner
def _log_likelihood(counts: Floats, fitted: Floats, totals: Floats, rows: int, states: int) -> float:
    total = 0.0
    for row in range(rows):
        for place in range(row * states, (row + 1) * states):
            if counts[place] > 0:
                total += counts[place] * math.log(fitted[place] / totals[row])
    return total


@inner
def _sweep(space: AdditiveWorkspace, rows: int, factors: int, states: int) -> float:
    """Scale the fitted counts to each factor's margin in turn, and to the rows' totals. Returns the misfit met."""
    fitted, observed, ratio, totals = space.table[1], space.table[2], space.table[3], space.table[4]
    misfit, width = 0.0, np.uint64(states)  # Unsigned places spare numba its test for negative ones.
    for j in range(factors):
        levels = space.levels[j]
        for place in range(space.first_level[j], space.first_level[j + 1]):
            ratio[place] = 1e-100
        for row in range(np.uint64(rows)):
            for state in range(width):
                ratio[np.uint64(levels[row]) + state] += fitted[row * width + state]
        for place in range(space.first_level[j], space.first_level[j + 1]):
            misfit += (observed[place] - ratio[place]) ** 2 / ratio[place]
            ratio[place] = observed[place] / ratio[place]
        for row in range(np.uint64(rows)):
            total = 0.0
            for state in range(width):
                fitted[row * width + state] *= ratio[np.uint64(levels[row]) + state]
                total += fitted[row * width + state]
            scale = totals[row] / total
            for state in range(width):
                fitted[row * width + state] *= scale
    return misfit
