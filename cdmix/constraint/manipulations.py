"""The directions of edges that manipulations reveal, where there are no hidden common causes.

Each arc rests on a dependence that was found. That a small experiment showed no effect orients nothing.
"""

import math
from collections import Counter

from cdmix.constraint.randomising import effects_of_setting
from cdmix.constraint.skeleton import Skeleton
from cdmix.graphs.knowledge import Constraints
from cdmix.graphs.meek import Arc
from cdmix.independence.protocol import SepsetQuery


def arcs_from_manipulations(skeleton: Skeleton) -> set[Arc]:
    """Invariance also rests on a test that found no difference, so it is not asked where randomising is plain."""
    if not any(skeleton.test.regimes):
        return set()
    randomised = _from_randomising(skeleton)
    plain = {frozenset(arc) for arc, log_p in randomised.items() if log_p <= 2 * math.log(skeleton.alpha)}
    return randomised.keys() | _from_invariance(skeleton, plain)


def _from_randomising(skeleton: Skeleton) -> dict[Arc, float]:
    """x -> y and its log p-value, where y depends on its neighbour x in the cases that set x, or every case did."""
    test = skeleton.test
    regimes_with = Counter(name for regime in test.regimes for name in regime)
    arcs: dict[Arc, float] = {}
    for x, adjacent in skeleton.adjacent.items():
        if regimes_with[name := test.variables[x]] and (neighbours := sorted(adjacent)):
            effects = effects_of_setting(test, x, neighbours, skeleton.alpha)
            always = regimes_with[name] == len(test.regimes)
            arcs |= {(x, y): effects.get(y, 0) for y in (neighbours if always else effects)}
    return arcs


def arcs_from_assignment(skeleton: Skeleton, known: Constraints) -> set[Arc]:
    """x -> y, where x's neighbour y depends on the intent, which acts through x alone."""
    arcs = set()
    for intent, x in known.intents.items() if skeleton.test.model != "paper" else ():
        others = sorted(skeleton.adjacent.get(x, set()) - known.intents.keys())
        log_ps = zip(others, skeleton.test.log_ps(intent, others), strict=True)
        arcs |= {(x, y) for y, log_p in log_ps if log_p <= math.log(skeleton.alpha)}
    return arcs


def _from_invariance(skeleton: Skeleton, settled: set[frozenset[int]]) -> set[Arc]:
    """Arcs from how y's distribution changes when its neighbour x is set, even if always to the same state.

    Some set of y's neighbours makes it the same in both regimes. If x -> y, every such set holds x, and if y -> x,
    none does. So find one, and check that putting x in, or taking it out, brings a difference to light.
    """
    test, log_alpha = skeleton.test, math.log(skeleton.alpha)
    place = test.index
    pools = {node: sorted(neighbours) for node, neighbours in skeleton.adjacent.items()}
    trials = [
        (len(place) + k, place[name], y)
        for k, context in enumerate(test.contexts)
        for name in sorted((context.regime.targets ^ context.baseline.targets).intersection(place))
        for y in pools.get(place[name], ())
        if test.variables[y] not in context.targets
        if y in pools and frozenset((place[name], y)) not in settled
    ]
    searches = [SepsetQuery(indicator, y, pools[y], largest=skeleton.largest_from(y)) for indicator, _, y in trials]
    invariant = [
        (indicator, x, y, found.given)
        for (indicator, x, y), found in zip(trials, test.search(searches, skeleton.alpha), strict=True)
        if found.log_p > log_alpha
    ]
    checks = [
        SepsetQuery(indicator, y, forced=sorted({x}.symmetric_difference(given)))
        for indicator, x, y, given in invariant
    ]
    chances = Counter((x, y) for _, x, y in trials)  # Many regimes may set x, and each is a chance of a false finding.
    return {
        (x, y) if x in given else (y, x)
        for (_, x, y, given), check in zip(invariant, test.search(checks), strict=True)
        if check.log_p <= log_alpha - math.log(chances[x, y])
    }
