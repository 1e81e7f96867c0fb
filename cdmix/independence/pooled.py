"""One test from the same test on several fillings of the gaps, so that a filled value is no evidence.

This is the rule D2 of Li, Meng, Raghunathan & Rubin (1991), which shrinks the mean chi-square by the share of the
information that is missing. A few fillings gauge that share badly, and too low where a network filled them all alike.
So it is held between the share of cases that lack either end of the test, and the share that lack any of its variables.
"""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import chdtrc, chdtri

from cdmix.data.dataset import Dataset
from cdmix.data.intents import with_intents_targeted
from cdmix.data.regime import Regime
from cdmix.independence.protocol import IndependenceTest, Sepset, SepsetQuery
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.progress import Progress

_FEWEST_CASES = 10  # That have all of a test's variables.
_SMALLEST_LOG_P = -600.0  # Below it a p-value would underflow, and its log falls by half the chi-square.
_BEYOND_DOUBT = 4  # Times the log of alpha.


class PooledTest(IndependenceTest):
    """`tests` are on the fillings of `data`. One whose filling led to another design is left out."""

    def __init__(self, data: Dataset, tests: Sequence[IndependenceTest]) -> None:
        first = tests[0]
        self.variables, self.model, self.balanced = first.variables, first.model, first.balanced
        self.regimes, self.cases, self.copies = first.regimes, first.cases, first.copies
        self.contexts, self.populations = first.contexts, first.populations
        design = self.contexts, self.populations, self.copies
        self._tests = [test for test in tests if (test.contexts, test.populations, test.copies) == design]
        self._freedom = data.freedom
        self._measured = np.array([data.measured(name) for name in data.variables])
        self._row_cases = data.row_cases
        targeted = with_intents_targeted(data, unless_always=True)
        self._regimes, self._regime = targeted.regimes, targeted.regime

    def log_ps(self, x: int, candidates: Sequence[int] | Ints, given: Sequence[int] = ()) -> Floats:
        ys = np.asarray(candidates, dtype=np.int64)
        log_ps = np.array([test.log_ps(x, ys, given) for test in self._tests])
        freedom = self._freedom[ys] * (self._freedom[x] if x < len(self.variables) else 1)
        squares = _chi_square(log_ps, freedom)
        least, most, testable = self._known_shares(x, ys, given)
        known = np.clip(1 / (1 + (1 + 1 / len(squares)) * _variance(np.sqrt(squares))), least, most)
        pooled = _log_p(np.maximum(known * squares.mean(axis=0) - (1 - known) * freedom, 0), freedom)
        return np.where(testable, pooled, math.nan)

    def where_set(self, variable: int, was_set: bool = True) -> Self:
        view = super().where_set(variable, was_set)
        view._tests = [test.where_set(variable, was_set) for test in self._tests]
        inside = np.array([(self.variables[variable] in regime.targets) == was_set for regime in self._regimes])
        # A treatment with which all complied counts as set in every row.
        view._row_cases = self._row_cases * inside[self._regime] if inside.any() else self._row_cases
        return view

    def _search(self, queries: Sequence[SepsetQuery], alpha: float, first: bool, progress: Progress) -> list[Sepset]:
        """One filling's own search is far quicker, and the set that it finds settles most queries."""
        found, log_alpha = [], math.log(alpha)
        for query, hint in zip(queries, self._tests[0].search(queries, alpha, first=first), strict=True):
            log_p = math.nan if math.isnan(hint.log_p) else self.log_p(query.x, query.y, hint.given)
            is_settled = (first and log_p > log_alpha) or log_p < _BEYOND_DOUBT * min(log_alpha, math.log(0.01))
            found.append(Sepset(log_p, hint.given) if is_settled else self._search_one(query, log_alpha, first))
            progress(len(found), len(queries))
        return found

    def _known_shares(self, x: int, ys: Ints, given: Sequence[int]) -> tuple[Floats, Floats, Mask]:
        """The shares of the evidence in the cases that have every variable, and both ends. And whether it will do."""
        ends = self._measured[ys]
        if x < len(self.variables):
            groups, ends = self._row_cases[None], ends & self._measured[x]
        else:
            groups = np.array([self._cases_in(one) for one in (*self.contexts, *self.populations)[x - len(self.index)]])
        every = ends & self._measured[list(given)].all(axis=0)
        whole, with_every, with_ends = groups.sum(axis=1, keepdims=True), groups @ every.T, groups @ ends.T
        # The variances of two regimes add.
        least, most = ((1 / whole.clip(1)).sum() / (1 / part.clip(1)).sum(axis=0) for part in (with_every, with_ends))
        return least, most, (with_every >= np.minimum(whole, _FEWEST_CASES)).all(axis=0)

    def _cases_in(self, regime: Regime) -> Floats:
        """By row. A test may have merged conditions that have the same targets, and left them no name."""
        inside = np.array([regime in (one, one._replace(name="")) for one in self._regimes])
        return self._row_cases * inside[self._regime] if inside.any() else self._row_cases


def _variance(values: Floats) -> Floats:
    return np.asarray(((values - values.mean(axis=0)) ** 2).sum(axis=0) / max(len(values) - 1, 1))


def _chi_square(log_p: Floats, freedom: Ints) -> Floats:
    held = np.clip(log_p, _SMALLEST_LOG_P, 0)
    return np.asarray(chdtri(freedom, np.exp(held)) + 2 * (held - log_p.clip(-1e12, 0)))


def _log_p(square: Floats, freedom: Ints) -> Floats:
    held = np.minimum(square, chdtri(freedom, math.exp(_SMALLEST_LOG_P)))
    return np.asarray(np.log(chdtrc(freedom, held)) - (square - held) / 2)
