"""What the values that a target took in an experiment say about how it was manipulated."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from cdmix.runtime.arrays import Floats, Ints

# The log odds against an experiment's having done nothing, where its target looks as it usually does. It may instead
# have been randomised to look so.
IDLE = math.log(49)
SETTLED = math.log(9)  # The log odds at which an experiment settles a direction.
_EQUAL, _DOUBLED, _ANY_SHARES, _PARTIAL, _WEAKENED = map(math.log, (0.47, 0.1, 0.2, 0.2, 0.03))  # The priors.


class Arms(NamedTuple):
    """The log probability of each account of a manipulation that left its target in several states."""

    equal: float  # It was randomised in equal shares,
    doubled: float  # or with one arm of double size,
    any_shares: float  # or otherwise.
    partial: float  # It aimed at one state, and failed in some cases.
    idle: float  # It failed in all.
    weakened: float  # It changed how the target responds to its causes (Eaton and Murphy 2007).

    @classmethod
    def of(cls, taken: Ints | Floats, usual: Ints | Floats | None = None) -> Self:
        """From the cases in each state, and those where the target was left alone. Shares that could be anything have
        a likelihood of 1.
        """
        arms = taken[taken > 0].tolist()
        count, cases, anything = len(arms), sum(arms), _log_chance(arms)
        equal = -cases * math.log(count) - anything
        doubled = _total([arm * math.log(2) for arm in arms]) - math.log(count) - cases * math.log(count + 1) - anything
        partial, idle = _PARTIAL, -math.inf
        if usual is not None and usual.any():
            seen = taken + usual > 0
            both, before, during = (_log_chance(counts[seen].tolist()) for counts in (taken + usual, usual, taken))
            unmoved = both - before - during
            partial, idle = _PARTIAL - _total([0, unmoved]), _EQUAL - IDLE + unmoved
        logs = _EQUAL + equal, _DOUBLED + doubled, _ANY_SHARES, partial, idle, _WEAKENED
        total = _total(logs)
        return cls(*(log - total for log in logs))

    @property
    def hard(self) -> float:
        """The log probability that the target was cut off from its causes."""
        return _total([self.equal, self.doubled, self.any_shares])

    @property
    def soft(self) -> float:
        return _total([self.partial, self.idle, self.weakened])


def is_balanced(taken: Ints | Floats) -> bool:
    """Whether the states look more like a trial's equal arms than a knockdown. Then it is its own control."""
    return bool(np.count_nonzero(taken) > 1 and (arms := Arms.of(taken)).equal > arms.soft)


def _log_chance(counts: Sequence[float]) -> float:
    """Of a sequence with these counts, if all shares are equally likely."""
    return math.lgamma(len(counts)) - math.lgamma(len(counts) + sum(counts)) + sum(math.lgamma(1 + n) for n in counts)


def _total(logs: Sequence[float]) -> float:
    largest = max(logs)
    return largest + math.log(sum(math.exp(log - largest) for log in logs))
