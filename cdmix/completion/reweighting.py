"""From selected cases to a count table that has the population's proportions.

The table's size decides how much evidence it seems to hold. A pair's design effect (Kish 1965; Rao & Scott 1981) is
the variance of its weighted association, over that in a random sample as large as the weights' sum.
"""

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np
from numpy.random import Generator

from cdmix.data.dataset import MOST_CASES, Dataset
from cdmix.data.selection import ArcCosts, Selection
from cdmix.graphs.traversal import parent_matrix
from cdmix.runtime.arrays import Floats, Mask, mean_and_sd
from cdmix.runtime.drawing import systematic_counts

_RAKINGS = 50
_CELLS_AT_ONCE = 2**22
_SORTED_BY = 12  # Variables.
_UNSEEN = 5  # An arc that the sample itself does not show pays this many times over.


def population_weights(data: Dataset, selection: Selection, cases: Floats) -> Floats:
    """For one case of each row, where the rows have these numbers of `cases`. Shares describe the observed regimes."""
    weights = np.ones(data.rows) if selection.weights is None else selection.weights.copy()
    observed: Mask = np.array([regime.observed for regime in data.regimes])[data.regime]
    rows = observed if observed.any() else ~observed
    for _ in range(_RAKINGS if len(selection.shares) > 1 else 1):
        for name, shares in selection.shares.items():
            codes = data.column(name)[rows]
            found = np.bincount(codes, (weights * cases)[rows], len(data.states[name]))
            weights[rows] *= _factors(found / found.sum(), data.states[name], shares)[codes]
    return weights


def _factors(found: Floats, states: tuple[str, ...], shares: Mapping[str, float]) -> Floats:
    wanted = np.array([shares.get(state, 0.0) for state in states])
    rest = (1 - wanted.sum()) / max(found[wanted == 0].sum(), 1e-300)
    return np.where(wanted > 0, wanted / np.maximum(found, 1e-300), max(rest, 0)) * (found > 0)


def design_effects(data: Dataset, names: Collection[str], total: Floats, squares: Floats) -> Floats:
    """By pair, where each row's cases have weights with this `total` and this sum of `squares`."""
    leverages = [_leverage(data, name, total).astype(np.float32) for name in names]
    sums, step, unit = np.zeros((2, len(names), len(names))), max(1, _CELLS_AT_ONCE // len(names)), total.sum()
    for rows in (slice(start, start + step) for start in range(0, data.rows, step)):
        block = np.array([leverage[rows] for leverage in leverages], dtype=float)
        sums += [(block * weights[rows]) @ block.T for weights in (squares, total)]
    overall = np.full_like(sums[0], squares.sum() / unit)
    return np.asarray(np.divide(sums[0], sums[1], out=overall, where=sums[1] > 1e-9 * unit))


def _leverage(data: Dataset, name: str, total: Floats) -> Floats:
    """Each row's squared distance from the mean, in standard deviations."""
    column = data.column(name)
    if name in data.states:
        shares = np.bincount(column, total) / total.sum()
        return np.asarray(np.divide(1 - shares, shares, out=np.zeros(len(shares)), where=shares > 0)[column])
    mean, sd = mean_and_sd(column, total)
    return np.asarray(((column - mean) / (sd or 1.0)) ** 2)


def whole_counts(data: Dataset, expected: Floats, rng: Generator) -> Dataset:
    """Systematic rounding. Rows that are alike are taken in turn, so their errors cancel."""
    keys = [data.recorded(name) for name in sorted(data.variables[:_SORTED_BY], key=data.states.__contains__)]
    order = np.lexsort([*keys, data.regime])
    expected = expected * min(1, MOST_CASES / 2 / expected.sum())
    counts = np.empty(data.rows, dtype=np.int64)
    counts[order] = systematic_counts(expected[order].cumsum(), rng.random())
    return data.changed(weights=counts).take(counts > 0)


def arc_costs(data: Dataset, effects: Floats, dag: list[list[int]]) -> ArcCosts:
    """What each arc must pay on top of a score's own charge, which takes every repeat of a case for a new one.

    Selection can add edges to the sample's own graph, `dag`, but it hardly removes any.
    """
    charge = np.outer(data.freedom, data.freedom) / 2 * math.log(data.cases + 1) + math.log(len(data.variables))
    seen = parent_matrix(dag)
    unseen = np.where(seen | seen.T, 1, _UNSEEN)
    return ArcCosts(data.variables, np.maximum(effects - 1, 0) * charge * unseen)


def bootstrap(cases: Floats, count: int, rng: Generator) -> Iterator[Floats]:
    """Each row's cases in `count` Bayesian bootstrap samples, balanced so that their mean is the data's own."""
    seeds = rng.integers(2**63, size=count).tolist()
    total = sum(np.random.default_rng(seed).standard_gamma(cases) for seed in seeds)
    for seed in seeds:
        yield np.random.default_rng(seed).standard_gamma(cases) * cases * count / np.maximum(total, 1e-300)
