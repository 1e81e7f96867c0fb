"""Finding the curves and interactions without which a graph's adjacencies would be wrong.

A term is one variable's spline, or the product of two variables. It is admitted to a child's families only if it shows
a cause that a line missed, or explains an arc away. To admit every term that fits would be harmful: where noise is not
normal, a straight relation fits a curve when read backwards.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cdmix.counting.features import features
from cdmix.counting.subsample import Subsample, unit_rows
from cdmix.data.dataset import Dataset
from cdmix.graphs.traversal import children_of, reachable
from cdmix.regression.least_squares import least_squares, whitening
from cdmix.regression.terms import bends
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.scores.gaussian.algebra import RIDGE

Term = tuple[int, int]  # Two variables in order, which are the same for a spline.

_CELLS_CONSULTED = 10**7
_FEWEST_CASES = 50
_MOST_TERMS = 6  # Tried for one child at a time.
_MOST_NEIGHBOURS = 8  # Of a child, whose products are tried.
_WIDEST_PRODUCT = 9


class CurveFinding(NamedTuple):
    child: int
    terms: list[Term]
    false_parent: int | None = None  # The one that the terms explain away, and the gain that it loses.
    false_gain: float = 0.0


def term_columns(data: Dataset, term: Term, first: Floats, second: Floats) -> Floats:
    """From the features of its two variables."""
    first, second = (unit_rows(own - own.mean(axis=1, keepdims=True)) for own in (first, second))
    if term[0] == term[1]:
        return bends(first[0], min(12, round(data.cases**0.25)))
    return (first[:, None] * second).reshape(-1, first.shape[1])


class CurveSearch:
    """On a subsample, within regimes. It passes over the `counted` variables, whose noise would look like curves."""

    def __init__(self, data: Dataset, counted: Mask) -> None:
        self.counted = counted
        self.data, self.sample = data, Subsample.of(data, max(10_000, _CELLS_CONSULTED // max(len(data.index), 100)))
        self.given = [features(data, name)[:, self.sample.rows] for name in data.variables]
        self.straight = [unit_rows(self.sample.centred(own)) for own in self.given]
        self.cases = len(self.sample.rows)

    def findings(
        self, dag: Sequence[Sequence[int]], candidates: Sequence[Ints], admitted: Mapping[int, set[Term]]
    ) -> Iterator[CurveFinding]:
        if self.cases < _FEWEST_CASES:
            return
        children = children_of(dag)
        active = [sorted(t for t in admitted.get(child, ()) if set(t) <= set(own)) for child, own in enumerate(dag)]
        residuals = [self._residuals(child, [*parents, *active[child]]) for child, parents in enumerate(dag)]
        # A false parent takes up most of the curve that it stands for, so in a triangle the whole child is tried too.
        around = [{*parents, *own} for parents, own in zip(dag, children, strict=True)]
        shared = {i: thirds for i, own in enumerate(dag) if (thirds := [z for z in around[i] if around[z] & {*own}])}
        splines = self._spline_evidence([*residuals, *(self._residuals(child, []) for child in shared)])
        for (child, thirds), whole in zip(shared.items(), splines.T[len(dag) :], strict=True):
            splines[thirds, child] = np.maximum(splines[thirds, child], whole[thirds])
        for child, parents in enumerate(dag):
            if self.counted[child]:
                continue
            near = [other for other in (*parents, *children[child]) if not self.counted[other]]
            evidence = self._product_evidence(residuals[child], near[:_MOST_NEIGHBOURS], parents)
            if len(curved := np.flatnonzero(splines[:, child] > 0).tolist()):
                # Beyond its neighbours, a child's residual need be independent only of those that it does not cause.
                usable = (
                    set(candidates[child].tolist()).difference(reachable([child], children.__getitem__)).union(near)
                )
                evidence |= {(other, other): splines[other, child] for other in curved if other in usable}
            ranked = sorted(evidence.keys() - active[child], key=lambda term: (-round(evidence[term], 3), term))
            if ranked:
                yield from self._judged(child, parents, set(near), active[child], ranked[:_MOST_TERMS])

    def _columns(self, member: int | Term) -> Floats:
        if isinstance(member, tuple):
            return unit_rows(self.sample.centred(term_columns(self.data, member, *(self.given[i] for i in member))))
        return self.straight[member]

    def _natural(self, child: int) -> slice | Ints:
        natural = self.sample.natural(self.data, self.data.variables[child])
        return slice(None) if natural.all() else np.flatnonzero(natural)

    def _residuals(self, child: int, members: Sequence[int | Term]) -> Floats:
        rows, residuals = self._natural(child), np.zeros_like(self.straight[child])
        residuals[:, rows] = self.straight[child][:, rows]
        if members:
            residuals[:, rows] = _without(residuals[:, rows], np.vstack(list(map(self._columns, members)))[:, rows])
        return unit_rows(residuals)

    def _price(self, columns: float) -> float:
        return columns / 2 * math.log(self.cases) + math.log(len(self.given))

    def _spline_evidence(self, residuals: list[Floats]) -> Floats:
        """By [variable, residual]: what the spline would gain, less its price. It allows for uneven variance."""
        stacked, starts = np.vstack(residuals, dtype=np.float32), np.cumsum([0, *map(len, residuals[:-1])])
        evidence, squares = np.zeros((len(self.given), len(residuals))), stacked * stacked
        continuous = [i for name in self.data.continuous if not self.counted[i := self.data.index[name]]]
        for first in range(0, len(continuous), 64):
            bases = {
                i: _orthonormal(_without(self._columns((i, i)), self.straight[i])) for i in continuous[first:][:64]
            }
            if bases := {i: basis for i, basis in bases.items() if len(basis)}:
                block, sizes = np.vstack(list(bases.values()), dtype=np.float32), np.array([*map(len, bases.values())])
                fitted = np.add.reduceat((block @ stacked.T) ** 2, sizes.cumsum() - sizes)
                chance = np.add.reduceat(block * block, sizes.cumsum() - sizes) @ squares.T / sizes[:, None]
                gains = np.maximum.reduceat(fitted / np.maximum(chance, 1 / self.cases) / 2, starts, axis=1)
                evidence[list(bases)] = gains - np.array([*map(self._price, sizes)])[:, None]
        np.fill_diagonal(evidence, 0)
        return evidence

    def _product_evidence(self, residuals: Floats, near: list[int], parents: Sequence[int]) -> dict[Term, float]:
        """For the products of neighbours that would pay their price."""
        if len(near) < 2 or not parents:
            return {}
        columns, starts = (
            np.vstack([self.straight[i] for i in near]),
            np.cumsum([0, *(len(self.given[i]) for i in near)]),
        )
        gains = np.zeros((len(columns), len(columns)))
        for residual in residuals:
            weighted = columns * residual
            gains += (weighted @ columns.T) ** 2 / np.maximum((weighted**2) @ (columns**2).T, 1e-300) / 2
        np.fill_diagonal(gains, 0)
        if gains.max() < self._price(1):
            return {}
        found: dict[tuple[int, int], float] = {}
        for a, b in combinations(range(len(near)), 2):
            block = gains[starts[a] : starts[a + 1], starts[b] : starts[b + 1]]
            if block.size <= _WIDEST_PRODUCT and (gain := block.sum() - self._price(block.size)) > 0:
                found[min(near[a], near[b]), max(near[a], near[b])] = gain
        return found

    def _judged(
        self, child: int, parents: Sequence[int], near: set[int], active: list[Term], terms: list[Term]
    ) -> Iterator[CurveFinding]:
        members: list[int | Term] = [child, *sorted({*parents}.union(*terms)), *active, *terms]
        fits = _Fits({member: self._columns(member)[:, self._natural(child)] for member in members}, child)

        def helpful(given: list[int | Term], options: list[Term]) -> Iterator[Term]:
            """Terms that pay their price, the best first. Each adds itself and its variables to `given`."""
            while options := [term for term in options if term not in given]:
                gains = [fits.gain([t], [*given, *t]) - self._price(len(fits.columns[t])) for t in options]
                if max(gains) <= 0:
                    return
                best = options[int(np.argmax(np.round(gains, 6)))]
                given += [best, *best]
                yield best

        current: list[int | Term] = [*parents, *active]
        given = current.copy()
        list(helpful(given, [term for term in terms if set(term) <= set(parents)]))
        if missed := next(helpful(given, [term for term in terms if not near.issuperset(term)]), None):
            yield CurveFinding(child, [missed])
        for parent in parents:
            own: list[int | Term] = [parent, *(term for term in active if parent in term)]
            given, used = [member for member in current if member not in own], []
            price = self._price(len(fits.places(own)) * len(self.given[child]))
            for term in helpful(given, [term for term in terms if parent not in term]):
                used.append(term)
                after, before = fits.gain(own, given), fits.gain(own, [one for one in given if one not in used])
                if after < max(price, before / 4) and after < before - price / 2:
                    yield CurveFinding(child, used, parent, (before - after) * self.data.cases / self.cases)
                    break


class _Fits:
    """Regressions of one child on sets of members."""

    def __init__(self, columns: dict[int | Term, Floats], child: int) -> None:
        stacked, ends = np.vstack(list(columns.values())), np.cumsum([*map(len, columns.values())]).tolist()
        self.columns = {
            member: range(end - len(own), end) for (member, own), end in zip(columns.items(), ends, strict=True)
        }
        self._products, self._cases, self._child = (
            stacked @ stacked.T + RIDGE * np.eye(ends[-1]),
            stacked.shape[1],
            child,
        )

    def places(self, members: Sequence[int | Term]) -> list[int]:
        return [place for member in dict.fromkeys(members) for place in self.columns[member]]

    def gain(self, added: Sequence[int | Term], given: Sequence[int | Term]) -> float:
        """In the log likelihood."""
        return float(self._cases * (self._log_spread(given) - self._log_spread([*given, *added])))

    def _log_spread(self, given: Sequence[int | Term]) -> float:
        places = self.places([*given, self._child])
        factor = np.linalg.cholesky(self._products[np.ix_(places, places)])
        return float(np.log(factor.diagonal()[-len(self.columns[self._child]) :]).sum())


def _without(targets: Floats, columns: Floats) -> Floats:
    return np.asarray(targets - least_squares(columns, targets, None, RIDGE)[0] @ columns)


def _orthonormal(columns: Floats) -> Floats:
    return np.asarray(whitening(columns @ columns.T, 1e-9) @ columns)
