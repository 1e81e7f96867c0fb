"""Scores for families with a full table, stated once for both NumPy and compiled code.

Some variables split the cases into `cells` cells, seen or not. Their joint table has a term for each cell, and one for
the whole. A family's score is that of its own table less that of its parents', so equivalent graphs tie.
"""

import math
from typing import Any, Protocol

import numpy as np

from cdmix.runtime.arrays import Floats, Ints


class Formula(Protocol):
    """A NamedTuple of numbers. Its methods are compiled, and also called with arrays of counts."""

    def cell_term(self, cells: float, count: Any) -> Any:
        """Only its rise from a count of 0 is used."""

    def table_term(self, cells: float, cases: Any) -> Any: ...


def log_gamma(x: Any) -> Any:
    """For use in a formula. Only arrays need SciPy, which is slow to load. Compiled code has its own."""
    if isinstance(x, float):
        return math.lgamma(x)
    from scipy.special import gammaln

    return gammaln(x)


def table_score(formula: Formula, counts: Ints, parent_states: float | None = None) -> Floats:
    """The log score of each of some tables (..., parent states, states). Give `parent_states` if they omit any."""
    rows, totals = float(parent_states or counts.shape[-2]), counts.sum(axis=-1)
    cells, cases = rows * counts.shape[-1], totals.sum(axis=-1)
    score: Floats = cell_terms(formula, cells, counts).sum(axis=(-2, -1)) - cell_terms(formula, rows, totals).sum(-1)
    return score + (formula.table_term(cells, cases) - formula.table_term(rows, cases))  # type: ignore[no-any-return]


def marginal_score(formula: Formula, counts: list[int]) -> float:
    """`table_score` for a variable with no parents."""
    joint, whole = (
        sum(formula.cell_term(len(cells), n) - formula.cell_term(len(cells), 0) for n in cells)
        + formula.table_term(len(cells), sum(cells))
        for cells in (counts, [sum(counts)])
    )
    return float(joint - whole)


def cell_terms(formula: Formula, cells: float, counts: Ints) -> Floats:
    largest = counts.max(initial=0)
    if largest + 1 < counts.size:  # Fewer possible values than cells, so work each out once.
        return cell_terms(formula, cells, np.arange(largest + 1))[counts]
    terms: Floats = formula.cell_term(cells, counts) - formula.cell_term(cells, np.zeros(1))
    return terms
