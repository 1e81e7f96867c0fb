"""The G² test across regimes, with a table for each stratum."""

import math

import numpy as np
from scipy.stats import chi2

from cdmix.independence.design import Design, contexts_of
from cdmix.independence.g_squared.test import GSquared
from tests.reference.oracle import OneAtATime


def g_squared(data, threads=1, observed_first=False, model="paper"):
    """The compiled test."""
    return GSquared(Design.of(data, model), threads, observed_first)


class PlainGSquared(OneAtATime):
    def __init__(self, data, scope=None):
        self.data, self.variables, self.scope = data, data.variables, scope
        self.contexts = [
            [regime.targets for regime in context] for context in contexts_of(Design.of(data, "paper").cases)
        ]
        weights = np.ones(data.rows, int) if data.weights is None else data.weights
        rows = zip(data.codes.T.tolist(), data.regime, weights, strict=True)
        self.rows = [(codes, data.regimes[regime].targets, weight) for codes, regime, weight in rows if weight]

    def log_p(self, x, y, given=()):
        x, y = max(x, y), min(x, y)
        if any(len({codes[end] for codes, _, _ in self.rows}) < 2 for end in (x, y) if end < len(self.variables)):
            return 0.0
        if x >= len(self.variables):
            context = self.contexts[x - len(self.variables)]
            rows = [([*codes, int(r == context[0])], r, weight) for codes, r, weight in self.rows if r in context]
            return self._test(rows, -1, y, given, lambda regime: 0, padded=False)
        ends = {self.variables[x], self.variables[y]}
        if all(ends <= regime for _, regime, _ in self.rows):
            return 0.0
        rows = [row for row in self.rows if self.scope is None or self.variables[self.scope] in row[1]]
        if not self.contexts:
            return self._test(rows, x, y, given, lambda regime: 0, padded=False)
        tests = []
        for free in [set()] + [{end} for end in ends if any(end in regime for _, regime, _ in self.rows)]:
            usable = [row for row in rows if not row[1] & (ends - free)]
            tests.append(self._test(usable, x, y, given, lambda r, free=free: frozenset() if r == free else r, True))
        tests = sorted(log_p for log_p in tests if not math.isnan(log_p))
        return min((log_p + math.log(len(tests) / rank) for rank, log_p in enumerate(tests, 1)), default=math.nan)

    def _test(self, rows, x, y, given, stratum_of, padded):
        tables, states = {}, max(2, self.data.sizes.max())
        for codes, regime, weight in rows:
            strata = tables.setdefault(tuple(codes[i] for i in given), {})
            strata.setdefault(stratum_of(regime), np.zeros((states, states)))[codes[x], codes[y]] += weight
        statistic = freedom = cases = 0
        for strata in tables.values():
            observed, expected, variance = np.zeros((3, states, states))
            for table in strata.values():
                cases += table.sum() - 1
                if table.any(axis=0).sum() > 1 and table.any(axis=1).sum() > 1:
                    fitted = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
                    padding = fitted / (table.sum() - 1) * padded
                    observed, expected = observed + table + padding, expected + fitted + padding
                    others = np.outer(table.sum() - table.sum(axis=1), table.sum() - table.sum(axis=0)) / table.sum()
                    variance += fitted * others / (table.sum() - 1)
            if (seen := observed > 0).any():
                statistic += 2 * (observed[seen] * np.log(observed[seen] / expected[seen])).sum()
                usual = (seen.any(axis=0).sum() - 1) * (seen.any(axis=1).sum() - 1)
                freedom += (variance[seen] / expected[seen]).sum() if padded else usual
        if cases < 5 * max(round(freedom), len(tables), 1):
            return math.nan
        return chi2.logsf(statistic, freedom) if freedom else 0.0
