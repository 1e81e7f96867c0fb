"""Families of any variables in any regimes.

A discrete variable is a block of indicators, on either side of an arc (Andrews, Ramsey and Cooper 2019). Both sides
being alike, the score cannot prefer a direction for the kinds at its ends.
"""

from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.moments import Moments
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import inner, kernel, word
from cdmix.runtime.lists import append_span, sort_toggled
from cdmix.scores.gaussian.fraction import MOST_IN_A_FAMILY, TOO_WIDE, Fraction
from cdmix.scores.gaussian.least_squares import Regression
from cdmix.scores.gaussian.regression import regress
from cdmix.scores.gaussian.shifts import Parts, ShiftPrior, divide
from cdmix.scores.local_score import MOST_PARENTS


class ColumnLayout(NamedTuple):
    """Where the columns are in the moments. Each `start` has one more entry, for the end."""

    start: Ints  # By variable.
    term_start: Ints  # By child.
    terms: Ints  # Each is two parents, which are the same for a curve, and the span of the columns that they add.


class GaussianFamilies(NamedTuple):
    moments: Moments
    design: ShiftPrior
    layout: ColumnLayout
    fraction: Fraction
    parts: Parts
    fit: Regression
    members: Ints
    work: Ints

    @classmethod
    def of(cls, moments: Moments, design: ShiftPrior, layout: ColumnLayout, fraction: Fraction) -> Self:
        parts = Parts.of(moments, design)
        fit = Regression.of(parts, min(MOST_IN_A_FAMILY, len(moments.means) + 1))
        return cls(
            moments, design, layout, fraction, parts, fit, np.zeros(MOST_PARENTS + 2, np.int64), np.zeros(1, np.int64)
        )

    def toggles(self, child: int, parents: Ints, candidates: Ints, out: Floats) -> float:
        return _toggles(self, child, parents, candidates, out)


@inner
def _toggles(families: GaussianFamilies, child: int, parents: Ints, candidates: Ints, out: Floats) -> float:
    divide(families.parts, families.moments, families.design, child)
    score = _family(families, child, parents, word(-1), word(-1))
    for i in range(len(candidates)):
        out[i] = _family(families, child, parents, word(candidates[i]), word(-1)) - score
    return score


@kernel
def fit_column(families: GaussianFamilies, child: int, parents: Ints, column: int) -> int:
    """Leave in the workspace the regression of one of the child's columns, counted from 0. Returns its size."""
    divide(families.parts, families.moments, families.design, child)
    _family(families, child, parents, word(-1), column)
    return _list_columns(families, child, len(parents), column)


@inner
def _family(families: GaussianFamilies, child: int, parents: Ints, toggled: int, only: int) -> float:
    """By the chain rule, each of the child's columns is regressed on its earlier ones and on the parents'."""
    count = sort_toggled(families.members, parents, toggled)  # So that rounding depends on the set alone.
    start, fit, score = families.layout.start, families.fit, 0.0
    for earlier in range(start[child + 1] - start[child]):
        if only < 0 or earlier == only:
            size = _list_columns(families, child, count, earlier)
            if size > len(fit.columns):
                return TOO_WIDE * size
            score += regress(fit, families.moments, families.parts, families.fraction, size, earlier)
            regimes, parts = len(fit.mass), families.parts.used[0]
            families.work[0] += 400 + size**3 // 2 + parts * (150 + 3 * size**2) + regimes * (15 + size**2 // 4)
    return score


@inner
def _list_columns(families: GaussianFamilies, child: int, count: int, earlier: int) -> int:
    start, term_start, terms = families.layout.start, families.layout.term_start, families.layout.terms
    members, columns = families.members, families.fit.columns
    size = append_span(columns, word(0), start[child], earlier)
    for i in range(count):
        size = append_span(columns, size, start[members[i]], start[members[i] + 1] - start[members[i]])
    for term in range(term_start[child], term_start[child + 1]):
        found = 0
        for i in range(count):
            found += (members[i] == terms[term, 0]) + (members[i] == terms[term, 1])
        if found == 2:
            size = append_span(columns, size, terms[term, 2], terms[term, 3] - terms[term, 2])
    return append_span(columns, size, start[child] + earlier, word(1))
