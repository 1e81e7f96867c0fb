"""Running a compiled test: in threads, and in calls short enough for Ctrl-C to be noticed."""

import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from cdmix.independence.compiled.kernel import AnyWorkspace, log_p_block
from cdmix.independence.compiled.search import Batch, advance
from cdmix.independence.compiled.sweeps import SweepBatch, advance_sweeps
from cdmix.independence.design import Context, Design
from cdmix.independence.protocol import MOST_GIVEN, IndependenceTest, Pairs, Sepset, SepsetQuery, Sweep, Swept
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.threads import in_threads

_BATCH = 2048
_SMALLEST_BATCH = 64  # Fewer queries do not repay starting a thread.
_WORTH_THREADS = 1000  # Variables in a round's sweeps.
_WORK_IN_CALL = 2**28  # Nanoseconds, roughly.
_MOST_IN_TILE = 512  # Variables whose bit sets stay in cache together.
_CLEAR_SHARE = 0.01  # Of alpha, for the observed cases alone. The level rises by at most this share.


class CompiledTest[Kind: AnyWorkspace](IndependenceTest):
    """No answer depends on the number of threads. `cost` is the nanoseconds that one test may take."""

    _observed: CompiledTest[Kind] | None = None  # The test on the observed cases, if it is to be tried first.

    def __init__(
        self, design: Design, space: Callable[[Design, tuple[Context, ...]], Kind], threads: int, cost: float
    ) -> None:
        super().__init__(design)
        self._spaces, self._threads = [space(design, self.contexts + self.populations)], threads
        self._tests_in_call = max(1, int(_WORK_IN_CALL / cost))

    @property
    def _nodes(self) -> int:
        return len(self.variables) + len(self.contexts) + len(self.populations)

    def log_ps(self, x: int, candidates: Sequence[int] | Ints, given: Sequence[int] = ()) -> Floats:
        xs = _checked([x], self._nodes)
        ys, members = _checked(candidates, len(self.variables)), _checked(given, len(self.variables))
        out = np.full((1, len(ys)), math.nan)
        if len(members) <= MOST_GIVEN:
            for start in range(0, len(ys), self._tests_in_call):
                part = slice(start, start + self._tests_in_call)
                log_p_block(self._spaces[0], xs, ys[part], members, False, 0.0, out[:, part])
        return out.ravel()

    def associated_pairs(self, alpha: float, progress: Progress = no_progress) -> Pairs:
        nodes, log_alpha = np.arange(len(self.variables), dtype=np.int64), math.log(alpha)
        side = min(_MOST_IN_TILE, math.isqrt(self._tests_in_call))
        starts = range(0, len(nodes), side)
        spaces = self._lanes(len(starts))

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
        size = _BATCH if self._threads == 1 else min(_BATCH, max(_SMALLEST_BATCH, len(queries) // (4 * self._threads)))
        found: list[Sepset] = []
        wave, nodes = 4 * self._threads * size, self._nodes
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
        shared = self._threads > 1 and sum(len(sweep.variables) for sweep in sweeps) > _WORTH_THREADS
        step = max(1, -(-len(sweeps) // (4 * self._threads if shared else 1)))
        batches = [SweepBatch.of(sweeps[start : start + step]) for start in range(0, len(sweeps), step)]
        while waiting := [batch for batch in batches if not batch.finished]:
            self._advance(advance_sweeps, waiting, alpha)
        return [swept for batch in batches for swept in batch.answers()]

    def where_set(self, variable: int, was_set: bool = True) -> Self:
        view = super().where_set(variable, was_set)
        view._spaces, view._threads, view._observed = [self._spaces[0].scoped(int(variable), bool(was_set))], 1, None
        return view

    def _advance(self, advance: Callable[..., None], batches: Sequence[object], alpha: float, *options: bool) -> None:
        """Carry each batch on for a moment. Below the log p-value `clear`, the observed cases alone settle a test."""
        spaces = observed = self._lanes(len(batches))
        log_alpha, clear = math.log(alpha), -math.inf
        if self._observed and alpha < 1:
            observed, clear = self._observed._lanes(len(batches)), log_alpha + math.log(_CLEAR_SHARE)

        def work(batch: object, lane: int) -> None:
            advance(spaces[lane], observed[lane], batch, log_alpha, clear, *options)

        in_threads(work, batches, self._threads)

    def _lanes(self, jobs: int) -> list[Kind]:
        """A workspace for each thread, once there is work for more than one."""
        while jobs > 1 and len(self._spaces) < self._threads:
            self._spaces.append(self._spaces[0].twin())
        return self._spaces


def _checked(nodes: Sequence[int] | Ints, limit: int) -> Ints:
    """Compiled code does not check its indexes."""
    array = np.array(nodes, dtype=np.int64)
    if array.size and array.view(np.uint64).max() >= limit:
        raise IndexError(f"expected nodes from 0 to {limit - 1}, but got {nodes}")
    return array
