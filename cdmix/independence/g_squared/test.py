"""The G² test of conditional independence on observed and experimental cases."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.independence.compiled.test import CompiledTest
from cdmix.independence.design import Design
from cdmix.independence.g_squared import statistic  # noqa: F401  # It registers the kernel.
from cdmix.independence.g_squared.workspace import Workspace
from cdmix.independence.protocol import Pairs, Sepset, SepsetQuery, Sweep, Swept
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.progress import Progress, no_progress


class GSquared(CompiledTest[Workspace]):
    """With `observed_first`, a search or a sweep passes over any set given which the observed cases alone show
    clear dependence. That is dependence within a regime, so the test on all cases need not be made.

    A table for each of very many small regimes is slow. So they share strata, except to confirm that a pair is related.
    """

    def __init__(self, design: Design, threads: int = 1, observed_first: bool = False) -> None:
        data = design.data
        table_cells = min(data.rows, len(design.cases) * data.sizes.mean()) * data.sizes.mean()
        super().__init__(design, Workspace.of, threads, 256 + data.rows + 30 * table_cells)
        apart = observed_first and len(design.cases) > 1 and next(iter(design.cases)) == data.regimes[0]
        self._observed = (
            _one_regime(data.take(data.regime == 0), self.model, threads)
            if apart and data.regimes[0].observed
            else None
        )
        coarse = design.coarse()
        self._coarse = GSquared(coarse, threads, observed_first) if coarse else None
        self._may_shift = _may_shift(data) if coarse else np.zeros(0, bool)

    def log_ps(self, x: int, candidates: Sequence[int] | Ints, given: Sequence[int] = ()) -> Floats:
        if self._coarse and len(given) and x < len(self.variables):
            return self._coarse.log_ps(x, candidates, given)
        return super().log_ps(x, candidates, given)

    def associated_pairs(self, alpha: float, progress: Progress = no_progress) -> Pairs:
        if self._coarse:
            return self._confirmed(self._coarse.associated_pairs(alpha, progress), alpha)
        for space in self._spaces:
            space.subcritical[:] = 0
        return super().associated_pairs(alpha, progress)

    def _search(self, queries: Sequence[SepsetQuery], alpha: float, first: bool, progress: Progress) -> list[Sepset]:
        if self._coarse and all(max(query[:2]) < len(self.variables) for query in queries):
            return self._coarse._search(queries, alpha, first, progress)
        return super()._search(queries, alpha, first, progress)

    def sweep(self, sweeps: Sequence[Sweep], alpha: float) -> list[Swept]:
        return self._coarse.sweep(sweeps, alpha) if self._coarse else super().sweep(sweeps, alpha)

    def where_set(self, variable: int, was_set: bool = True) -> Self:
        view = super().where_set(variable, was_set)
        view._coarse = None
        return view

    def _confirmed(self, screened: Pairs, alpha: float) -> Pairs:
        """Pooling can relate two variables only if both differ between the regimes."""
        log_p = screened.log_p.copy()
        for i in np.flatnonzero(self._may_shift[screened.x] & self._may_shift[screened.y]):
            log_p[i] = self.log_p(screened.x[i], screened.y[i])
        kept = ~(log_p > math.log(alpha))
        return Pairs(screened.x[kept], screened.y[kept], log_p[kept])


def _one_regime(data: Dataset, model: str, threads: int) -> GSquared:
    return GSquared(Design.of(data.changed(regimes=[()], regime=0), model), threads)


def _may_shift(data: Dataset) -> Mask:
    """Whether each variable shows any sign of differing by regime: Pearson's chi-square is a deviation too high."""
    shifting = np.zeros(len(data.variables), bool)
    for variable, (codes, states) in enumerate(zip(data.codes, data.sizes, strict=True)):
        table = np.bincount(data.regime * states + codes, data.weights, len(data.regimes) * states).reshape(-1, states)
        rows, columns = table.sum(axis=1), table.sum(axis=0)
        pearson = data.cases * ((1 / np.maximum(rows, 1)) @ table**2 @ (1 / np.maximum(columns, 1)) - 1)
        freedom = (np.count_nonzero(rows) - 1) * (np.count_nonzero(columns) - 1)
        shifting[variable] = pearson > freedom + math.sqrt(2 * freedom)
    return shifting
