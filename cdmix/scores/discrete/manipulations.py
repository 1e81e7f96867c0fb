"""What the values of a target say about how it was manipulated."""

import math
from typing import NamedTuple

import numpy as np

from cdmix.counting.tables import regime_family_counts
from cdmix.data.dataset import Dataset
from cdmix.scores.formula import Formula, marginal_score

# The chance that a manipulation leaves its target under its parents' influence. It is less where the target is split
# equally and no differently from the other cases, since a knockdown that failed would still have moved it.
_SOFT, _SOFT_IF_UNMOVED = 0.2, 0.02


class Manipulation(NamedTuple):
    """One in which the target took several states. One that always gave the same state plainly cut off its parents."""

    target: int
    regime: int
    randomised: bool  # Whether the states came in equal shares.
    soft: float
    log_hard: float  # The marginal likelihood of the target's states, if they had no causes.

    @property
    def log_weights(self) -> tuple[float, float]:
        """Of having no parents, and of a table of its own. As in the paper, the former's likelihood counts as 1."""
        return math.log1p(-self.soft), math.log(self.soft) - self.log_hard


def varied_manipulations(data: Dataset, formula: Formula) -> list[Manipulation]:
    found = []
    for target in np.flatnonzero(data.set_in.any(axis=1)).tolist():
        counts = regime_family_counts(data, target, ())[:, 0]
        rest = counts[~data.set_in[target]].sum(axis=0)
        for regime in np.flatnonzero(data.set_in[target]).tolist():
            row = counts[regime].tolist()
            if (seen := len(row) - row.count(0)) > 1:
                equal = -sum(row) * math.log(seen) - math.log(math.comb(len(row), seen))
                unequal = marginal_score(formula, row)
                moved = unequal + marginal_score(formula, rest.tolist()) > marginal_score(
                    formula, (rest + row).tolist()
                )
                soft = _SOFT_IF_UNMOVED if equal > unequal and not moved else _SOFT
                log_hard = np.logaddexp(equal, unequal) - math.log(2)
                found.append(Manipulation(target, regime, equal > unequal, soft, log_hard))
    return found
