"""The regimes in which a variable follows its parents differently from the rest."""

import math
from collections.abc import Sequence

import numpy as np

from cdmix.counting.tables import regime_family_counts
from cdmix.data.dataset import Dataset
from cdmix.independence.chi_square import log_tail
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.jit import compiled, inner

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
    counts = regime_family_counts(data, child, parents)
    largest = np.where(compared, np.einsum("ijk->i", counts), -1).argmax()
    while True:
        surprise = _surprise(counts, compared & ~found)
        surprise[largest] = 0
        if surprise.max() <= -math.log(level):
            return found
        found |= surprise > max(-math.log(level), surprise.max() / 2)


def _surprise(counts: Ints, compared: Mask) -> Floats:
    out = np.empty(len(counts))
    _surprises(counts, compared, counts[compared].sum(axis=0), np.empty((2, counts.shape[2])), out)
    return out


def dependent_within(data: Dataset, child: int, parent: int, regime: int, level: float) -> bool:
    """Whether the two are associated in the regime's own cases."""
    table = regime_family_counts(data, child, [parent])[regime]
    return bool(_surprise(table[:, None].copy(), np.ones(len(table), dtype=bool)).max() > -math.log(level))


@compiled
def _surprises(counts: Ints, compared: Mask, pooled: Ints, sums: Floats, out: Floats) -> None:
    """For each compared regime of [regime, parents' state, state], -log p from the better of two tests.

    One looks for a change that is the same in every row of the table, and the other for any change. That one takes
    the lesser of two statistics, since G² runs high in sparse tables, and Pearson's where a state is rare.
    """
    regimes, rows, states = counts.shape
    for regime in range(regimes):
        half = pearson = freedom = pull = size = 0.0
        for state in range(states):
            sums[0, state] = sums[1, state] = 0
        for row in range(rows if compared[regime] else 0):
            cases = total = 0
            for state in range(states):
                cases, total = cases + counts[regime, row, state], total + pooled[row, state]
            share = cases / max(total, 1)
            for state in range(states if 0 < cases < total else 0):
                everyone = pooled[row, state]
                if everyone:
                    seen, expected = counts[regime, row, state], share * everyone
                    half += _log_ratio(seen, expected) + _log_ratio(everyone - seen, everyone - expected)
                    pearson += (seen - expected) ** 2 / (expected * (1 - share)) * (1 - 1 / total)
                    sums[0, state], sums[1, state], freedom = (
                        sums[0, state] + seen,
                        sums[1, state] + expected,
                        freedom + 1,
                    )
            if 0 < cases < total:  # With most of a row's cases, a regime pulls the expected counts towards its own.
                freedom, pull, size = freedom - 1, pull + cases * (1 - share), size + cases
        common, occurring = 0.0, 0
        for state in range(states):
            common, occurring = common + _log_ratio(sums[0, state], sums[1, state]), occurring + (sums[1, state] > 0)
        anywhere = log_tail(min(2 * half, pearson), freedom)
        out[regime] = -min(anywhere, log_tail(2 * common * size / pull, occurring - 1.0)) if freedom else 0


@inner
def _log_ratio(seen: float, expected: float) -> float:
    return seen * math.log(seen / expected) if seen else 0.0
