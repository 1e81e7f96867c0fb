"""A formula's terms in compiled code, tabulated for each size of table that one thread has met."""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.runtime.arrays import Floats
from cdmix.runtime.jit import by_type, compiled_as, inner
from cdmix.scores.formula import Formula, log_gamma
from cdmix.scores.local_score import grid_scale

_SLOTS = 1021
_TABULATED = 1024


class Terms(NamedTuple):
    formula: Formula
    scale: float
    sizes: Floats  # By slot: its number of cells, an empty cell's term, and the latest cases with their table term.
    values: Floats  # By [slot, count].

    @classmethod
    def of(cls, formula: Formula, cases: int) -> Self:
        return cls(formula, grid_scale(cases), np.zeros((_SLOTS, 4)), np.empty((_SLOTS, min(cases + 1, _TABULATED))))


@compiled_as(log_gamma)
def _log_gamma(x: float) -> float:
    if x < 64:
        return math.lgamma(x)
    # Stirling's series, which is quicker, and exact to rounding this far out.
    series = (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x
    return (x - 0.5) * math.log(x) - x + 0.5 * math.log(2 * math.pi) + series


_cell_term = by_type(Formula.cell_term)
_table_term = by_type(Formula.table_term)


@inner
def slot_for(terms: Terms, cells: float) -> int:
    """The slot for a table of this many cells, seen or not. It holds until the next call."""
    slot = int(cells if cells < 2.0**62 else math.log(cells) * 2**20) % _SLOTS
    if terms.sizes[slot, 0] != cells:
        empty = _cell_term(terms.formula, cells, np.float64(0))
        terms.sizes[slot, 0], terms.sizes[slot, 1], terms.sizes[slot, 2] = cells, empty, -1
        for count in range(terms.values.shape[1]):
            term = _cell_term(terms.formula, cells, float(count)) - empty
            terms.values[slot, count] = np.rint(term * terms.scale) / terms.scale
    return slot


@inner
def cell_term(terms: Terms, slot: int, count: int) -> float:
    if count < terms.values.shape[1]:
        return float(terms.values[slot, count])
    term = _cell_term(terms.formula, terms.sizes[slot, 0], float(count)) - terms.sizes[slot, 1]
    return float(np.rint(term * terms.scale) / terms.scale)


@inner
def table_term(terms: Terms, slot: int, cases: int) -> float:
    if terms.sizes[slot, 2] != cases:
        term = _table_term(terms.formula, terms.sizes[slot, 0], float(cases))
        terms.sizes[slot, 2], terms.sizes[slot, 3] = cases, np.rint(term * terms.scale) / terms.scale
    return float(terms.sizes[slot, 3])
