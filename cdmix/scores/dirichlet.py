"""Equations 8 and 9 for one family, on any number of count tables at once.

Counts are shaped (..., parent states, child states), and hold only cases in which the child was not manipulated.
The prior spreads `ess` evenly over the cells, which makes equivalent graphs agree.
"""

import math

import numpy as np

from cdmix.counting.tables import family_counts
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.bdeu import BDeu
from cdmix.scores.formula import table_score

# With this many parent states a cell's prior count is negligible beside 1, yet far from underflow.
_MANY_PARENT_STATES = 10**100


def log_marginal_likelihood(counts: Ints, ess: float, parent_states: float | None = None) -> Floats:
    """The family's factor of Equation 8, in natural logs. Give `parent_states` if `counts` omits the unseen ones."""
    return table_score(BDeu(ess), counts, parent_states)


def family_score(data: Dataset, child: str, parents: list[str], ess: float) -> float:
    counts = family_counts(data, child, parents)
    parent_states = math.prod(len(data.states[parent]) for parent in parents)
    capped = min(parent_states, _MANY_PARENT_STATES)
    # Past the cap, each occupied cell's factor is proportional to its prior count, and so is each row's divisor.
    excess = int(np.count_nonzero(counts) - len(counts)) * (math.log(parent_states) - math.log(capped))
    return float(log_marginal_likelihood(counts, ess, float(capped))) - excess


def posterior_mean(counts: Ints, ess: float) -> Floats:
    """Estimate P(child | parents). Equation 9."""
    return conditional(counts + ess / (counts.shape[-2] * counts.shape[-1]))


def conditional(weights: Floats) -> Floats:
    """Scale the last axis to sum to 1."""
    scaled: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return scaled
