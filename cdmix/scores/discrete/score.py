"""The default model's score, and how it is widened to suit the data."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cdmix.counting.cells import regime_masks
from cdmix.data.dataset import Dataset
from cdmix.data.intents import imperfect_intent
from cdmix.data.trials import with_arms_joined
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.progress import Progress, equal_stage
from cdmix.scores.design import in_each_arm, natural_regimes, with_trials_apart
from cdmix.scores.directions import Arcs, close_calls, tried_arcs
from cdmix.scores.discrete.additive import MOST_ADDITIVE, AdditiveWorkspace
from cdmix.scores.discrete.additive_parents import AdditiveParents
from cdmix.scores.discrete.assignment import Assignment
from cdmix.scores.discrete.differences import shifts_given
from cdmix.scores.discrete.families import BASE, SOURCES, DiscreteFamilies, part_score
from cdmix.scores.discrete.intercepts import Intercepts, batch_intercepts, shift_intercepts
from cdmix.scores.discrete.manipulations import Manipulation, varied_manipulations
from cdmix.scores.discrete.suspects import Suspects
from cdmix.scores.formula import Formula
from cdmix.scores.local_score import Likelihood, Scorer, grid_scale, subsets_by_toggles
from cdmix.scores.structure_prior import StructurePrior
from cdmix.scores.tables import Tables, TableScore

_MOST_SUMS = 2**27  # Held at once by the walk over subsets.
_TRUSTED = (
    "The experiments have no controls of their own, so their many differences were taken for effects, which can add "
    "false arcs. If they were separate batches, give `batch=`."
)


class _Entry(NamedTuple):
    """A base or a part, as `families` describes them."""

    child: int
    own: Mask  # By regime.
    joined: Mask
    log_weights: tuple[float, float] = (0.0, 0.0)


class DiscreteScore(TableScore):
    """It starts with no possible shifts and no additive families. `widen` adds those that a graph gives reason for."""

    least_search_work = 10**8  # Additive families make more local optima.

    def __init__(self, data: Dataset, formula: Formula, prior: StructurePrior, treatments: frozenset[int]) -> None:
        self._apart = with_trials_apart(data)
        super().__init__(with_arms_joined(self._apart), formula, prior)
        self._plain_prior, self.natural = prior, natural_regimes(self.data)
        imperfect = [intent for intent, meant in data.intents.items() if imperfect_intent(data, meant)]
        self._assignments = [Assignment(data, intent, formula) for intent in imperfect]
        self.manipulations = varied_manipulations(self.data, formula)
        self.suspects = Suspects(self.data, self.natural, self.manipulations, treatments)
        self.additive = AdditiveParents(self.variables, treatments)
        meant = [data.index[name] for name in data.intents.values() if name in data.index]
        self.treated = np.isin(np.arange(self.variables), [*treatments, *meant])
        self._weigh_assignments([[] for _ in data.variables])
        self._workspace = (
            Tables.of(self.index, formula, self.cases),
            AdditiveWorkspace.of(),
        )  # Its tables take time to fill.
        self._lay_out()

    def likelihood(self) -> Likelihood:
        return self._families(Tables.of(self.index, self.formula, self.cases), AdditiveWorkspace.of())

    def scorers(self, threads: int) -> list[Scorer]:
        self._workspace[0].work[:] = 0
        return [self.scorer(self._families(*self._workspace)), *super().scorers(threads - 1)]

    def widen(self, dag: Sequence[Sequence[int]], candidates: Sequence[Ints]) -> bool:
        self._weigh_assignments(dag)
        sizes = list(map(len, self.additive.members))
        marked, chances = self.suspects.marked.copy(), self.suspects.chances()
        if shifted := self.suspects.survey(dag):
            self._lay_out()
        self.notes = [_TRUSTED] * bool(self.suspects.trusted.any())
        (start, masks, *_), tables = self._layout, self._workspace[0]._replace(data=self._index)
        news = self.additive.survey(tables, masks[0, start[:-1, BASE]], dag, candidates) or shifted
        if self.at_start:
            now = self.suspects.marked
            stale = ((now != marked) | now & (self.suspects.chances() != chances)).any(axis=1) | bool(self._assignments)
            grown = np.array(list(map(len, self.additive.members))) > sizes
            self.at_start.scores[
                stale | grown & (np.array(list(map(bool, dag))) | (np.diff(start[:, SOURCES]) > 1))
            ] = np.nan
        return news

    def shifts(self, dag: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
        doubted = self.suspects.marked.any(axis=1, keepdims=True) | self.suspects.trusted.any()
        return in_each_arm(shifts_given(self.data, self.natural & doubted, dag), self._apart, self.data)

    def unsettled(self, dag: Sequence[Sequence[int]]) -> Arcs:
        tried = tried_arcs(self.data, dag)
        soft = {each.target for each in self.manipulations if self._bases[each.target].any()}
        close = close_calls(self.scorers(1)[0], dag, [arc for arc in tried if soft.intersection(arc)])
        doubtful = {*close, *self._hidden_by_shifts(dag, tried)}
        return [arc for arc in tried if arc in doubtful]

    def _hidden_by_shifts(self, dag: Sequence[Sequence[int]], arcs: Arcs) -> Arcs:
        """An experiment that sets a single value says nothing of its effect on a variable that it also shifts."""
        if not self.suspects.marked.any():
            return []
        shifted, set_in, varied = np.zeros_like(self.natural), self.data.set_in, np.zeros_like(self.natural)
        for place in shifts_given(self.data, self.natural & self.suspects.marked.any(axis=1, keepdims=True), dag):
            shifted[place] = not self.suspects.trusted[place[1]]
        for each in self.manipulations:
            varied[each.target, each.regime] = True

        def shown(target: int, other: int) -> bool:
            return bool((set_in[target] & self.natural[other] & (varied[target] | ~shifted[other])).any())

        return [(a, b) for a, b in arcs if not (shown(a, b) or shown(b, a))]

    def all_likelihoods(self, most_parents: int, threads: int, progress: Progress) -> Floats:
        from cdmix.scores.subset_walk import family_scores, joint_scores

        scores, step = np.zeros((self.variables, 2 ** (self.variables - 1))), max(8, _MOST_SUMS >> self.variables)
        starts, bases = range(0, len(self._entries), step), self._bases
        for number, start in enumerate(starts):
            entries = self._entries[start : start + step]
            needed = [regimes for entry in entries for regimes in (entry.own, entry.joined, bases[entry.child])]
            used, place = np.unique(needed, axis=0, return_inverse=True)
            report = equal_stage(progress, number, len(starts))
            joint = joint_scores(self.data, self.formula, used, most_parents + 1, threads, report)
            for entry, (own, joined, base) in zip(entries, place.reshape(-1, 3), strict=True):
                alone = family_scores(joint[own], entry.child)
                shared = family_scores(joint[joined] - joint[base], entry.child) if joined != base else 0.0
                scores[entry.child] += alone if own == base else part_score(*entry.log_weights, shared, alone)
        scorer = self.scorer_without_prior()
        for child, members in enumerate(np.array(sorted(members), np.int64) for members in self.additive.members):
            places = 1 << members - (members > child)
            for masks, values in subsets_by_toggles(scorer, child, members, most_parents):
                scores[child, (masks[:, None] >> np.arange(len(members)) & 1) @ places] = values
        return scores

    def _families(self, tables: Tables, regression: AdditiveWorkspace) -> DiscreteFamilies:
        scratch = np.empty(MOST_ADDITIVE + 1, np.int64), np.empty((5, self.variables + 1))
        tables = tables._replace(data=self._index)
        return DiscreteFamilies(
            tables, regression, *self._layout, self.additive.padded(), self.treated, *scratch, tables.work
        )

    def _weigh_assignments(self, dag: Sequence[Sequence[int]]) -> None:
        prior = self._plain_prior
        for assignment in self._assignments:
            prior = assignment.weigh(prior, dag)
        self.prior = prior.rounded(grid_scale(self.cases))

    def _batch_intercepts(self, child: int) -> Intercepts | None:
        """A possible shift counts as one more batch."""
        intercepts = partial(batch_intercepts, self.data, self.formula, child, self.natural[child])
        batches, marked = self.data.regime_batches, self.suspects.marked[child]
        found = intercepts(batches)
        return found and (intercepts(np.where(marked, len(marked) + np.arange(len(marked)), batches)) or found)

    def _lay_out(self) -> None:
        only, chances = np.eye(len(self.data.regimes), dtype=bool), self.suspects.chances()
        by_batch = [self._batch_intercepts(child) for child in range(self.variables)]
        parts = self.suspects.marked & np.array([found is None for found in by_batch])[:, None]
        self._bases = bases = self.natural & ~parts
        shifts: list[list[_Entry]] = [[] for _ in bases]
        soft: list[list[Manipulation]] = [[] for _ in bases]
        for child, regime in np.argwhere(parts).tolist():
            weights = math.log1p(-chances[regime]), math.log(chances[regime])
            shifts[child].append(_Entry(child, only[regime], bases[child] | only[regime], weights))
        for each in self.manipulations:
            if bases[each.target].any():
                soft[each.target].append(each)
        self._entries: list[_Entry] = []
        sources: list[Mask] = []
        start, intercepts = [], []
        for child, (base, marked) in enumerate(zip(bases, parts, strict=True)):
            found = by_batch[child] or shift_intercepts(self.data, self.formula, child, base, marked, chances)
            entry, source, varied = len(self._entries), len(sources), soft[child]
            start.append((entry, entry + 1 + len(shifts[child]), source, source + len(found.sources)))
            self._entries += [_Entry(child, base, base), *shifts[child]]
            self._entries += [_Entry(child, only[each.regime], base, each.log_weights) for each in varied]
            sources += [*found.sources, *(only[each.regime] for each in varied)]
            intercepts.append((*found[1:], sum(each.log_nudge for each in varied)))
        _, own, joined, log_weights = zip(*self._entries, strict=True)
        masks, places = regime_masks(self.data, [*own, *joined, *sources])
        self._index = self.index._replace(masks=masks)
        entries = places[: 2 * len(own)].reshape(2, -1), np.array(log_weights)
        ends = len(own), len(own), len(sources), len(sources)
        self._layout = np.array([*start, ends]), *entries, places[2 * len(own) :], np.array(intercepts)
