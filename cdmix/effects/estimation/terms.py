"""The terms of a regression on covariates: each one's own, and the curves and interactions that the data call for."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cdmix.effects.estimation.sample import Sample
from cdmix.regression.least_squares import least_squares
from cdmix.regression.terms import hinges
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.errors import InputError

Term = Callable[[Floats], Floats]  # From the main terms to one more.

MOST_TERMS = 1000
_MOST_CROSSED = 20  # Main terms whose products are tried.
_MOST_CURVED = 30
_MOST_BENT_PAIRS = 5
_MOST_ADDED = 40
_ROWS_CONSULTED = 20_000
_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)


class Main(NamedTuple):
    """A standardised covariate, or the indicator of one of its states. A stratum's has no name."""

    name: str | None
    state: int | None
    centre: float
    scale: float

    def at(self, values: Mapping[str, NDArray[Any]], count: int) -> Floats:
        """For new cases, which are taken to be from the average stratum."""
        if self.name is None:
            return np.zeros(count)
        column = values[self.name]
        return np.asarray(((column if self.state is None else column == self.state) - self.centre) / self.scale)


def main_terms(sample: Sample, names: Sequence[str], strata: bool = True) -> tuple[Floats, list[Main]]:
    """An intercept, each continuous covariate, and an indicator for each state and stratum but the commonest."""
    columns: dict[str | None, NDArray[Any]] = {name: sample.column(name) for name in names}
    columns |= {None: sample.stratum} if strata else {}
    wanted = [
        (name, state)
        for name, column in columns.items()
        for state in ([None] if name in sample.data.values else _rarer_states(column, sample.mass).tolist())
    ]
    if len(wanted) > MOST_TERMS:
        raise InputError(
            f"the covariates and batches need {len(wanted):,} terms, and the limit is {MOST_TERMS:,}. "
            "Leave some out with `ignore=`, or mark columns of numbers with `continuous=`."
        )
    terms, mains = np.ones((1 + len(wanted), len(sample.rows))), list[Main]()
    for name, state in wanted:
        term = terms[1 + len(mains)]
        term[:] = columns[name] if state is None else columns[name] == state
        if moments := _standardise(term, sample):
            mains.append(Main(name, state, *moments))
    return terms[: 1 + len(mains)], mains


def _rarer_states(codes: NDArray[Any], mass: Floats) -> Ints:
    totals = np.bincount(codes, mass)
    return np.flatnonzero((totals > 0) & (np.arange(len(totals)) != totals.argmax()))


def _standardise(values: Floats, sample: Sample) -> tuple[float, float] | None:
    """In place. Returns the mean and standard deviation that they had, or None if they do not vary."""
    if values.min() == values.max():
        return None
    values -= (centre := float(sample.mean(values)))
    values /= (scale := float(np.sqrt(sample.mean(values**2))))
    return centre, scale


def covariate_terms(sample: Sample, names: Sequence[str], x: Floats, y: Floats, strata: bool = True) -> Floats:
    mains, _ = main_terms(sample, names, strata)
    added = [term(mains) for term in further_terms(sample, mains, x, y)]
    return np.vstack([mains, *(term for term in added if _standardise(term, sample))]) if added else mains


def further_terms(sample: Sample, mains: Floats, x: Floats | None, y: Floats) -> list[Term]:
    """Those that predict X or Y: the double selection of Belloni and others (2014)."""
    rows = consulted(sample)
    some, mass, targets = mains[:, rows], sample.where(rows).mass, [one[rows] for one in (x, y) if one is not None]

    def chosen(candidates: list[Term]) -> list[int]:
        if not candidates:
            return []
        values = np.array([term(some) for term in candidates])
        each = (selected(np.vstack([some, *targets[:i]]), values, target, mass) for i, target in enumerate(targets))
        return sorted(set[int]().union(*each))

    if len(mains) == 1:
        return []
    ranked = _ranked(some, mass, targets)
    crossed = [*combinations(ranked[:_MOST_CROSSED], 2), *combinations(ranked[:6], 3)]
    bent = [term for place in ranked[:_MOST_CURVED] for term in curves(some[place], place)]
    candidates: list[Term] = [*(partial(_product, places) for places in crossed), *bent]
    places = chosen(candidates)
    # An interaction that is there need not be straight.
    pairs = [crossed[place] for place in places if place < len(crossed) and len(crossed[place]) == 2][:_MOST_BENT_PAIRS]
    ways = (way for pair in pairs for way in (pair, pair[::-1]))
    if bent_pairs := [partial(_times, term, other) for one, other in ways for term in curves(some[one], one)]:
        candidates += bent_pairs
        places = chosen(candidates)
    return [candidates[place] for place in places]


def consulted(sample: Sample) -> Ints:
    """The rows from which terms are chosen. They are the same on every run."""
    count = len(sample.rows)
    if count <= _ROWS_CONSULTED:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, _ROWS_CONSULTED, replace=False))


def curves(values: Floats, place: int) -> list[Term]:
    """Powers and hinges of the main term at this place, which has these values. None if it has only two."""
    if ((values == values.min()) | (values == values.max())).all():
        return []
    broken = [partial(_hinge, place, knot) for knot in np.unique(np.quantile(values, _KNOTS))]
    return [partial(_product, (place,) * 2), partial(_product, (place,) * 3), *broken]


def _ranked(mains: Floats, mass: Floats, targets: Sequence[Floats]) -> list[int]:
    """The main terms, those most closely linked to a target first."""
    links = [np.abs(mains[1:] @ (mass * (one - one @ mass / mass.sum()))) / (one.std() or 1) for one in targets]
    return list((1 + np.argsort(-np.max(links, axis=0).round(6), kind="stable")).tolist())


def _times(term: Term, place: int, mains: Floats) -> Floats:
    return np.asarray(term(mains) * mains[place])


def _product(places: Sequence[int], mains: Floats) -> Floats:
    return np.asarray(mains[list(places)].prod(axis=0))


def _hinge(place: int, knot: float, mains: Floats) -> Floats:
    return hinges(mains[place], knot)


def selected(base: Floats, candidates: Floats, target: Floats, mass: Floats) -> list[int]:
    """Forward selection among the candidates, beside the base, by a score test that allows for unequal variances."""
    root, chosen = np.sqrt(mass), list[int]()
    base, left = base * root, np.vstack([candidates, target]) * root
    sizes = np.einsum("ij,ij->i", left, left)
    scale = np.sqrt(np.einsum("ij,ij->i", base, base)).clip(1e-300)[:, None]
    base = base / scale
    left -= least_squares(base, left, None, 1e-10)[0] @ base
    needed = 2 * np.log(len(candidates)) + 5
    while len(chosen) < min(_MOST_ADDED, mass.sum() / 10 - len(base)):
        terms, residual = left[:-1], left[-1]
        squares = terms**2
        lengths, noise = squares.sum(axis=1), residual @ residual
        variances = np.maximum(squares @ (residual**2 / mass), lengths * noise / mass.sum())
        gains = (terms @ residual) ** 2 * (lengths > 1e-9 * sizes[:-1])
        passed = gains > needed * variances
        if not passed.any() or noise <= 1e-14 * sizes[-1]:
            break
        best = int(np.argmax(passed * gains / lengths.clip(1e-300)))
        left -= np.outer(left @ terms[best] / lengths[best], terms[best])
        chosen.append(best)
    return chosen
