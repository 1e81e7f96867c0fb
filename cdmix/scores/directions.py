"""Whether experiments have shown which way an arc points."""

from collections.abc import Sequence

import numpy as np

from cdmix.counting.arms import SETTLED
from cdmix.data.dataset import Dataset
from cdmix.scores.local_score import MOST_PARENTS, Scorer, score_toggles

type Arcs = list[tuple[int, int]]


def tried_arcs(data: Dataset, dag: Sequence[Sequence[int]]) -> Arcs:
    """Those with an end that some regime set without the other, unless a collider orients them."""
    return [
        (a, b)
        for b, parents in enumerate(dag)
        for a in parents
        if all(other == a or other in dag[a] or a in dag[other] for other in parents)
        if (data.set_in[a] != data.set_in[b]).any()
    ]


def close_calls(scorer: Scorer, dag: Sequence[Sequence[int]], arcs: Arcs) -> Arcs:
    """Those that score about as well when turned, with their ends sharing their parents.

    What depends on a target may be its effect, or a cause that a soft manipulation left at work.
    """

    def gain(cause: int, effect: int, others: set[int]) -> float:
        score_toggles(scorer, effect, np.array([*others], np.int64), np.array([cause]), change := np.zeros(1))
        return float(change[0])

    def is_settled(a: int, b: int) -> bool:
        others = {*dag[a], *dag[b]} - {a}
        return len(others) >= MOST_PARENTS or abs(gain(a, b, others) - gain(b, a, others)) > SETTLED

    return [arc for arc in arcs if not is_settled(*arc)]
