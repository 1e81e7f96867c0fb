"""Equation 10: the mean of the DAGs' answers, and draws of the answer from its posterior."""

from typing import NamedTuple

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.graphs.sample import GraphSample
from cdmix.networks.inference.elimination import Buckets, eliminate
from cdmix.networks.inference.families import FamilyModel, PaperFamilies
from cdmix.networks.inference.models import ABSENT, Conditional, Models
from cdmix.networks.inference.planning import plan
from cdmix.networks.inference.tables import table_cells
from cdmix.networks.inference.weighting import Particles, weigh
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.drawing import systematic_sample
from cdmix.scores.dirichlet import conditional

MANY_DRAWS = 200  # Enough for their quantiles to serve as an interval.
_FEWEST_DRAWS = 40
_MOST_CELLS = 2**24  # In one model's tables, and in all the count tables together.
_MOST_PARTICLES = 2**18
_CELLS_PER_CALL = 2**24  # Ctrl-C is noticed between calls.


class Budget(NamedTuple):
    """Work is counted, not timed, so that results do not depend on the machine."""

    cells: float  # For the models that are solved exactly, together.
    runs: int  # The most models that are sampled instead.
    moves: float  # Particles times variables, for those together.
    particles: int  # The fewest for each row of a sampled model's answer.


THOROUGH = Budget(cells=1e8, runs=1000, moves=3e7, particles=1000)
QUICK = Budget(cells=1e6, runs=40, moves=5e5, particles=100)


class Average(NamedTuple):
    table: Floats  # [across, target]
    each: Floats  # Each model's own table. One that was too dense to solve has the mean of those that were sampled.
    sampled: float  # The weight of the models that were too dense to solve.
    error: float  # The largest standard error that sampling them adds.


class Solver:
    """Answers a query in the given models: exactly in the cheapest, as far as the budget goes, and else by sampling."""

    def __init__(
        self, families: FamilyModel, models: Models, query: Conditional, weights: Floats, budget: Budget, seed: int
    ) -> None:
        cases = families.cases
        self._cases, self._models, self._query, self._weights, self._budget = cases, models, query, weights, budget
        self._rng = np.random.default_rng(seed)
        self._shape = 1 if query.across == ABSENT else cases.sizes[query.across], cases.sizes[query.target]
        cells = table_cells(cases, models, query)
        self._order, self._work = plan(cases.sizes, models, query, cells, min(budget.cells, _MOST_CELLS))
        self._solved = _cheapest(self._work, budget.cells) & (self._work <= _MOST_CELLS)
        cells[~self._used_by(self._solved)] = 0
        counted = _cheapest(cells, _MOST_CELLS)
        self._solved &= np.append(counted, True)[models.choice].all(axis=1)
        self._offset = np.append(0, np.cumsum(cells * counted)).astype(np.int64)
        self._shapes = families.tables(models, query, self._offset)

    def average(self) -> Average:
        each, weights = np.empty((len(self._weights), *self._shape)), self._weights
        each[self._solved] = self._exact(np.flatnonzero(self._solved), drawing=False)
        dense, error = np.flatnonzero(~self._solved), 0.0
        sampled = float(weights[dense].sum())
        if len(dense):
            runs, shares = dense, weights[dense] / sampled
            # Each run stands for a like share of the posterior, so a few rare models cost few runs.
            most = max(2, round(self._budget.runs * sampled))
            if len(dense) > most:
                runs, shares = dense[systematic_sample(shares, most, self._rng.random())], np.full(most, 1 / most)
            tables, worth = self._approximate(runs, self._budget.moves * sampled, drawing=False)
            each[dense] = np.tensordot(shares, tables, 1)
            between = tables.var(axis=0, ddof=1).max() / most if len(dense) > most else 0
            error = sampled * float(np.sqrt(max(between, (shares**2 * self._shape[0] / 4 / worth).sum())))
        return Average(np.tensordot(weights, each, 1), each, sampled, error)

    def draws(self, count: int) -> Floats:
        """Answers with both the model and its tables drawn from the posterior. Costly models get fewer."""
        work = max(float(self._weights[self._solved] @ self._work[self._solved]), 1)
        affordable = max(self._budget.cells / 25 / work, min(MANY_DRAWS, self._budget.cells / 5 / work), _FEWEST_DRAWS)
        dense = max(self._weights[~self._solved].sum(), 1e-9)
        count = int(min(count, affordable, max(MANY_DRAWS, MANY_DRAWS / dense)))
        runs = systematic_sample(self._weights, count, self._rng.random())
        solved = self._solved[runs]
        tables = np.empty((len(runs), *self._shape))
        tables[solved] = self._exact(runs[solved], drawing=True)
        if not solved.all():
            tables[~solved] = self._approximate(runs[~solved], self._budget.moves * (~solved).mean(), drawing=True)[0]
        return tables

    def _exact(self, runs: Ints, drawing: bool) -> Floats:
        out, largest = np.empty((len(runs), np.prod(self._shape))), int(self._work[runs].max(initial=1))
        space, step = Buckets.of(self._cases.sizes, largest + out.shape[1]), max(1, _CELLS_PER_CALL // largest)
        problem = self._cases.sizes, self._models, self._query, self._order, self._offset, self._shapes
        for start in range(0, len(runs), step):
            part = slice(start, start + step)
            eliminate(*problem, runs[part], drawing, self._seed(), space, out[part])
        return conditional(out.reshape(-1, *self._shape))

    def _approximate(self, runs: Ints, moves: float, drawing: bool) -> tuple[Floats, Floats]:
        families = (self._models.choice[runs] != ABSENT).sum()
        count = max(min(moves / families, _MOST_PARTICLES), self._budget.particles * self._shape[0])
        space, out = Particles.of(self._cases, int(count)), np.zeros((len(runs), *self._shape))
        problem = self._cases, self._models, self._query
        worth = [
            weigh(*problem, run, drawing, self._seed(), space, table) for run, table in zip(runs, out, strict=True)
        ]
        return conditional(out), np.array(worth)

    def _used_by(self, chosen: Mask) -> Mask:
        used = np.zeros(len(self._models.start), dtype=bool)  # The last place takes ABSENT.
        used[self._models.choice[chosen]] = True
        return used[:-1]

    def _seed(self) -> int:
        return int(self._rng.integers(2**32))


def pair_tables(
    data: Dataset, graphs: GraphSample, x: str, y: str, *, ess: float = 1, seed: int = 0
) -> tuple[Floats, Floats]:
    """P(Y | X = x) and P(Y | manip(X = x)) by Equation 10, with a row for each x. Quick, for use in bulk."""
    families, models, tables = PaperFamilies(data, ess), Models.of_sample(graphs), []
    for manipulated in False, True:
        query = Conditional.of(data, y, {}, {})._replace(across=data.index[x])
        query.cut[query.across] = manipulated
        parts, place = models.bearing_on(query)
        tables.append(Solver(families, parts, query, np.bincount(place) / len(place), QUICK, seed).average().table)
    return tables[0], tables[1]


def _cheapest(costs: Floats, budget: float) -> Mask:
    """Marks as many as the budget allows, cheapest first."""
    order, chosen = np.argsort(costs, kind="stable"), np.empty(len(costs), dtype=bool)
    chosen[order] = np.cumsum(costs[order]) <= budget
    return chosen
