"""The regimes in which a variable follows its parents differently from the rest."""

import math
from collections.abc import Sequence

import numpy as np

from cdmix.counting.tables import regime_family_counts
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Mask

_REPORTED = 0.002  # The level at which a shift is said to be there, shared among all the variables and regimes.


def shifts_given(data: Dataset, compared: Mask, dag: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    """The (variable, regime), among those `compared`, that clearly differ from the observed cases or the largest."""
    found, level = [], _REPORTED / max(compared.size, 1)
    rank = [(not regime.observed, -cases) for regime, cases in data.regime_cases.items()]
    for child in np.flatnonzero(compared.sum(axis=1) > 1).tolist():
        odd, usual = (
            differing(data, child, dag[child], compared[child], level),
            min(np.flatnonzero(compared[child]), key=rank.__getitem__),
        )
        if odd[usual]:  # Then it is the others that are shifted.
            odd = compared[child] & (np.arange(len(odd)) != usual)
        found += [(child, regime) for regime in np.flatnonzero(odd).tolist()]
    return found


def differing(data: Dataset, child: int, parents: Sequence[int], compared: Mask, level: float) -> Mask:
    """Those of the `compared` regimes that differ at this level. The largest is the standard, and is never one.

    One odd regime makes all the others differ from the rest, so the oddest are set aside before they are judged.
    """
    found = np.zeros(len(compared), dtype=bool)
    if compared.sum() < 2:
        return found
    counts = regime_family_counts(data, child, parents).astype(float)
    largest = np.where(compared, counts.sum(axis=(1, 2)), -1).argmax()
    while len(left := np.flatnonzero(compared & ~found)) > 1:
        surprise = np.where(left == largest, 0, _surprise(counts[left]))
        if surprise.max() <= -math.log(level):
            break
        found[left[surprise > max(-math.log(level), surprise.max() / 2)]] = True
    return found


def dependent_within(data: Dataset, child: int, parent: int, regime: int, level: float) -> bool:
    """Whether the two are associated in the regime's own cases."""
    table = regime_family_counts(data, child, [parent])[regime]
    return bool(_surprise(table[:, None].astype(float)).max() > -math.log(level))


def _surprise(counts: Floats) -> Floats:
    """For each regime of [regime, parents' state, state], about -log p from the better of two G² tests.

    One looks for a change that is the same in every row of the table, and the other for any change.
    """
    pooled, cases = counts.sum(axis=0), counts.sum(axis=2, keepdims=True)
    totals = np.maximum(pooled.sum(axis=1, keepdims=True), 1)
    shares, rest = pooled / totals, 1 - cases / totals
    expected = cases * shares
    freedom = (((cases > 0) & (rest > 0))[..., 0] * (np.count_nonzero(pooled, axis=1) - 1)).sum(axis=1)
    anywhere = _half_g(counts, expected) + _half_g(pooled - counts, pooled - expected)
    # G² runs high in sparse tables, where Pearson's statistic has the right mean. That has long tails where G² has not.
    pearson = (counts - expected) ** 2 / np.maximum(expected * rest, 1e-300) * (1 - 1 / totals) * (rest > 0)
    anywhere = np.minimum(anywhere, pearson.sum(axis=(1, 2)) / 2)
    # Where a regime has most of a row's cases, it pulls the expected counts towards its own.
    pull = (cases * rest).sum(axis=(1, 2)) / np.maximum(cases.sum(axis=(1, 2)), 1)
    everywhere = _half_g(counts.sum(axis=1), expected.sum(axis=1)) / np.maximum(pull, 1e-9)
    states = np.count_nonzero(pooled.sum(axis=0))
    return np.maximum(_log_tail(anywhere, freedom), _log_tail(everywhere, np.minimum(freedom, states - 1)))


def _half_g(counts: Floats, expected: Floats) -> Floats:
    logs = np.log(np.maximum(counts, 1) / np.maximum(expected, 1e-300))
    return np.asarray((counts * logs).reshape(len(counts), -1).sum(axis=1))


def _log_tail(half: Floats, freedom: Floats) -> Floats:
    """-log P(chi-square > 2 half), by Chernoff's bound with the first term of its correction."""
    mean = np.maximum(freedom / 2, 0.25)
    ratio = np.maximum(half / mean, 1)
    bound = mean * (ratio - 1 - np.log(ratio))
    return np.asarray((bound + np.log1p(np.sqrt(2 * np.pi * mean) * (ratio - 1))) * (freedom > 0))
