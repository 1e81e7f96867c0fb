"""The sources of cases that have their own intercept in a child's additive families, and what that costs."""

import math
from typing import NamedTuple

import numpy as np

from cdmix.counting.goodness_of_fit import log_likelihood
from cdmix.counting.tables import regime_family_counts
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.scores.formula import Formula, marginal_score

_FEWEST_BATCHES = 3  # From which their spread can be estimated.


class Intercepts(NamedTuple):
    sources: list[Mask]  # Each is some regimes.
    log_weight: float = 0.0  # Their prior, less their price.
    alone: float = -math.inf  # The family's score with no parents, if it must have these intercepts.


def batch_intercepts(data: Dataset, formula: Formula, child: int, natural: Mask, batches: Ints) -> Intercepts | None:
    """One for every batch, if they differ when judged together, as random effects.

    Every family then has them. Batches often move many variables alike, and a parent would pass for that more cheaply.
    """
    if batches.max(initial=0) + 1 < _FEWEST_BATCHES:
        return None
    counts = regime_family_counts(data, child, ())[natural, 0]
    # Only batches of one condition can show that. The differences between conditions may be effects.
    conditions: dict[object, int] = {}
    alike = np.array([conditions.setdefault(regime._replace(batch=""), len(conditions)) for regime in data.regimes])
    gain, price = _spread(counts, _summed(counts, alike[natural]))
    if gain <= price + math.log(len(data.variables) + 1):
        return None
    pooled = counts.sum(axis=0, keepdims=True)
    gain, price = _spread(_summed(counts, batches[natural]), pooled)
    sources = [natural & (batches == batch) for batch in np.unique(batches[natural])]
    return Intercepts(sources, -price, marginal_score(formula, pooled[0].tolist()) + gain - price)


def _summed(counts: Ints, groups: Ints) -> Ints:
    places = np.unique(groups, return_inverse=True)[1]
    sums = np.zeros((places.max(initial=0) + 1, counts.shape[1]), np.int64)
    np.add.at(sums, places, counts)
    return sums


def _spread(fine: Ints, coarse: Ints) -> tuple[float, float]:
    """The log likelihood that the finer rows gain, and its price if their spread is estimated from them."""
    gain = log_likelihood(fine) - log_likelihood(coarse)
    chance = (len(fine) - len(coarse)) * (int(np.count_nonzero(coarse.sum(axis=0))) - 1) / 2
    return gain, chance * (1 + math.log(gain / chance)) if gain > chance > 0 else gain


def shift_intercepts(
    data: Dataset, formula: Formula, child: int, base: Mask, shifted: Mask, chances: Floats
) -> Intercepts:
    """One for the base and one for each possible shift, which pays what its own table would with no parents."""
    if not shifted.any():
        return Intercepts([base])
    counts = regime_family_counts(data, child, ())[:, 0]
    rows = [counts[base].sum(axis=0), *counts[shifted]]
    *prices, pooled = (price_of(formula, row) for row in (*rows, np.sum(rows, axis=0)))
    sources = [base, *(np.arange(len(base)) == regime for regime in np.flatnonzero(shifted))]
    return Intercepts(sources, pooled - sum(prices) + float(np.log(chances[shifted]).sum()))


def price_of(formula: Formula, counts: Ints) -> float:
    """How far the score of a variable with no parents is below its greatest log likelihood."""
    return log_likelihood(counts) - marginal_score(formula, counts.tolist())
