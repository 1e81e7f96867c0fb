"""The highest-scoring DAG, by dynamic programming over subsets (Silander & Myllymäki, UAI 2006)."""

import numpy as np

from cdmix.graphs.settings import Settings
from cdmix.runtime.arrays import Floats
from cdmix.runtime.jit import compiled
from cdmix.scores.local_score import LocalScore
from cdmix.scores.parent_masks import squeezed
from cdmix.search.space import ScoredDag, Space

MOST_VARIABLES = 24


def exact_search(score: LocalScore, space: Space, settings: Settings) -> ScoredDag:
    """Of equal DAGs, the one with fewer parents, and then with the earlier names as causes."""
    count = score.variables
    best = score.all_families(settings.constraints, settings.threads, settings.progress)
    for scores in best:
        _best_within_each_set(scores)
    totals = np.zeros(2**count)
    _best_dag_on_each_set(best, totals)

    # Read the DAG back: find a variable that can come last, and the smallest set of parents with its score.
    parents: list[list[int]] = [[] for _ in range(count)]
    left = 2**count - 1
    while left:
        members = [i for i in reversed(range(count)) if left >> i & 1]
        last = max(members, key=lambda i: totals[left ^ 1 << i] + best[i, squeezed(left, i)])
        chosen = left = left ^ 1 << last
        for other in members:
            fewer = chosen & ~(1 << other)
            chosen = fewer if best[last, squeezed(fewer, last)] == best[last, squeezed(chosen, last)] else chosen
        parents[last] = [i for i in range(count) if chosen >> i & 1]
    return ScoredDag(parents, float(totals[-1]))


@compiled
def _best_within_each_set(scores: Floats) -> None:
    bit = 1
    while bit < len(scores):
        for start in range(0, len(scores), 2 * bit):
            for smaller in range(start, start + bit):
                scores[smaller + bit] = max(scores[smaller + bit], scores[smaller])
        bit *= 2


@compiled
def _best_dag_on_each_set(best: Floats, totals: Floats) -> None:
    for members in range(1, len(totals)):
        total = -np.inf
        for last in range(len(best)):
            if members >> last & 1:
                total = max(total, totals[members ^ 1 << last] + best[last, squeezed(members, last)])
        totals[members] = total
