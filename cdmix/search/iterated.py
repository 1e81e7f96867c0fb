"""Iterated local search over orders: improve an order, perturb a little of it, improve again, and keep the better.

When that stops paying, it starts again from a random order. It ends after a fixed amount of work, so results repeat.
"""

from collections.abc import Callable
from graphlib import TopologicalSorter

import numpy as np

from cdmix.graphs.settings import Settings
from cdmix.runtime.arrays import Ints
from cdmix.runtime.jit import WORK_IN_A_CALL, compiled, inner, word
from cdmix.runtime.random_bits import random_below
from cdmix.scores.local_score import LocalScore
from cdmix.search.family_cache import FamilyCache, families_of, is_parent
from cdmix.search.orders import ANYWHERE, Ordering, refit, relocate
from cdmix.search.space import Parents, ScoredDag, Space

MOST_FAMILIES = 2**20
# Perturbations without a gain, for each variable, before starting again.
_PATIENCE = 2


def iterated_search(score: LocalScore, space: Space, settings: Settings, best: ScoredDag, budget: int) -> ScoredDag:
    """A graph at least as good as `best`, for about `budget` of the scorer's units of work."""
    scorer, size, rng = score.scorer(), len(best.parents), np.random.default_rng(settings.seed)
    cache, start = None, best.parents

    def report() -> None:
        settings.progress(int(100 * scorer.work[0] / budget), 100)

    while scorer.work[0] < budget:
        if cache is None or cache.full[0]:
            cache, start = FamilyCache.of(space, min(MOST_FAMILIES, budget // (40 * size)) + 8 * size), best.parents
        family = families_of(cache, space, scorer, start)
        if cache.full[0]:
            continue
        random = rng.integers(2**62, size=1, dtype=np.uint64)
        state = Ordering.of(space, scorer, cache, random, random_order(start, rng), family)
        if (found := one_round(state, _PATIENCE * size, budget, report)).log_score > best.log_score:
            best = found
        start = settings.constraints.required_parents()
    settings.progress(100, 100)
    return best


def one_round(state: Ordering, patience: int, budget: int, report: Callable[[], None]) -> ScoredDag:
    """The best graph before `patience` perturbations in a row gain nothing, or the budget or the cache runs out."""
    cache, work = state.cache, state.scorer.work
    kept, counters = np.stack([state.order, state.family]), np.zeros(2, np.int64)
    while work[0] < budget and not cache.full[0] and counters[1] < patience:
        report()
        _iterate(state, kept, counters, patience, min(budget, work[0] + WORK_IN_A_CALL))
    return ScoredDag([cache.parents_of(family) for family in kept[1]], float(cache.scores[kept[1]].sum()))


def random_order(dag: Parents, rng: np.random.Generator) -> Ints:
    """An order in which parents come before their children."""
    sorter = TopologicalSorter({child: dag[child] for child in rng.permutation(len(dag)).tolist()})
    return np.array(list(sorter.static_order()), np.int64)


@compiled
def _iterate(state: Ordering, kept: Ints, counters: Ints, patience: int, limit: int) -> None:
    """Carry on up to a total of work. `kept` holds the best order and its families.

    `counters` holds the variables fitted to the starting order, and the perturbations since the last gain.
    """
    size, ends = len(state.order), state.ends
    while state.scorer.work[0] < limit and counters[1] < patience:
        if counters[0] < size:
            state.family[counters[0]] = refit(state, counters[0], state.family[counters[0]])
            counters[0] += 1
        elif ends[0] < ends[1]:
            variable = state.queue[ends[0] % size]
            state.queued[variable] = False
            ends[0] += 1
            relocate(state, variable, word(ANYWHERE))
        else:
            counters[1] = 0 if _lead(state, kept) > 0 else counters[1] + 1
            _keep_the_better(state, kept)
            _perturb(state)
        if state.cache.full[0]:  # The last step may have been cut short, so it cannot be kept.
            return
    if _lead(state, kept) > 0:
        _keep_the_better(state, kept)


@inner
def _lead(state: Ordering, kept: Ints) -> float:
    lead = 0.0
    for variable in range(len(state.order)):
        lead += state.cache.scores[state.family[variable]] - state.cache.scores[kept[1, variable]]
    return lead


@inner
def _keep_the_better(state: Ordering, kept: Ints) -> None:
    keep = _lead(state, kept) >= 0
    for i in range(len(state.order)):
        if keep:
            kept[0, i], kept[1, i] = state.order[i], state.family[i]
        state.order[i], state.family[i] = kept[0, i], kept[1, i]
        state.rank[state.order[i]] = 2 * i
    state.scorer.work[0] += 5 * len(state.order)


@inner
def _perturb(state: Ordering) -> None:
    """Move up to three neighbouring variables, each past a neighbour of its own or, now and then, anywhere."""
    size, random = len(state.order), state.random
    variable = random_below(random, size)
    for _ in range(1 + random_below(random, word(3))):
        neighbour, seen = variable, 0
        for other in range(size):
            if is_parent(state.cache, state.family[variable], other) or is_parent(
                state.cache, state.family[other], variable
            ):
                seen += 1
                neighbour = other if random_below(random, seen) == 0 else neighbour
        state.scorer.work[0] += 10 * size
        anywhere = seen == 0 or random_below(random, word(10)) == 0
        relocate(state, variable, random_below(random, size) if anywhere else state.rank[neighbour] // 2)
        variable = neighbour if random_below(random, word(2)) else variable
