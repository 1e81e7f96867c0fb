"""Every family's likelihood, for a score that is so quick that a loop in Python would be most of the cost."""

import numpy as np

from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import compiled
from cdmix.runtime.progress import Progress
from cdmix.runtime.threads import in_threads
from cdmix.scores.local_score import LocalScore, Scorer, score_toggles

_MASKS_IN_A_CALL = 2**13


def every_family(score: LocalScore, most_parents: int, threads: int, progress: Progress) -> Floats:
    """As `LocalScore.all_likelihoods`."""
    size = score.variables
    scores, scorers = np.zeros((size, 2 ** (size - 1))), [score.scorer_without_prior() for _ in range(threads)]
    masks = 2 ** max(size - 2, 0)

    def fill(piece: tuple[int, int], lane: int) -> None:
        child, first = piece
        others, scratch = np.delete(np.arange(size), child), (np.zeros(size, np.int64), np.zeros(size))
        last = min(first + _MASKS_IN_A_CALL, masks)
        _fill(scorers[lane], child, others, first, last, most_parents, scores[child], *scratch)

    for child in range(size):
        in_threads(fill, [(child, first) for first in range(0, masks, _MASKS_IN_A_CALL)], threads)
        progress(child + 1, size)
    return scores


@compiled
def _fill(
    scorer: Scorer,
    child: int,
    others: Ints,
    first: int,
    last: int,
    most: int,
    row: Floats,
    parents: Ints,
    gains: Floats,
) -> None:
    """Each set is reached from the one without its last member."""
    for mask in range(first, last):
        count = later = 0
        for bit in range(len(others)):
            if mask >> bit & 1:
                parents[count], count, later = others[bit], count + 1, bit + 1
        if count < max(most, 1):
            score = score_toggles(scorer, child, parents[:count], others[later:], gains)
            if mask == 0:
                row[0] = score
            for bit in range(later, len(others)):
                row[mask | 1 << bit] = score + gains[bit - later]
