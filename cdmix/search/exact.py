"""The highest-scoring DAG, by dynamic programming over subsets (Silander & Myllymäki, UAI 2006)."""

import numpy as np

from cdmix.constraint.settings import Settings
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.jit import compiled
from cdmix.scores.subsets import apply_constraints, subset_scores
from cdmix.search.greedy import Found

MOST_VARIABLES = 24


def check_size(data: Dataset) -> None:
    count = len(data.variables)
    if count > MOST_VARIABLES:
        shown = min(count, 40)
        # A score for each child and set of parents, and a sum for each set and kind of manipulation.
        gigabytes = 8 * 2**shown * (shown / 2 + 1 + min(shown, len(data.regimes))) / 1e9
        raise InputError(
            f"the exact method takes at most {MOST_VARIABLES} variables, and the data have {count:,}. It would need "
            f"{'about' if count == shown else 'over'} {gigabytes:,.0f} GB of memory. "
            "Use --method auto, or choose variables with --columns."
        )


def exact_search(data: Dataset, settings: Settings) -> Found:
    """Of equal DAGs, the one with fewer parents, and then with the earlier names as causes."""
    check_size(data)
    count = len(data.variables)
    best = subset_scores(data, settings.ess, settings.max_parents, settings.threads, settings.progress)
    apply_constraints(best, settings.constraints)
    for scores in best:
        _best_within_each_set(scores)
    totals = np.zeros(2**count)
    _best_dag_on_each_set(best, totals)

    # Read the DAG back: find a variable that can come last, and the smallest set of parents with its score.
    parents: list[list[int]] = [[] for _ in range(count)]
    left = 2**count - 1
    while left:
        members = [i for i in reversed(range(count)) if left >> i & 1]
        last = max(members, key=lambda i: totals[left ^ 1 << i] + best[i, _without(left, i)])
        chosen = left = left ^ 1 << last
        for other in members:
            fewer = chosen & ~(1 << other)
            chosen = fewer if best[last, _without(fewer, last)] == best[last, _without(chosen, last)] else chosen
        parents[last] = [i for i in range(count) if chosen >> i & 1]
    return Found(parents, float(totals[-1]))


@compiled
def _without(members: int, child: int) -> int:
    """The set's place among the child's scores, which have no bit for the child."""
    return members & (1 << child) - 1 | members >> child + 1 << child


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
                total = max(total, totals[members ^ 1 << last] + best[last, _without(members, last)])
        totals[members] = total
