"""Variables that no set of their neighbours makes invariant in a regime that did not target them."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from cdmix.data.shifts import Shift
from cdmix.independence.protocol import IndependenceTest, SepsetQuery

_MOST_NEIGHBOURS = 8  # Of which every set is tried, besides the regime's targets.


def find_shifts(
    test: IndependenceTest, alpha: float, neighbours: Callable[[int], Sequence[int]] | None = None
) -> tuple[Shift, ...]:
    """A weak edge may have been missed, so a set can also draw on the targets, and on whatever else differs.

    The level is shared among all variables and regimes. Without `neighbours`, a variable's are all its associates.
    """
    if test.model == "paper" or not test.contexts:
        return ()
    nodes, log_alpha = np.arange(len(test.variables)), math.log(alpha)
    level = alpha / (len(nodes) * len(test.contexts))
    pools: dict[int, list[int]] = {}
    queries = []
    for indicator, context in enumerate(test.contexts, len(nodes)):
        targets = sorted(test.index[name] for name in context.targets & test.index.keys())
        log_ps = test.log_ps(indicator, nodes)
        differing = np.flatnonzero(log_ps <= log_alpha).tolist()
        for y in np.setdiff1d(np.flatnonzero(log_ps <= math.log(level)), targets).tolist():
            if y not in pools:
                pools[y] = _strongest(test, y, neighbours(y) if neighbours else nodes.tolist(), log_alpha)
            others = _strongest(test, y, differing, log_alpha)[:2]
            pool = list(dict.fromkeys([*targets[:_MOST_NEIGHBOURS], *pools[y], *others]))
            queries.append(SepsetQuery(indicator, y, pool))
    answers = test.search(queries, level, first=True)
    return tuple(
        Shift(test.variables[query.y], test.contexts[query.x - len(nodes)].regime)
        for query, found in zip(queries, answers, strict=True)
        if found.log_p <= math.log(level)
    )


def _strongest(test: IndependenceTest, y: int, candidates: Sequence[int], log_alpha: float) -> list[int]:
    others = np.array([node for node in sorted(candidates) if node != y], np.int64)
    log_ps = test.log_ps(y, others)
    order = log_ps.argsort(kind="stable")[:_MOST_NEIGHBOURS]
    return list(others[order][log_ps[order] <= log_alpha].tolist())
