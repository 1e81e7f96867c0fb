"""The study's unit of work: a batch of data sets for one pair, evaluated over the whole grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from cdmix.networks.network import Network
from cdmix.posteriors.pair.three_hypotheses import PairBelief, PairCounts, three_hypotheses
from cdmix.runtime.arrays import Floats
from cdmix.study.cases import forward_counts, multinomial_counts, nested, steps_of_grid
from cdmix.study.metrics import Truth, choices, errors
from cdmix.study.nesting import grid_data
from cdmix.study.pairs import Pair
from cdmix.study.seeds import generator

# A batch is large enough to hide Python's overhead, and small enough to stay in cache and to lose little if killed.
_BATCH_CELLS = 400_000
_BATCH_CELLS_OF_SIX = 20_000
_BATCH_FORWARD_CASES = 200_000

# The measures of a data set. A method other than the paper's has all four parts, for a comparison on the same cases.
ERRORS, PAPERS_ERRORS, CHOICES, PAPERS_CHOICES = slice(0, 3), slice(3, 6), slice(6, 12), slice(12, 18)


class Batch(NamedTuple):
    pair: Pair
    first: int
    size: int


@dataclass(frozen=True)
class Design:
    """All that a worker needs, besides its batch."""

    network: Network
    m: tuple[int, ...]
    n: tuple[int, ...]
    sampler: str
    ess: float
    seed: tuple[int | str, ...]
    hypotheses: int = 3
    measured: str = "pair"

    @property
    def measures(self) -> int:
        return int(ERRORS.stop if (self.hypotheses, self.measured) == (3, "pair") else PAPERS_CHOICES.stop)

    def cells(self, pair: Pair) -> int:
        """The size of one data set's count tables over the whole grid."""
        return len(self.m) * len(self.n) * len(self.network.states[pair.x]) * len(self.network.states[pair.y])

    def batches(self, pair: Pair, data_sets: int) -> Iterator[Batch]:
        most = (_BATCH_CELLS if self.hypotheses == 3 else _BATCH_CELLS_OF_SIX) // self.cells(pair)
        if self.sampler == "forward":
            most = min(most, _BATCH_FORWARD_CASES // max(1, self.m[-1] + self.n[-1]))
        most = max(1, most) if self.measured == "pair" else 1
        return (Batch(pair, first, min(most, data_sets - first)) for first in range(0, data_sets, most))

    def evaluate(self, batch: Batch) -> tuple[Floats, Truth]:
        """Draw and learn from the batch's data sets. The result is shaped (data sets, n, m, measures)."""
        _keep_freed_memory()
        x, y, relation = batch.pair
        truth, rng = Truth.of(self.network, x, y), generator(*self.seed, x, y, batch.first)
        if self.measured == "all":
            counts, belief = self._from_every_variable(x, y, rng)
        else:
            counts, belief = self._from_the_pair(batch, truth, rng)
        papers = three_hypotheses(counts, self.ess)
        if belief is None:
            return errors(papers, truth, relation), truth
        parts = errors(belief, truth, relation), errors(papers, truth, relation), choices(belief), choices(papers)
        return np.concatenate(parts, axis=-1), truth

    def _from_the_pair(
        self, batch: Batch, truth: Truth, rng: np.random.Generator
    ) -> tuple[PairCounts, PairBelief | None]:
        """The counts, and the belief from them unless it is the paper's."""
        steps = steps_of_grid(self.m, self.n)
        if self.sampler == "forward":
            counts = nested(forward_counts(self.network, batch.pair.x, batch.pair.y, steps, batch.size, rng), steps)
        else:
            counts = nested(multinomial_counts(truth, steps, batch.size, rng), steps)
        if self.hypotheses == 3:
            return counts, None
        from cdmix.posteriors.pair.six_hypotheses import six_hypotheses

        return counts, six_hypotheses(counts, self.ess)

    def _from_every_variable(self, x: str, y: str, rng: np.random.Generator) -> tuple[PairCounts, PairBelief | None]:
        from cdmix.study.every_variable import network_belief, pair_counts, whole_cases  # Which loads numba.

        def stacked(cells: Sequence[Any]) -> Any:
            return np.reshape(cells, (1, len(self.n), len(self.m), *np.shape(cells[0])))

        counts, beliefs = [], []
        for data in grid_data(whole_cases(self.network, x, y, self.m[-1], self.n[-1], rng), [x, y], self.m, self.n):
            counts.append(pair_counts(data, x, y))
            beliefs.append(network_belief(data, x, y, self.hypotheses, self.ess, int(rng.integers(2**63))))
        posterior, *predictions = map(stacked, zip(*beliefs, strict=True))
        return PairCounts(*map(stacked, zip(*counts, strict=True))), PairBelief(
            list(np.moveaxis(posterior, -1, 0)), *predictions
        )


@cache
def _keep_freed_memory() -> None:
    """Free one large block, after which glibc reuses smaller ones. Fetching them afresh takes a third of the time."""
    np.empty(30 * 2**20, dtype=np.uint8)
