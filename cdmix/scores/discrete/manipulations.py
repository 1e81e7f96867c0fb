"""The manipulations that may have left their targets under their parents' influence."""

from typing import NamedTuple

import numpy as np

from cdmix.counting.arms import Arms, is_balanced
from cdmix.counting.goodness_of_fit import log_likelihood
from cdmix.counting.tables import regime_family_counts
from cdmix.data.dataset import Dataset
from cdmix.scores.discrete.intercepts import price_of
from cdmix.scores.formula import Formula, marginal_score


class Manipulation(NamedTuple):
    """One in which the target took several states. One that always gave the same state plainly cut off its parents."""

    target: int
    regime: int
    balanced: bool
    # Of no parents, and of a table of its own. As in the paper, its cases count for nothing if it has no parents.
    log_weights: tuple[float, float]
    log_nudge: float  # Of an intercept of its own beside the target's earlier ones, less the price of that.


def varied_manipulations(data: Dataset, formula: Formula) -> list[Manipulation]:
    found = []
    for target in np.flatnonzero(data.set_in.any(axis=1)).tolist():
        counts = regime_family_counts(data, target, ())[:, 0]
        pooled = usual = counts[~data.set_in[target]].sum(axis=0)
        for regime in np.flatnonzero(data.set_in[target]).tolist():
            if np.count_nonzero(taken := counts[regime]) > 1:
                arms, alone = Arms.of(taken, usual), marginal_score(formula, taken.tolist())
                weights = np.logaddexp(arms.hard, arms.idle), np.logaddexp(arms.partial, arms.weakened) - alone
                repaid = price_of(formula, pooled + taken) - price_of(formula, pooled)
                nudge, pooled = arms.soft - log_likelihood(taken) + repaid, pooled + taken
                found.append(Manipulation(target, regime, is_balanced(taken), weights, nudge))
    return found
