"""What the values of a target say about how it was manipulated."""

import math
from typing import NamedTuple

import numpy as np

from cdmix.counting.tables import regime_family_counts
from cdmix.data.dataset import Dataset
from cdmix.scores.formula import Formula, marginal_score

# The chance that a manipulation leaves its target under its parents' influence. Equal shares are the mark of
# randomising, which seldom does.
_SOFT, _SOFT_IF_RANDOMISED = 0.2, 0.02


class Manipulation(NamedTuple):
    """One in which the target took several states. One that always gave the same state plainly cut off its parents."""

    target: int
    regime: int
    randomised: bool
    log_hard: float  # The marginal likelihood of the target's states, if they had no causes.

    @property
    def log_weights(self) -> tuple[float, float]:
        """Of having no parents, and of a table of its own. As in the paper, the former's likelihood counts as 1."""
        soft = _SOFT_IF_RANDOMISED if self.randomised else _SOFT
        return math.log1p(-soft), math.log(soft) - self.log_hard


def varied_manipulations(data: Dataset, formula: Formula) -> list[Manipulation]:
    found = []
    for target in np.flatnonzero(data.set_in.any(axis=1)).tolist():
        counts = regime_family_counts(data, target, ())[:, 0]
        for regime in np.flatnonzero(data.set_in[target]).tolist():
            row = counts[regime].tolist()
            if (seen := len(row) - row.count(0)) > 1:
                equal = -sum(row) * math.log(seen) - math.log(math.comb(len(row), seen))
                unequal = marginal_score(formula, row)
                found.append(Manipulation(target, regime, equal > unequal, np.logaddexp(equal, unequal) - math.log(2)))
    return found
