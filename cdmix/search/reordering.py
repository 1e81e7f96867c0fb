"""A search over orders alone, for scores whose graphs are dense, and in which a far move can mend many arcs.

It runs until it stops gaining. For a dear score, it looks only at each child's likeliest parents.
"""

import heapq
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter

import numpy as np

from cdmix.graphs.settings import Settings
from cdmix.runtime.arrays import Ints, Mask
from cdmix.runtime.progress import halving_stage
from cdmix.runtime.threads import in_threads
from cdmix.scores.local_score import LocalScore, score_toggles
from cdmix.search.family_cache import FamilyCache, families_of
from cdmix.search.iterated import MOST_FAMILIES, one_round, random_order
from cdmix.search.orders import Ordering
from cdmix.search.space import Parents, ScoredDag, Space

_SETBACKS, _SETBACKS_IF_DEAR = 6, 2
_DEAR = 2e7  # The work of scoring every candidate once, past which a good start is only polished.
_WORK_OF_A_SCREENING = 5e8
_FEWEST_PERTURBATIONS = 30
_FEW_ENOUGH = 25  # Candidates for a child, up to which none is screened out.
_PROMISING = 6  # Of a child's other candidates, those that it keeps.
_MOST_SCREENINGS = 4


def reordering_search(
    score: LocalScore,
    space: Space,
    settings: Settings,
    start: Parents,
    preferred: Ints | None = None,
    polish: bool = False,
) -> ScoredDag:
    """Improve on a DAG, from the order that suits it and is nearest to the `preferred` one.

    Each round starts from another order of the best graph, which opens new moves. Once rounds stop gaining, they also
    perturb the order. To `polish` is to make short moves alone.
    """
    scorer, size, rng = score.scorer(), len(start), np.random.default_rng(settings.seed)
    budget = int(settings.effort * (5e9 + 5e4 * size**2))  # Several times what a sparse graph needs.
    perturbations = 1 if polish else max(1, int(settings.effort * max(_FEWEST_PERTURBATIONS, size / 5)))
    order = random_order(start, rng) if preferred is None else _nearest_order(start, preferred)
    best, cache, patience, rounds = ScoredDag(start, sum(score.families(start))), None, 1, 0
    setbacks = _SETBACKS_IF_DEAR if polish else _SETBACKS
    while scorer.work[0] < budget:
        if cache is None or cache.full[0]:
            cache = FamilyCache.of(space, min(MOST_FAMILIES, 2 ** min(size, 20) * size) + 8 * size)
        family = families_of(cache, space, scorer, best.parents)
        random = rng.integers(2**62, size=1, dtype=np.uint64)
        state = Ordering.of(space, scorer, cache, random, order, family)._replace(setbacks=setbacks)
        found = one_round(state, patience, budget, partial(settings.progress, rounds, rounds + 3))
        before, rounds = best.log_score, rounds + 1
        if found.log_score >= before:
            best = found
        if found.log_score <= before and not cache.full[0]:
            if patience == perturbations:
                break
            patience = perturbations
        order = random_order(best.parents, rng)
    settings.progress(1, 1)
    return best


def screened_search(
    score: LocalScore, sketch: LocalScore, blind: Mask, space: Space, settings: Settings, start: Parents
) -> ScoredDag:
    """As `reordering_search`, among the arcs near a good start (Friedman, Nachman and Pe'er, UAI 1999).

    `sketch` is a quick likeness of the score, though it is `blind` to some variables.
    """
    if np.diff(space.start).max() <= _FEW_ENOUGH:
        return reordering_search(score, space, settings, start)
    best, near = ScoredDag(start, -np.inf), np.zeros((len(start), len(start)), bool)
    children = np.arange(len(start)).repeat(np.diff(space.start))
    for screening in range(_MOST_SCREENINGS):
        promising, improving = _promising(score, sketch, blind, space, best.parents, settings.threads)
        if screening and near[improving].all():
            break
        near |= promising | promising.T
        for child, parents in enumerate(best.parents):  # To turn an arc, its ends must be free to share parents.
            near[np.ix_([child, *parents], [child, *parents])] = True
        kept = np.flatnonzero(near[children, space.candidates])
        narrow = Space(kept.searchsorted(space.start), space.candidates[kept], space.required[kept], space.most_parents)
        progress = halving_stage(settings.progress, screening)
        before, is_dear = best, len(kept) * score.toggle_work > _DEAR * settings.effort
        best = reordering_search(score, narrow, replace(settings, progress=progress), best.parents, polish=is_dear)
        if best.log_score <= before.log_score or (is_dear and not blind.any()):
            break
    return best


def _promising(
    score: LocalScore, sketch: LocalScore, blind: Mask, space: Space, dag: Parents, threads: int
) -> tuple[Mask, Mask]:
    """By [child, candidate]: each child's best additions, and those of them that would raise its score."""
    scorers = [(sketch.scorer(), score.scorer()) for _ in range(threads)]
    promising, improving = np.zeros((2, len(dag), len(dag)), bool)
    affordable = max(_FEW_ENOUGH, int(_WORK_OF_A_SCREENING / score.toggle_work / len(dag)))

    def screen(child: int, lane: int) -> None:
        parents = np.array(dag[child], np.int64)
        others = np.setdiff1d(space.candidates[space.start[child] : space.start[child + 1]], parents)
        if len(others) > affordable and not blind[child]:
            score_toggles(scorers[lane][0], child, parents, others, gains := np.zeros(len(others)))
            others = np.union1d(others[np.argsort(-gains, kind="stable")[:affordable]], others[blind[others]])
        score_toggles(scorers[lane][1], child, parents, others, gains := np.zeros(len(others)))
        best = np.argsort(-gains, kind="stable")[:_PROMISING]
        promising[child, others[best]], improving[child, others[best]] = True, gains[best] > 0

    in_threads(screen, range(len(dag)), threads)
    return promising, improving


def _nearest_order(dag: Parents, preferred: Ints) -> Ints:
    place, sorter = preferred.argsort().tolist(), TopologicalSorter(dict(enumerate(dag)))
    ready: list[int] = []
    order = []
    sorter.prepare()
    while sorter.is_active():
        for variable in sorter.get_ready():
            heapq.heappush(ready, place[variable])
        order.append(int(preferred[heapq.heappop(ready)]))
        sorter.done(order[-1])
    return np.array(order, np.int64)
