"""Equation 8 in compiled form, for the millions of families that a search scores.

Each term is rounded to a grid on which floating-point sums are exact. A score then does not depend on the order of its
terms, and graphs that the data cannot tell apart tie exactly.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.cells import Cells, Index, cross, split
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import compiled, inner, word

MOST_PARENTS = 64
_TABLES = 1021
_TABULATED = 1024


class Prior(NamedTuple):
    """The prior, and one thread's tables of log Γ(a + n) / Γ(a) for each a = ess / cells that it has met."""

    ess: float
    scale: float  # Terms are multiples of 1 / scale.
    cells: Floats  # The number of cells that each table is for.
    tables: Floats
    log_gammas: Floats

    @classmethod
    def of(cls, ess: float, cases: int) -> Self:
        largest_sum = 4 * (cases + 1) * (math.log(cases + ess + 1) + 64)
        scale = 2.0 ** (53 - math.ceil(math.log2(largest_sum)))
        return cls(
            float(ess), scale, np.zeros(_TABLES), np.empty((_TABLES, min(cases + 1, _TABULATED))), np.empty(_TABLES)
        )


@inner
def table_for(prior: Prior, cells: float) -> int:
    """The table for a family of this many cells, seen or not. It holds until the next call."""
    table = int(cells if cells < 2.0**62 else math.log(cells) * 2**20) % _TABLES
    if prior.cells[table] != cells:
        prior.cells[table], prior.log_gammas[table], total = cells, math.lgamma(prior.ess / cells), 0.0
        for count in range(prior.tables.shape[1]):
            prior.tables[table, count] = np.rint(total * prior.scale) / prior.scale
            total += math.log(prior.ess / cells + count)
    return table


@inner
def log_rising(prior: Prior, table: int, count: int) -> float:
    if count < prior.tables.shape[1]:
        return float(prior.tables[table, count])
    # Stirling's series, which is exact to rounding this far out.
    x = prior.ess / prior.cells[table] + count
    log_gamma = (x - 0.5) * math.log(x) - x + 0.5 * math.log(2 * math.pi) + (1 / 12 - 1 / (360 * x * x)) / x
    return float(np.rint((log_gamma - prior.log_gammas[table]) * prior.scale) / prior.scale)


class Scorer(NamedTuple):
    """All that one thread needs to score families."""

    data: Index
    cells: Cells
    prior: Prior
    family: Ints
    margins: Ints
    work: Ints  # One running total, in units of about a nanosecond, that is the same on every machine.

    @classmethod
    def of(cls, data: Index, ess: float) -> Self:
        cases = int(data.weights.sum()) if len(data.weights) else data.codes.shape[1]
        family, margins = np.empty(MOST_PARENTS + 2, np.int64), np.empty(data.codes.shape[1] + 1, np.int64)
        return cls(data, Cells.of(data), Prior.of(ess, cases), family, margins, np.zeros(1, np.int64))


@compiled
def score_toggles(
    scorer: Scorer, child: int, parents: Ints, length: int, candidates: Ints, start: int, stop: int, out: Floats
) -> float:
    """The log score of the child with `parents[:length]`.

    For each i from `start` to `stop`, `out[i]` gets the change in it from adding `candidates[i]`, or from removing it
    if it is a parent already. Most of the cost is in the parents, so ask for all the candidates at once.
    """
    data, cells = scorer.data, scorer.cells
    count, parent_states = _split_family(scorer, child, parents, length, word(-1))
    score = _equation_8(scorer, child, parent_states, count, cells.size, word(0), word(1))
    rows, first = data.codes.shape[1], start
    while first < stop:
        end, slot = cross(data, cells, count, candidates, first, stop), 0
        for i in range(first, end):
            states = data.sizes[candidates[i]]
            out[i] = _equation_8(scorer, child, parent_states * states, count, cells.counts, slot, states) - score
            slot += states
            counting = (count + 3) * (states - 1) * rows // 1500 if _is_few(scorer, count) else rows
            scorer.work[0] += 20 + 2 * count * states + counting
        first = end
    for i in range(start, stop):
        for j in range(length):
            if candidates[i] == parents[j]:
                count, parent_states = _split_family(scorer, child, parents, length, j)
                out[i] = _equation_8(scorer, child, parent_states, count, cells.size, word(0), word(1)) - score
    return score


@inner
def _is_few(scorer: Scorer, count: int) -> bool:
    """Whether a typical processor would hold this many cells as bit sets."""
    return count <= 200 and len(scorer.data.weights) == 0


@inner
def _split_family(scorer: Scorer, child: int, parents: Ints, length: int, left_out: int) -> tuple[int, float]:
    members, parent_states = 0, 1.0
    for i in range(length):
        if i != left_out:
            scorer.family[members] = parents[i]
            parent_states *= scorer.data.sizes[parents[i]]
            members += 1
    scorer.family[members] = child
    count = split(scorer.data, scorer.cells, scorer.data.mask_of[child], scorer.family, members + 1)
    rows = scorer.data.codes.shape[1]
    scorer.work[0] += 50 + (count * (20 + rows // 250) if _is_few(scorer, count) else 3 * rows * (members + 2))
    return count, parent_states


@inner
def _equation_8(
    scorer: Scorer, child: int, parent_states: float, count: int, counts: Ints, slot: int, slots: int
) -> float:
    """Score the counts of the cells, each split further over `slots` states of one more parent."""
    prior, group, margins, score = scorer.prior, scorer.cells.group, scorer.margins, 0.0
    table = table_for(prior, parent_states * scorer.data.sizes[child])
    for i in range(slot * count, (slot + slots) * count):
        score += log_rising(prior, table, counts[i])
    table, groups = table_for(prior, parent_states), group[count - 1] + 1 if count else 0
    for first in range(slot * count, (slot + slots) * count, max(count, 1)):
        running = 0
        for cell in range(count):  # Running totals, since a branch at each group's end would be mispredicted.
            running += counts[first + cell]
            margins[group[cell] + 1] = running
        margins[0] = 0
        for i in range(groups):
            score -= log_rising(prior, table, margins[i + 1] - margins[i])
    return score
