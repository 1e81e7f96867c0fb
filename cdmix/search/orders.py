"""An order of the variables, in which each takes the best parents that it can find among those before it.

Moving one variable past others can turn many arcs at once, which single-arc changes cannot do without first losing
score. This is the move of BOSS (Andrews and others, NeurIPS 2023).
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.runtime.arrays import Ints, Words
from cdmix.runtime.jit import inner, word
from cdmix.runtime.random_bits import random_below
from cdmix.scores.local_score import Scorer
from cdmix.search.family_cache import FamilyCache, is_parent, toggled, would_improve
from cdmix.search.space import Space, entry_of

ANYWHERE = -1
# A variable stops looking for a better place after this many losses. Further on, families grow large and costly.
_SETBACKS = 2


class Ordering(NamedTuple):
    space: Space
    scorer: Scorer
    cache: FamilyCache
    random: Words
    order: Ints
    rank: Ints  # Twice each variable's place, so that a moving variable can stand between two others.
    family: Ints
    own: Ints  # By place: the moving variable's family, if it stopped there.
    passed: Ints  # By place: the family of the variable there, once the moving one has passed it.
    queue: Ints  # Variables near a change, which may now have a better place.
    queued: NDArray[np.bool_]
    ends: Ints  # Of the queue, which wraps around.
    setbacks: int = _SETBACKS

    @classmethod
    def of(cls, space: Space, scorer: Scorer, cache: FamilyCache, random: Words, order: Ints, family: Ints) -> Self:
        size = len(order)
        own, passed = np.zeros((2, size), np.int64)
        queue = order.copy(), np.ones(size, bool), np.array([0, size], np.int64)
        return cls(space, scorer, cache, random, order, 2 * order.argsort(), family, own, passed, *queue)


@inner
def relocate(state: Ordering, variable: int, target: int) -> None:
    """Move a variable to a place, or to the best one if that is ANYWHERE. It never passes the end of a required arc."""
    cache, family, home, forced = state.cache, state.family, state.rank[variable] // 2, target != ANYWHERE
    best_gain, best_place, ties = 0.0, home, 1
    for step in range(-1, 2, 2):
        place, own, their_gain, gain, setbacks = home + step, family[variable], 0.0, 0.0, 0
        while 0 <= place < len(family) and ((target - place) * step >= 0 if forced else setbacks < state.setbacks):
            other = state.order[place]
            state.rank[variable] = 2 * place + step
            earlier, later = (variable, other) if step > 0 else (other, variable)
            first, second = (own, family[other]) if step > 0 else (family[other], own)
            if is_parent(cache, second, earlier):
                if state.space.required[entry_of(state.space, earlier, later)]:
                    break
                second = refit(state, later, toggled(cache, state.space, state.scorer, later, second, earlier))
            if would_improve(cache, first, later):
                first = refit(state, earlier, first)
            own, theirs = (first, second) if step > 0 else (second, first)
            state.own[place], state.passed[place] = own, theirs
            their_gain += cache.scores[theirs] - cache.scores[family[other]]
            before, gain = gain, their_gain + (cache.scores[own] - cache.scores[family[variable]])
            setbacks += gain < before
            # A random choice among equal places lets the search wander through equivalent graphs.
            ties = 1 if gain > best_gain else ties + (gain == best_gain)
            if forced or (gain >= best_gain and random_below(state.random, ties) == 0):
                best_gain, best_place = gain, place
            place += step
            state.scorer.work[0] += 20
    step, wake = 1 if best_place > home else -1, forced or best_gain > 0
    for place in range(home + step, best_place + step, step):
        other = state.order[place - step] = state.order[place]
        state.rank[other] = 2 * (place - step)
        _adopt(state, other, state.passed[place], wake)
    state.order[best_place], state.rank[variable] = variable, 2 * best_place
    if best_place != home:
        _adopt(state, variable, state.own[best_place], wake)


@inner
def refit(state: Ordering, child: int, family: int) -> int:
    """Climb from a family, by adding and removing parents from earlier in the order."""
    cache = state.cache
    i = cache.ends[2 * family + 1]
    while i < cache.ends[2 * family + 2] and not cache.full[0]:
        if state.rank[cache.members[i]] < state.rank[child]:
            higher = toggled(cache, state.space, state.scorer, child, family, word(cache.members[i]))
            if cache.scores[higher] > cache.scores[family]:  # Always, but for rounding in astronomical counts.
                family, i = higher, cache.ends[2 * higher + 1] - 1
        i += 1
    return family


@inner
def _adopt(state: Ordering, child: int, family: int, wake: bool) -> None:
    old, state.family[child] = state.family[child], family
    if wake and old != family:
        for members in old, family:
            for i in range(state.cache.ends[2 * members], state.cache.ends[2 * members + 1]):
                _enqueue(state, word(state.cache.members[i]))
        _enqueue(state, child)


@inner
def _enqueue(state: Ordering, variable: int) -> None:
    if not state.queued[variable]:
        state.queued[variable], state.queue[state.ends[1] % len(state.queue)] = True, variable
        state.ends[1] += 1
