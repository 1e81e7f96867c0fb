"""Variables that no set of their neighbours makes invariant in a regime that did not target them."""

import math
from collections.abc import Collection, Mapping
from functools import cache

import numpy as np

from cdmix.constraint.ancestry import nodes_named
from cdmix.data.shifts import Shift
from cdmix.independence.protocol import IndependenceTest, SepsetQuery
from cdmix.runtime.arrays import Ints

_FEWEST_CASES = 20  # A smaller regime can seldom show a shift, and there may be thousands of them.
_MOST_NEIGHBOURS, _MOST_OTHERS = 6, 2  # Every set of them is tried.


def find_shifts(
    test: IndependenceTest, alpha: float, adjacent: Mapping[int, Collection[int]] | None = None
) -> tuple[Shift, ...]:
    """The level is shared among all variables and regimes.

    A weak edge may have been missed, so a set can also draw on the targets, and on other variables that differ.
    """
    nodes, comparisons = np.arange(len(test.variables)), (*test.contexts, *test.populations)
    large = [k for k, context in enumerate(comparisons) if test.cases.get(context.regime, 0) >= _FEWEST_CASES]
    if test.model == "paper" or not large:
        return ()
    neighbours = adjacent.__getitem__ if adjacent else cache(lambda y: _predictors(test, y, nodes, alpha))
    queries = []
    for k in large:
        targets = nodes_named(test, comparisons[k].targets)
        log_ps = test.log_ps(len(nodes) + k, nodes)
        differing = np.flatnonzero(log_ps <= math.log(alpha))
        for y in np.setdiff1d(nodes[log_ps <= math.log(alpha / (len(nodes) * len(large)))], targets).tolist():
            near = sorted(sorted(neighbours(y)), key=np.nan_to_num(log_ps).__getitem__)[:_MOST_NEIGHBOURS]
            others = np.setdiff1d(differing, near)
            others = others[others != y][test.log_ps(y, others[others != y]).argsort(kind="stable")[:_MOST_OTHERS]]
            pool = list(dict.fromkeys([*near, *targets[:_MOST_OTHERS], *others.tolist()]))
            queries.append(SepsetQuery(len(nodes) + k, y, pool))
    level = alpha / max(len(queries), 1)
    return tuple(
        Shift(test.variables[query.y], comparisons[query.x - len(nodes)].regime)
        for query, found in zip(queries, test.search(queries, level, first=True), strict=True)
        if found.log_p <= math.log(level)
    )


def _predictors(test: IndependenceTest, y: int, nodes: Ints, alpha: float) -> list[int]:
    """In place of neighbours: each is the variable that says most about y, given those before it."""
    found: list[int] = []
    left = nodes[nodes != y]
    while len(left) and len(found) < 2 * _MOST_NEIGHBOURS:
        log_ps = test.log_ps(y, left, found)
        related = log_ps <= math.log(alpha)
        if not related.any():
            break
        found.append(int(left[related][log_ps[related].argmin()]))
        left = left[related & (left != found[-1])]
    return found
