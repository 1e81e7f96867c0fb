"""The G² test of conditional independence on observed and experimental cases."""

import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.independence.design import Design
from cdmix.independence.g_squared.search import Batch, advance
from cdmix.independence.g_squared.statistic import log_p_block
from cdmix.independence.g_squared.sweeps import SweepBatch, advance_sweeps
from cdmix.independence.g_squared.workspace import Workspace
from cdmix.independence.protocol import (
    MOST_GIVEN,
    IndependenceTest,
    Pairs,
    Sepset,
    SepsetQuery,
    Sweep,
    Swept,
)
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.threads import in_threads

_BATCH = 2048
_SMALLEST_BATCH = 64  # Fewer queries do not repay starting a thread.
_WORTH_THREADS = 1000  # Variables in a round's sweeps.
_WORK_IN_CALL = 2**28  # Nanoseconds, roughly, if each test reads every row.
_MOST_IN_TILE = 512  # Variables whose bit sets stay in cache together.
_CLEAR_SHARE = 0.01  # Of alpha, for the observed cases alone. The level rises by at most this share.


class GSquared(IndependenceTest):
    """No answer depends on the number of threads.

    With `observed_first`, a search or a sweep passes over any set given which the observed cases alone show
    clear dependence. That is dependence within a regime, so the test on all cases need not be made.

    A table for each of very many small regimes is slow. So they share strata, except to confirm that a pair is related.
    """

    def __init__(self, design: Design, threads: int = 1, observed_first: bool = False) -> None:
        super().__init__(design)
        data, self._threads = design.data, threads
        self._spaces = [Workspace.of(design, self.contexts)]
        apart = observed_first and len(design.cases) > 1 and next(iter(design.cases)) == data.regimes[0]
        self._observed = (
            _one_regime(data.take(data.regime == 0), self.model, threads)
            if apart and data.regimes[0].observed
            else None
        )
        coarse = design.coarse()
        self._coarse = GSquared(coarse, threads, observed_first) if coarse else None
        self._may_shift = _may_shift(data) if coarse else np.zeros(0, bool)
        table_cells = min(data.rows, len(design.cases) * data.sizes.mean()) * data.sizes.mean()
        self._tests_in_call = max(1, int(_WORK_IN_CALL / (256 + data.rows + 30 * table_cells)))

    def log_ps(self, x: int, candidates: Sequence[int] | Ints, given: Sequence[int] = ()) -> Floats:
        if self._coarse and len(given) and x < len(self.variables):
            return self._coarse.log_ps(x, candidates, given)
        xs = _checked([x], len(self.variables) + len(self.contexts))
        ys, members = _checked(candidates, len(self.variables)), _checked(given, len(self.variables))
        out = np.full((1, len(ys)), math.nan)
        if len(members) <= MOST_GIVEN:
            for start in range(0, len(ys), self._tests_in_call):
                part = slice(start, start + self._tests_in_call)
                log_p_block(self._spaces[0], xs, ys[part], members, False, 0.0, out[:, part])
        return out.ravel()

    def associated_pairs(self, alpha: float, progress: Progress = no_progress) -> Pairs:
        if self._coarse:
            return self._confirmed(self._coarse.associated_pairs(alpha, progress), alpha)
        nodes, log_alpha = np.arange(len(self.variables), dtype=np.int64), math.log(alpha)
        side = min(_MOST_IN_TILE, math.isqrt(self._tests_in_call))
        starts = range(0, len(nodes), side)
        spaces = self._lanes(len(starts))
        for space in spaces:
            space.subcritical[:] = 0

        def tile(corner: tuple[int, int], lane: int) -> Pairs:
            xs, ys = (nodes[start : start + side] for start in corner)
            out = np.zeros((len(xs), len(ys)))
            log_p_block(spaces[lane], xs, ys, nodes[:0], True, log_alpha, out)
            i, j = np.nonzero(~(out > log_alpha) & (xs[:, None] < ys))
            return Pairs(xs[i], ys[j], out[i, j])

        tiles: list[Pairs] = []
        for row, start in enumerate(starts):
            tiles += in_threads(tile, [(start, other) for other in starts[row:]], self._threads)
            progress(len(tiles), math.comb(len(starts) + 1, 2))
        x, y, log_p = map(np.concatenate, zip(*tiles, strict=True))
        order = np.argsort(x, kind="stable")
        return Pairs(x[order], y[order], log_p[order])

    def _search(self, queries: Sequence[SepsetQuery], alpha: float, first: bool, progress: Progress) -> list[Sepset]:
        if self._coarse and all(max(query[:2]) < len(self.variables) for query in queries):
            return self._coarse._search(queries, alpha, first, progress)
        size = _BATCH if self._threads == 1 else min(_BATCH, max(_SMALLEST_BATCH, len(queries) // (4 * self._threads)))
        found: list[Sepset] = []
        wave, nodes = 4 * self._threads * size, len(self.variables) + len(self.contexts)
        for start in range(0, len(queries), wave):
            starts = range(start, min(start + wave, len(queries)), size)
            batches = [Batch.of(queries[i : i + size], len(self.variables), nodes) for i in starts]
            while waiting := [batch for batch in batches if batch.done < len(batch.queries)]:
                self._advance(advance, waiting, alpha, first)
                progress(start + sum(batch.done for batch in batches), len(queries))
            for batch in batches:
                found += batch.found()
        return found

    def sweep(self, sweeps: Sequence[Sweep], alpha: float) -> list[Swept]:
        if self._coarse:
            return self._coarse.sweep(sweeps, alpha)
        shared = self._threads > 1 and sum(len(sweep.variables) for sweep in sweeps) > _WORTH_THREADS
        step = max(1, -(-len(sweeps) // (4 * self._threads if shared else 1)))
        batches = [SweepBatch.of(sweeps[start : start + step]) for start in range(0, len(sweeps), step)]
        while waiting := [batch for batch in batches if not batch.finished]:
            self._advance(advance_sweeps, waiting, alpha)
        return [swept for batch in batches for swept in batch.answers()]

    def where_set(self, variable: int, was_set: bool = True) -> Self:
        view = super().where_set(variable, was_set)
        view._observed = view._coarse = None
        view._spaces = [self._spaces[0]._replace(scope=int(variable), was_set=bool(was_set))]
        view._threads = 1
        return view

    def _confirmed(self, screened: Pairs, alpha: float) -> Pairs:
        """Pooling can relate two variables only if both differ between the regimes."""
        log_p = screened.log_p.copy()
        for i in np.flatnonzero(self._may_shift[screened.x] & self._may_shift[screened.y]):
            log_p[i] = self.log_p(screened.x[i], screened.y[i])
        kept = ~(log_p > math.log(alpha))
        return Pairs(screened.x[kept], screened.y[kept], log_p[kept])

    def _advance(self, advance: Callable[..., None], batches: Sequence[object], alpha: float, *options: bool) -> None:
        """Carry each batch on for a moment. Below the log p-value `clear`, the observed cases alone settle a test."""
        spaces = observed = self._lanes(len(batches))
        log_alpha, clear = math.log(alpha), -math.inf
        if self._observed and alpha < 1:
            observed, clear = self._observed._lanes(len(batches)), log_alpha + math.log(_CLEAR_SHARE)

        def work(batch: object, lane: int) -> None:
            advance(spaces[lane], observed[lane], batch, log_alpha, clear, *options)

        in_threads(work, batches, self._threads)

    def _lanes(self, jobs: int) -> list[Workspace]:
        """A workspace for each thread, once there is work for more than one."""
        while jobs > 1 and len(self._spaces) < self._threads:
            self._spaces.append(self._spaces[0].twin())
        return self._spaces


def _one_regime(data: Dataset, model: str, threads: int) -> GSquared:
    return GSquared(Design.of(data.changed(regimes=[()], regime=0), model), threads)


def _may_shift(data: Dataset) -> Mask:
    """Whether each variable shows any sign of differing by regime: Pearson's chi-square is a deviation too high."""
    shifting = np.zeros(len(data.variables), bool)
    for variable, (codes, states) in enumerate(zip(data.codes, data.sizes, strict=True)):
        table = np.bincount(data.regime * states + codes, data.weights, len(data.regimes) * states).reshape(-1, states)
        rows, columns = table.sum(axis=1), table.sum(axis=0)
        statistic = data.cases * ((1 / np.maximum(rows, 1)) @ table**2 @ (1 / np.maximum(columns, 1)) - 1)
        freedom = (np.count_nonzero(rows) - 1) * (np.count_nonzero(columns) - 1)
        shifting[variable] = statistic > freedom + math.sqrt(2 * freedom)
    return shifting


def _checked(nodes: Sequence[int] | Ints, limit: int) -> Ints:
    """Compiled code does not check its indexes."""
    array = np.array(nodes, dtype=np.int64)
    if array.size and array.view(np.uint64).max() >= limit:
        raise IndexError(f"expected nodes from 0 to {limit - 1}, but got {nodes}")
    return array
