"""The network that fills the gaps: learned from the filled cases, and widened round the variables of a question."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from cdmix.completion.filling import Filling
from cdmix.completion.first_guess import closest
from cdmix.completion.mechanisms import Layout, measured_together
from cdmix.data.dataset import Dataset
from cdmix.data.gaps import never_together
from cdmix.data.selection import ArcCosts
from cdmix.graphs.settings import Settings
from cdmix.graphs.traversal import parent_matrix, reachable
from cdmix.runtime.arrays import Floats, Mask
from cdmix.runtime.progress import no_progress
from cdmix.scores.design import designed, with_trials_apart
from cdmix.scores.local_score import LocalScore
from cdmix.search.greedy import TABU_LENGTH, greedy_search
from cdmix.search.models import local_score
from cdmix.search.space import Parents, Space

_MOST_SAMPLED = 8  # Variables, up to which the graph is drawn from its posterior.
_MOST_UNSCREENED = 100
_CANDIDATE_PARENTS = 20
_MOST_PARENTS = 30
_CELLS_CONSULTED = 2 * 10**7
_FEWEST_FOR_OWN_FAMILY = 30


class Structure:
    """Drawing the graph makes the chain a sampler of the posterior. Climbing to it is stochastic structural EM."""

    def __init__(self, filling: Filling, settings: Settings, strength: Floats, about: Collection[str] = ()) -> None:
        data, first = filling.data, filling.completed()
        apart = {(data.index[a], data.index[b]) for pair in never_together(data) for a, b in (pair, pair[::-1])}
        # An arc between a pair that no case has both of would only confirm itself.
        constraints = replace(
            settings.constraints,
            forbidden=settings.constraints.forbidden | apart.difference(settings.constraints.required),
        )
        self._settings = _for_a_quick_search(first, replace(settings, constraints=constraints))
        neighbours = None
        if len(data.variables) > _MOST_UNSCREENED:
            neighbours = [set(row) for row in closest(strength, _CANDIDATE_PARENTS).tolist()]
            for a, b in [(a, b) for a, row in enumerate(neighbours) for b in row]:
                neighbours[b].add(a)
        self._space = Space.of(self._settings.constraints, neighbours)
        self._filling, self._apart, self._about = filling, apart, [data.index[name] for name in about]
        self._regimes = with_trials_apart(first)
        self._echo = _echo(data)
        self.dag: Parents | None = None

    def next(self, seed: int, with_shifts: bool) -> list[Layout]:
        settings = replace(self._settings, seed=seed)
        is_small = len(self._echo) <= _MOST_SAMPLED
        costs = None if is_small else ArcCosts(self._filling.data.variables, self._echo * self._filled_by())
        score = local_score(self._filling.completed(costs), settings, self._space)
        self.dag = dag = _drawn(score, settings) if is_small else self._climbed(score, settings)
        return self.layouts(self._widened(dag), score.shifts(dag) if with_shifts else [])

    def log_score(self) -> float:
        """Of the last graph, on the present filling."""
        assert self.dag is not None
        return sum(local_score(self._filling.completed(), self._settings, self._space).families(self.dag))

    def layouts(self, dag: Parents, shifts: Sequence[tuple[int, int]]) -> list[Layout]:
        filling, regime = self._filling, self._regimes.regime.astype(np.int64)
        own = [dict.fromkeys(np.flatnonzero(row).tolist(), True) for row in self._regimes.set_in]
        for child, place in shifts:
            rows = np.flatnonzero(regime == place)
            has_gaps = child in filling.gaps and filling.gaps[child][rows].any()
            # A shift that shows only against filled values would confirm itself.
            if measured_together(filling, rows, [child] if has_gaps else [child, *dag[child]]):
                own[child].setdefault(place, False)
        for child in (child for child in self._about if child in filling.gaps and len(self._regimes.regimes) > 1):
            lost, seen = (np.bincount(regime, filling.weights * (filling.gaps[child] == gap)) for gap in (True, False))
            for place in np.flatnonzero((lost > 0) & (seen >= _FEWEST_FOR_OWN_FAMILY * (1 + len(dag[child])))).tolist():
                if place != seen.argmax():
                    own[child].setdefault(place, False)
        return [Layout.of(filling, child, parents, regime, own[child]) for child, parents in enumerate(dag)]

    def _filled_by(self) -> Mask:
        """The pairs that the last graph joined. The first guess may have drawn on any."""
        arcs = np.ones(self._echo.shape, dtype=bool) if self.dag is None else parent_matrix(self.dag)
        return arcs | arcs.T

    def _climbed(self, score: LocalScore, settings: Settings) -> Parents:
        """The better of two climbs: from the score's own start, and from the last graph."""
        found = [greedy_search(score, self._space, settings, TABU_LENGTH)]
        if self.dag is not None:
            score.start = self.dag
            found.append(greedy_search(score, self._space, settings, TABU_LENGTH))
        return max(found, key=lambda each: each.log_score).parents

    def _widened(self, dag: Parents) -> Parents:
        """With the arcs that an estimate may rest on, however weak. Leaving one out would pull the estimate to 0."""
        about, intents = self._about, self._settings.constraints.intents
        arcs = [(a, b) for a in about for b in about]
        arcs += [(parent, b) for a in about for parent in dag[a] for b in about]
        # A child says as much about a gap as a parent does, and what it says may differ with the question's variables.
        blank = set(about).intersection(self._filling.gaps)
        arcs += [(a, child) for child, parents in enumerate(dag) if blank.intersection(parents) for a in about]
        # Those who comply may differ in hidden ways, so the assignment bears on the treatment's effects too.
        arcs += [(m, b) for m, x in intents.items() for b, parents in enumerate(dag) if x in parents or b in about]
        dag = [list(parents) for parents in dag]
        for a, b in arcs:
            is_free = a not in dag[b] and (a, b) not in self._apart and b not in intents and len(dag[b]) < _MOST_PARENTS
            if is_free and b not in reachable([a], dag.__getitem__):
                dag[b].append(a)
        return dag


def _echo(data: Dataset) -> Floats:
    """By pair, what a chance arc may gain from the values that it filled itself. It must pay that to stay."""
    step = max(1, data.rows * len(data.variables) // _CELLS_CONSULTED)
    measured = np.array([data.measured(name)[::step] for name in data.variables], dtype=np.float32)
    cases = data.row_cases[::step].astype(np.float32)
    both = np.maximum((measured * cases) @ measured.T, 1).round()
    charge = np.outer(data.freedom, data.freedom) + math.log(len(data.variables))
    return np.asarray((float(cases.sum()) / both - 1) * charge)


def _drawn(score: LocalScore, settings: Settings) -> Parents:
    from cdmix.posteriors.exact.average import exact_average

    return exact_average(score, replace(settings, threads=1), 1)[1].parent_lists(0)


def best_dag(data: Dataset, settings: Settings) -> Parents:
    """A good graph for complete cases, found quickly."""
    settings = _for_a_quick_search(data, settings)
    return greedy_search(local_score(data, settings), Space.of(settings.constraints), settings, TABU_LENGTH).parents


def _for_a_quick_search(data: Dataset, settings: Settings) -> Settings:
    constraints = designed(settings.constraints, data, "default")
    return replace(settings, constraints=constraints, model="default", restarts=0, progress=no_progress)
