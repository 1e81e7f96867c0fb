"""The marks that manipulations reveal, where there may be hidden causes.

Each regime's indicator is a context variable (Mooij, Magliacane & Claassen 2020): it has no causes, and does not affect
which cases are recorded. Every mark rests on a dependence that was found, so a small experiment that shows no effect
orients nothing.
"""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from cdmix.constraint.ancestry import manipulated, nodes_named, sole_target
from cdmix.constraint.fci.marks import Claim, arc, arrowhead
from cdmix.constraint.randomising import effects_of_setting
from cdmix.constraint.skeleton import Skeleton
from cdmix.independence.design import Context
from cdmix.independence.protocol import IndependenceTest, SepsetQuery

_CHANCES = 2  # An arc can be found within an experiment, or between regimes.
_MOST_GIVEN = 3  # Neighbours to hold fixed in a search for an invariance, unless the caller says.


def responses(skeleton: Skeleton) -> Iterator[Claim]:
    """x -> y, where y depends on x in the cases that set x."""
    for x in manipulated(skeleton.test):
        effects = effects_of_setting(skeleton.test, x, sorted(skeleton.adjacent[x]), skeleton.alpha / _CHANCES)
        yield from (arc(x, y) for y in effects)


def shifts(skeleton: Skeleton) -> Iterator[Claim]:
    """x -> y, where a regime that sets x alone shifts y. Only the paper's model rules out other reasons for a shift."""
    test = skeleton.test
    for indicator, context in enumerate(test.contexts, len(test.variables)):
        if test.model == "paper" and (x := sole_target(test, context)) is not None:
            neighbours = sorted(skeleton.adjacent[x])
            log_ps = zip(neighbours, test.log_ps(indicator, neighbours), strict=True)
            yield from (arc(x, y) for y, log_p in log_ps if log_p <= math.log(skeleton.alpha / _CHANCES))


def invariances(skeleton: Skeleton, max_conditioning: int | None) -> list[Claim]:
    """For indicator -> x *-* y: x -> y if only sets with x separate the ends, and x <-* y if only sets without do."""
    test, log_alpha = skeleton.test, math.log(skeleton.alpha)
    largest = _MOST_GIVEN if max_conditioning is None else max_conditioning
    pools = [sorted(neighbours) for neighbours in skeleton.adjacent.values()]
    trials = [
        (indicator, x, y, [other for other in pools[y] if other != x])
        for indicator, context in enumerate(test.contexts, len(test.variables))
        for x in _moved(test, indicator, context, skeleton.alpha)
        for y in pools[x]
        if test.variables[y] not in context.targets and largest > 0
    ]
    queries = [
        SepsetQuery(indicator, y, pool, forced=forced, largest=largest - 1)
        for indicator, x, y, pool in trials
        for forced in ((), (x,))
    ]
    answers, repeats = test.search(queries, skeleton.alpha, first=True), Counter(trial[1:3] for trial in trials)
    claims = []
    for (_, x, y, _), without, given in zip(trials, answers[::2], answers[1::2], strict=True):
        dependent = log_alpha - math.log(repeats[x, y])
        if without.log_p <= dependent and given.log_p > log_alpha:
            claims.append(arc(x, y))
        elif given.log_p <= dependent and without.log_p > log_alpha and not _may_be_confounded_effect(skeleton, x, y):
            claims.append(arrowhead(y, x))
    return claims


def _may_be_confounded_effect(skeleton: Skeleton, x: int, y: int) -> bool:
    """A trial need not change how often x takes each state. If it does not, an effect need not shift."""
    test = skeleton.test
    return test.variables[x] in test.balanced and test.where_set(x).log_p(x, y) <= math.log(skeleton.alpha)


def _moved(test: IndependenceTest, indicator: int, context: Context, alpha: float) -> list[int]:
    """The context's targets. If one is unknown or was not measured, then whatever responds stands in for it."""
    targets = list(nodes_named(test, context.targets))
    if len(targets) == len(context.targets) and not context.unknown:
        return targets
    log_ps = test.log_ps(indicator, np.arange(len(test.variables)))
    return sorted({*targets, *np.flatnonzero(log_ps <= math.log(alpha / len(log_ps))).tolist()})
