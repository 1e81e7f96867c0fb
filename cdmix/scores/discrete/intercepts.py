"""The sources of cases that have their own intercept in a child's additive families, and what that costs."""

import math
from typing import NamedTuple

import numpy as np

from cdmix.counting.tables import regime_family_counts
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.scores.discrete.differences import log_likelihood
from cdmix.scores.formula import Formula, marginal_score

_FEWEST_BATCHES = 3  # From which their spread can be estimated.


class Intercepts(NamedTuple):
    sources: list[Mask]  # Each is some regimes.
    log_weight: float = 0.0  # Their prior, less their price.
    alone: float = -math.inf  # The family's score with no parents, if it must have these intercepts.


def batch_numbers(data: Dataset) -> Ints:
    """Each regime's."""
    return np.unique([regime.batch for regime in data.regimes], return_inverse=True)[1]


def batch_intercepts(data: Dataset, formula: Formula, child: int, natural: Mask, batches: Ints) -> Intercepts | None:
    """One for every batch, if they differ when judged together, as random effects.

    Every family then has them. Batches often move many variables alike, and a parent would pass for that more cheaply.
    """
    if batches.max(initial=0) + 1 < _FEWEST_BATCHES:
        return None
    sources = [natural & (batches == batch) for batch in np.unique(batches[natural])]
    counts = np.array(sources, dtype=np.int64).reshape(-1, len(natural)) @ regime_family_counts(data, child, ())[:, 0]
    pooled = counts.sum(axis=0)
    gain, chance = (
        log_likelihood(counts) - log_likelihood(pooled),
        (len(sources) - 1) * (np.count_nonzero(pooled) - 1) / 2,
    )
    if len(sources) < _FEWEST_BATCHES or gain <= chance:
        return None
    log_weight = -chance * (1 + math.log(gain / chance)) - math.log(len(data.variables) + 1)
    alone = marginal_score(formula, pooled.tolist()) + gain + log_weight
    return Intercepts(sources, log_weight, alone) if gain + log_weight > 0 else None


def shift_intercepts(
    data: Dataset, formula: Formula, child: int, base: Mask, shifted: Mask, chances: Floats
) -> Intercepts:
    """One for the base and one for each possible shift, which pays what its own table would with no parents."""
    if not shifted.any():
        return Intercepts([base])
    counts = regime_family_counts(data, child, ())[:, 0]
    rows = [counts[base].sum(axis=0), *counts[shifted]]
    *prices, pooled = (
        log_likelihood(row) - marginal_score(formula, row.tolist()) for row in (*rows, np.sum(rows, axis=0))
    )
    sources = [base, *(np.arange(len(base)) == regime for regime in np.flatnonzero(shifted))]
    return Intercepts(sources, pooled - sum(prices) + float(np.log(chances[shifted]).sum()))
