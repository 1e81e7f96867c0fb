"""Families of single columns in one population, where all of a child's candidates can be scored in one pass.

A set of columns has a term, from its determinant. A family's score is its own term less that of its parents.
"""

from typing import NamedTuple, Self

import numpy as np

from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import inner, summing, word
from cdmix.runtime.lists import sort_toggled
from cdmix.scores.gaussian.algebra import factorise, log_determinant, quick_log
from cdmix.scores.gaussian.fraction import Fraction, rounded
from cdmix.scores.local_score import MOST_PARENTS

_ROUNDING = 2e-15  # Generously, the error in a log determinant for each unit of the trace of the inverse.


class Plain(NamedTuple):
    covariances: Floats  # By [matrix, variable, variable], with the ridge.
    matrix_of: Ints  # By child.
    cases: Floats  # By matrix.
    fraction: Fraction
    members: Ints  # The parents, and then the child.
    factor: Floats
    inverse: Floats  # Of the factor.
    solved: Floats  # By [member, candidate]: the inverse times the candidate's covariances.
    terms: Floats  # By candidate, on the grid: the parents' term, the family's, and how near either is to its edge.
    ordered: Ints
    spare: Floats
    work: Ints

    @classmethod
    def of(cls, covariances: Floats, matrix_of: Ints, cases: Floats, fraction: Fraction) -> Self:
        size = min(MOST_PARENTS, len(matrix_of)) + 3
        (members, ordered), (factor, inverse, spare) = np.zeros((2, size), np.int64), np.zeros((3, size, size))
        by_candidate = np.empty((size, len(matrix_of))), np.empty((3, len(matrix_of)))
        space = members, factor, inverse, *by_candidate, ordered, spare, np.zeros(1, np.int64)
        return cls(covariances, matrix_of, cases, fraction, *space)

    def toggles(self, child: int, parents: Ints, candidates: Ints, out: Floats) -> float:
        return _toggles(self, child, parents, candidates, out)


@inner
def _toggles(plain: Plain, child: int, parents: Ints, candidates: Ints, out: Floats) -> float:
    count, members, factor, inverse = len(parents), plain.members, plain.factor, plain.inverse
    covariance, price, scale = plain.covariances[plain.matrix_of[child]], plain.fraction.price, plain.fraction.scale
    weight = -0.5 * plain.fraction.share * plain.cases[plain.matrix_of[child]] * scale
    for i in range(count + 1):
        members[i] = parents[i] if i < count else child
        for j in range(i + 1):
            factor[i, j] = covariance[members[i], members[j]]
    factorise(factor, count + 1)
    trace = _invert(factor, inverse, count + 1)
    without, within = weight * log_determinant(factor, count), weight * log_determinant(factor, count + 1)
    error = -weight * _ROUNDING * (count + 2)
    score = _difference(plain, weight, count, without, within, error * trace, word(-1)) - price[count]

    _additions(plain, covariance, count, candidates, weight, without, within, error, trace)
    for i in range(len(candidates)):
        out[i] = (plain.terms[1, i] - plain.terms[0, i]) / scale - price[count + 1] - score
    for i in range(len(candidates)):
        if plain.terms[2, i] <= 0:  # Always so for a parent, which its own column explains entirely.
            place = 0
            while place < count and members[place] != candidates[i]:
                place += 1
            if place == count:
                out[i] = _afresh(plain, weight, count, word(candidates[i])) - price[count + 1] - score
                continue
            precision = 0.0
            for row in range(place, count):
                precision += inverse[row, place] ** 2
            fewer = without + weight * np.log(precision)
            smaller = within + weight * np.log(precision + inverse[count, place] ** 2)
            changed = _difference(plain, weight, count, fewer, smaller, error * trace, word(candidates[i]))
            out[i] = changed - price[count - 1] - score
    plain.work[0] += 300 + count * (100 + count * count) + len(candidates) * (8 + count + count * count // 12)
    return float(score)


@summing
def _additions(
    plain: Plain,
    covariance: Floats,
    count: int,
    candidates: Ints,
    weight: float,
    without: float,
    within: float,
    error: float,
    trace: float,
) -> None:
    """Fill `terms`. A column multiplies a determinant by its variance given the others."""
    size, solved = len(candidates), plain.solved
    given_parents, given_family, margin = plain.terms[0], plain.terms[1], plain.terms[2]
    for i in range(size):
        given_family[i] = covariance[np.uint64(candidates[i]), np.uint64(candidates[i])]
    for member in range(count + 1):
        row, own = solved[member], covariance[plain.members[member]]
        for i in range(size):
            row[i] = own[np.uint64(candidates[i])]
        for earlier in range(member):
            share, other = plain.factor[member, earlier], solved[earlier]
            for i in range(size):
                row[i] -= share * other[i]
        share = plain.inverse[member, member]
        for i in range(size):
            row[i] *= share
            given_parents[i] = given_family[i]
            given_family[i] -= row[i] * row[i]
    for i in range(size):
        left = max(given_family[i], 1e-300)
        first = without + weight * quick_log(max(given_parents[i], 1e-300))
        second = within + weight * quick_log(left)
        given_parents[i], given_family[i] = np.rint(first), np.rint(second)
        off = max(abs(first - given_parents[i]), abs(second - given_family[i]))
        margin[i] = (0.5 - off - error * trace) * left - max(error, 1e-13)


@inner
def _difference(
    plain: Plain, weight: float, count: int, without: float, within: float, error: float, toggled: int
) -> float:
    """The difference of two terms on the grid. One that is too near an edge of it could round either way."""
    if max(abs(without - np.rint(without)), abs(within - np.rint(within))) + error >= 0.5:
        return _afresh(plain, weight, count, toggled)
    return float((np.rint(within) - np.rint(without)) / plain.fraction.scale)


@inner
def _afresh(plain: Plain, weight: float, count: int, toggled: int) -> float:
    """The same difference, from the members in order of their numbers, so that it depends on the sets alone."""
    covariance, ordered, total = plain.covariances[plain.matrix_of[plain.members[count]]], plain.ordered, 0.0
    for with_child in range(2):
        size = sort_toggled(ordered, plain.members[: count + with_child], toggled)
        for i in range(size):
            for j in range(i + 1):
                plain.spare[i, j] = covariance[ordered[i], ordered[j]]
        factorise(plain.spare, size)
        term = weight * log_determinant(plain.spare, size) / plain.fraction.scale
        total = rounded(plain.fraction, term) - total
    plain.work[0] += 100 + count**3 // 3
    return total


@inner
def _invert(factor: Floats, inverse: Floats, size: int) -> float:
    """Invert a Cholesky factor. Returns the trace of the inverse of its matrix."""
    trace = 0.0
    for i in range(size):
        reciprocal = 1 / factor[i, i]
        for j in range(i + 1):
            rest = 1.0 if j == i else 0.0
            for k in range(j, i):
                rest -= factor[i, k] * inverse[k, j]
            inverse[i, j] = rest * reciprocal
            trace += inverse[i, j] ** 2
    return trace
