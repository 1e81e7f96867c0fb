"""New cases of discrete variables, drawn and weighed under Dirichlet tables with the BDeu prior."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, softmax

from cdmix.effects.planning.doubts import Doubt
from cdmix.effects.planning.evidence import Cases
from cdmix.runtime.arrays import Floats, Ints, Mask

MOST_CELLS = 5000


class _Rows(NamedTuple):
    """Each distinct case once, with its count, so that many cases cost little more than few."""

    run: Ints  # Numbers the [world, design].
    cases: Ints
    codes: NDArray[np.uint8]  # By [variable, row].

    def split(self, variable: int, chances: Floats, rng: np.random.Generator) -> _Rows:
        counts = rng.multinomial(self.cases, chances)
        row, state = np.nonzero(counts)
        codes = self.codes.take(row, axis=1)
        codes[variable] = state
        return _Rows(self.run[row], counts[row, state], codes)


def largest_table(doubt: Doubt, cases: Cases) -> float:
    """The cells of the doubt's largest family. A continuous variable has no end of them."""
    sizes = [cases.states(variable) or math.inf for variable in doubt.variables]
    return max(math.prod(sizes[member] for member in (child, *parents)) for child, parents in doubt.families)


class TableSimulator:
    def __init__(self, doubt: Doubt, cases: Cases) -> None:
        self._doubt, self._sizes = doubt, [cases.states(variable) for variable in doubt.variables]
        codes = np.array([cases.column(variable) for variable in doubt.variables], np.uint8)
        self._counts: list[Floats] = []  # Each family's Dirichlet posterior, by [state of the parents, state].
        for child, parents in doubt.families:
            cells = math.prod(self._sizes[member] for member in (child, *parents))
            weights = cases.natural_weights([doubt.variables[child]])
            counts = np.bincount(self._cell(0, codes, (*parents, child)), weights, cells)
            self._counts.append(np.asarray(counts + cases.ess / cells, float).reshape(-1, self._sizes[child]))
        weights = cases.usual_weights([doubt.variables[variable] for variable in doubt.given])
        if not weights.any():  # With no cases, any states may come together.
            codes = np.random.default_rng(0).integers(self._sizes, size=(1000, len(codes)), dtype=np.uint8).T
            weights = np.ones(codes.shape[1])
        pattern = np.zeros(len(weights), np.int64)
        for variable in doubt.given:
            pattern = np.unique(self._cell(pattern, codes, [variable]), return_inverse=True)[1]
        self._patterns = codes[:, np.unique(pattern, return_index=True)[1]]
        self._pattern_shares = np.bincount(pattern, weights) / weights.sum()

    def evidence(self, truths: Ints, targets: Mask, cases: int, rng: np.random.Generator) -> Floats:
        hypotheses, firsts, worlds = np.unique(truths, return_index=True, return_counts=True)
        drawn = [self._draw(*each, targets, cases, rng) for each in zip(hypotheses, worlds, strict=True)]
        run = np.concatenate([rows.run + first * len(targets) for rows, first in zip(drawn, firsts, strict=True)])
        rows = _Rows(run, np.concatenate([rows.cases for rows in drawn]), np.hstack([rows.codes for rows in drawn]))
        evidence = np.zeros((len(truths), len(targets), len(self._counts)))
        runs, weights = len(truths) * len(targets), rows.cases.astype(float)
        for family, ((child, parents), old) in enumerate(zip(self._doubt.families, self._counts, strict=True)):
            row = self._cell(rows.run, rows.codes, parents)
            cells = _log_rise(old.ravel(), self._cell(row, rows.codes, [child]), weights, runs)
            terms = cells - _log_rise(old.sum(axis=1), row, weights, runs)
            evidence[..., family] = terms.reshape(len(truths), -1) * ~targets[:, child]
        return evidence

    def _draw(self, hypothesis: int, worlds: int, targets: Mask, cases: int, rng: np.random.Generator) -> _Rows:
        counts = rng.multinomial(cases, self._pattern_shares, worlds * len(targets))
        run, pattern = np.nonzero(counts)
        rows = _Rows(run, counts[run, pattern], self._patterns[:, pattern])
        for variable in self._doubt.given:
            if targets[:, variable].any():
                chances = np.eye(self._sizes[variable])[rows.codes[variable]]
                chances[targets[rows.run % len(targets), variable]] = 1 / self._sizes[variable]
                rows = rows.split(variable, chances, rng)
        for family in self._doubt.hypotheses[hypothesis]:
            (child, parents), (world, design) = self._doubt.families[family], np.divmod(rows.run, len(targets))
            tables = _dirichlet(np.tile(self._counts[family], (worlds, 1)), rng)
            chances = tables.take(self._cell(world, rows.codes, parents), axis=0)
            chances[targets[design, child]] = 1 / self._sizes[child]
            rows = rows.split(child, chances, rng)
        return rows

    def _cell(self, start: Any, codes: NDArray[np.uint8], members: Sequence[int]) -> Any:
        for member in members:
            start = start * np.int64(self._sizes[member]) + codes[member]
        return start


def _dirichlet(counts: Floats, rng: np.random.Generator) -> Floats:
    """A draw for each row. It is made in logs, since gamma draws of a tiny shape round to 0."""
    logs = np.log(rng.standard_gamma(counts + 1)) - rng.standard_exponential(counts.shape) / counts
    return np.asarray(softmax(logs, 1))


def _log_rise(old: Floats, cell: Ints, weights: Floats, runs: int) -> Floats:
    """For each run, the sum over its cells of log Gamma(old + new) - log Gamma(old)."""
    new = np.bincount(cell, weights)
    occurring = np.flatnonzero(new > 0)
    run, place = np.divmod(occurring, len(old))
    return np.bincount(run, gammaln(old[place] + new[occurring]) - gammaln(old)[place], runs).astype(float)
