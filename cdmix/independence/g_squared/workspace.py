"""The data as the compiled G² test reads them, with one thread's scratch space."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.bitsets import empty_sets
from cdmix.counting.cells import MOST_STATES, Cells, Index
from cdmix.counting.dense_table import DenseTable
from cdmix.counting.sparse_table import SparseTable
from cdmix.data.dataset import Dataset
from cdmix.independence.design import Context, Design
from cdmix.independence.protocol import MOST_GIVEN
from cdmix.runtime.arrays import Floats, Ints

NONE = -1
CONSTANT, EVER_SET, ALWAYS_SET = 1, 2, 4  # The bits of `traits`.
START, ROW, NEW_COMBINATION, SETS, JOINS = range(5)  # The rows of `groups`.
MASKED = 0  # The place in `notes` of what the last mask was filled for.

_TABULATED = 2**16
_REMEMBERED_FREEDOM = 256


class Workspace(NamedTuple):
    """Several regimes add columns to `data`: the steps from a row's regime to the baseline, then its digits."""

    data: Index  # Its last mask is this thread's to fill.
    cells: Cells
    dense: DenseTable
    sparse: SparseTable
    heights: Ints  # For each stratum of a sparse table, the states of x in it. 0 between calls.
    variables: int
    scope: int  # Only rows that set this variable count, unless it is NONE.
    was_set: bool  # If false, it is the other rows that count.
    corrected: bool  # Whether G² is corrected for small samples.
    traits: Ints
    regime: NDArray[np.int32]  # Of each row.
    control: Ints  # For each regime, the observed one whose stratum it shares, which may be itself, or NONE.
    compared: Ints  # (contexts, 2): the regime and the baseline.
    scale: float  # Each n log n is a multiple of 1 / scale, so that sums are exact, whatever their order.
    n_log_n: Floats
    subcritical: Floats  # By degrees of freedom, the largest G² / 2 yet seen to pass the screen.
    family: Ints
    groups: Ints  # Each group's first cell, a row, whether its conditioning states are new, the ends set, its control.
    sums: Floats  # Two tables of x by y, with a count, a mean and a variance in each place. 0 between calls.
    margins: Floats  # (2, states). The first is 0 between calls.
    totals: Floats  # A row for each of the three tests across regimes. 0 between calls.
    notes: Ints

    @classmethod
    def of(cls, design: Design, contexts: tuple[Context, ...]) -> Self:
        data = design.data
        place = {regime: i for i, regime in enumerate(data.regimes)}
        compared = np.array([[place[regime] for regime in context] for context in contexts], np.int64).reshape(-1, 2)
        extra = None
        if len(design.cases) > 1:
            steps = np.zeros(len(place), np.uint8)
            for _ in range(2):  # A baseline may have one of its own, but no more.
                steps[compared[:, 0]] = steps[compared[:, 1]] + 1
            shifts = range(0, (len(data.regimes) - 1).bit_length(), 8)
            extra = np.array([steps[data.regime], *(data.regime >> shift for shift in shifts)], np.uint8)
        control = np.full(len(place), NONE, np.int64)
        for experiment, observed in design.controls.items():
            control[[place[experiment], place[observed]]] = place[observed]
        largest_sum = 4 * (data.cases + 2) * math.log(data.cases + 2)
        scale = 2.0 ** (53 - math.ceil(math.log2(largest_sum)))
        counts = np.arange(min(data.cases + 1, _TABULATED), dtype=float)
        n_log_n = np.rint(counts * np.log(np.maximum(counts, 1)) * scale) / scale
        facts = design.model != "paper", _traits(data), data.regime, control, compared, scale, n_log_n
        return cls._around(Index.of(data, extra), len(data.variables), facts)

    def twin(self) -> Workspace:
        """A workspace on the same data for another thread."""
        facts = self.corrected, self.traits, self.regime, self.control, self.compared, self.scale, self.n_log_n
        return self._around(self.data._replace(masks=self.data.masks[:-1]), self.variables, facts)

    def scoped(self, variable: int, was_set: bool) -> Workspace:
        return self._replace(scope=variable, was_set=was_set)

    @classmethod
    def _around(
        cls, index: Index, variables: int, facts: tuple[bool, Ints, NDArray[np.int32], Ints, Ints, float, Floats]
    ) -> Self:
        rows, states = index.codes.shape[1], int(index.sizes.max())
        masks = empty_sets(len(index.masks) + 1, rows)
        masks[:-1], dense = index.masks, DenseTable.of(rows)
        return cls(
            index._replace(masks=masks),
            Cells.of(index),
            dense,
            SparseTable.of(index, len(dense.cases)),
            np.zeros(max(len(dense.cases), rows), np.int64),
            variables,
            NONE,
            True,
            *facts,
            np.zeros(_REMEMBERED_FREEDOM),
            np.empty(MOST_GIVEN + 8, np.int64),
            np.empty((5, rows + 1), np.int64),
            np.zeros((2, 3 * states**2)),
            np.zeros((2, MOST_STATES)),
            np.zeros((3, 4)),
            np.array([NONE, 0], np.int64),
        )


def _traits(data: Dataset) -> Ints:
    traits: Ints = ~data.varies * np.int64(CONSTANT)
    sets = [set(targets) for targets in data.targets] or [set()]
    traits[[data.index[name] for name in set.union(*sets)]] |= EVER_SET
    traits[[data.index[name] for name in set.intersection(*sets)]] |= ALWAYS_SET
    return traits
