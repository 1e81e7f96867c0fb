"""Whether more of a parent means more of its child, or less, while the other parents stay the same."""

from collections import UserDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from cdmix.counting.subsample import Subsample
from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.runtime.arrays import Floats, Ints

_SCALES = (
    ("no", "yes"),
    ("n", "y"),
    ("false", "true"),
    ("off", "on"),
    ("absent", "present"),
    ("negative", "positive"),
    ("control", "treated"),
    ("none", "mild", "moderate", "severe"),
    ("zero", "none", "very low", "low", "normal", "average", "avg", "mid", "medium", "moderate", "high", "very high"),
)
_CASES_CONSULTED = 3000, 200_000  # The second only for the arcs that the first leaves in doubt.
_CLEAR = 2.5  # Standard errors.
_MOST_STATES = 20
_MOST_KEPT = 10**7  # Cells of data that a graph may keep alive for the sake of its signs.


def signed(graph: Graph, data: Dataset) -> Graph:
    """With a sign for each edge whose ends have an order, and whose effect goes one way throughout."""
    parents = graph.parents()
    for first, second, type in graph.edges:
        if type == "--":  # Either end may be the cause, and the sign is much the same whichever is.
            parents[second].append(first)
    if data.rows * len(data.variables) > _MOST_KEPT:
        return replace(graph, signs=_signs(data, parents))
    return replace(graph, signs=_Later(partial(_signs, data, parents)))


class _Later(UserDict[frozenset[str], str]):
    """Signs that are found when first read. On small data they take longer than a search, and often nobody asks."""

    def __init__(self, find: Callable[[], dict[frozenset[str], str]]) -> None:
        self._find = find

    @cached_property
    def data(self) -> dict[frozenset[str], str]:  # type: ignore[override]
        return self._find()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.data,)


def _signs(data: Dataset, parents: Mapping[str, Sequence[str]]) -> dict[frozenset[str], str]:
    ranks = {name: _ranks(states) for name, states in data.states.items()}
    ordered = {name for name in data.variables if name in data.values or ranks[name] is not None}
    doubtful = {child: ordered.intersection(own) for child, own in parents.items() if child in ordered}
    signs: dict[frozenset[str], str] = {}
    for most in _CASES_CONSULTED[: 1 + (data.cases > _CASES_CONSULTED[0])]:
        if not (data.cases and (doubtful := {child: own for child, own in doubtful.items() if own})):
            break
        slopes = _Slopes(data, Subsample.of(data, most), ranks)
        for child, own in doubtful.items():
            for parent, steps in slopes.of(child, parents[child]).items():
                rises, falls = (steps > _CLEAR).any(), (steps < -_CLEAR).any()
                if parent in own and (rises or falls or abs(steps.sum()) > _CLEAR):
                    own.remove(parent)
                    if not (rises and falls):
                        signs[frozenset((parent, child))] = "+" if rises or (not falls and steps.sum() > 0) else "-"
    return signs


def _ranks(states: Sequence[str]) -> Ints | None:
    """Each state's place from least to most, if they are numbers or the words of a scale."""
    words = [state.casefold().replace("_", " ") for state in states]
    try:
        places = [float(word) for word in words]
    except ValueError:
        places = next(([scale.index(word) for word in words] for scale in _SCALES if set(words) <= set(scale)), [])
    return np.argsort(np.argsort(places)) if 0 < len(places) <= _MOST_STATES else None


class _Steps(NamedTuple):
    """Columns that each rise along one stretch, and add up to the variable. They are centred in two ways."""

    overall: Floats
    within: Floats
    varies_only_between: bool


class _Slopes:
    def __init__(self, data: Dataset, sample: Subsample, ranks: Mapping[str, Ints | None]) -> None:
        self.data, self.sample, self.ranks = data, sample, ranks
        self._steps = cache(self._steps_of) if len(sample.rows) <= _CASES_CONSULTED[0] else self._steps_of

    def of(self, child: str, parents: Sequence[str]) -> dict[str, Floats]:
        """For each parent, the slope along each stretch of its range, in standard errors."""
        blocks, natural = [self._steps(name) for name in (*parents, child)], self.sample.natural(self.data, child)
        # Regimes may have shifted, so they are compared only for a parent that does not vary within them.
        between = any(own.varies_only_between for own in blocks[:-1])
        *causes, effect = (own.overall if between else own.within for own in blocks)
        columns = np.vstack([*causes, effect.sum(axis=0)])
        if not natural.all():
            columns = columns[:, natural]
            columns -= columns.sum(axis=1, keepdims=True) / max(natural.sum(), 1)
        products = columns @ columns.T
        lengths = np.sqrt(products.diagonal()) + 1e-100
        products /= np.outer(lengths, lengths)
        inverse = np.linalg.inv(products[:-1, :-1] + 1e-9 * np.eye(len(products) - 1))
        slopes = inverse @ products[-1, :-1]
        variance = max(1 - float(slopes @ products[-1, :-1]), 1e-9) / max(columns.shape[1] - len(columns), 1)
        steps = slopes / np.sqrt(variance * inverse.diagonal())
        return dict(zip(parents, np.split(steps, np.cumsum([*map(len, causes)])[:-1]), strict=True))

    def _steps_of(self, name: str) -> _Steps:
        if name in self.data.values:
            values = working_scale(self.data).column(self.data, name)[self.sample.rows]
            ends = np.sort(values)[[0, len(values) // 3, 2 * len(values) // 3, -1], None]
            columns = np.clip(values, ends[:-1], ends[1:])
        else:
            codes, ranks = self.data.column(name)[self.sample.rows], self.ranks[name]
            steps = np.arange(min(len(self.data.states[name]), _MOST_STATES) - 1)[:, None]
            columns = ((codes if ranks is None else ranks[codes]) > steps).astype(float)
        overall = columns - columns.mean(axis=1, keepdims=True)
        overall /= max(np.abs(overall).max(initial=0), 1e-300)
        within = overall if len(self.sample.start) == 2 else self.sample.centred(overall)
        return _Steps(overall, within, bool(np.vdot(within, within) < 0.01 * np.vdot(overall, overall)))
