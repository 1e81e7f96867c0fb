"""Which neighbours shift when an experiment moves its one target.

Within a loop nothing is invariant, so a shift is all that a knockout shows. A trial has a control of its own.
"""

import math

from cdmix.constraint.ancestry import sole_target
from cdmix.constraint.skeleton import Pair, Skeleton

_MOVED_FAR = -200  # The log p-value of a move so plain that an effect a fifth of its size would show.


class Shifts:
    """Pairs (target, neighbour). A shift is `seen` or `unclear`, and an unclear one may be plainly `absent`."""

    def __init__(self, skeleton: Skeleton) -> None:
        self.seen: set[Pair] = set()
        self.unclear: set[Pair] = set()
        self.absent: set[Pair] = set()
        test = skeleton.test
        for indicator, context in enumerate(test.contexts, len(test.variables)):
            if (x := sole_target(test, context)) is None or test.variables[x] in test.balanced:
                continue
            neighbours, level = sorted(skeleton.adjacent[x]), math.log(skeleton.alpha / len(test.contexts))
            own, *others = test.log_ps(indicator, [x, *neighbours]).tolist()
            for y, log_p in zip(neighbours, others, strict=True):
                if own <= level:
                    (self.seen if log_p <= level else self.unclear).add((x, y))
                if own <= _MOVED_FAR and log_p > math.log(skeleton.alpha):
                    self.absent.add((x, y))
        self.unclear -= self.seen
        self.absent -= self.seen
