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
from cdmix.independence.protocol import MOST_GIVEN, Context
from cdmix.runtime.arrays import Floats, Ints

NONE = -1
OBSERVED = -2
CONSTANT, EVER_SET, ALWAYS_SET = 1, 2, 4  # The bits of `traits`.
START, ROW, NEW_COMBINATION, SETS = range(4)  # The rows of `groups`.
MASKED, WORK = 0, 1  # Places in `notes`: what the last mask was filled for, and the nanoseconds spent, roughly.

_TABULATED = 2**16
_REMEMBERED_FREEDOM = 256


class Workspace(NamedTuple):
    """Several regimes add columns to `data`: whether a row is outside the baseline, then its regime's digits."""

    data: Index  # Its last mask is this thread's to fill.
    cells: Cells
    dense: DenseTable
    sparse: SparseTable
    heights: Ints  # For each stratum of a sparse table, the states of x in it. 0 between calls.
    variables: int
    scope: int  # Only rows that set this variable count, unless it is NONE.
    traits: Ints
    regime: NDArray[np.int32]  # Of each row.
    sole_target: Ints  # For each regime: the variable, if it sets that alone, or else OBSERVED or NONE.
    compared: Ints  # (contexts, 2): the regime and the baseline.
    scale: float  # Each n log n is a multiple of 1 / scale, so that sums are exact, whatever their order.
    n_log_n: Floats
    subcritical: Floats  # By degrees of freedom, the largest G² / 2 yet seen to pass the screen.
    family: Ints
    groups: Ints  # Each group's first cell, one of its rows, whether its conditioning states are new, and the ends set.
    sums: Floats  # Two tables of x by y, with a count, a mean and a variance in each place. 0 between calls.
    margins: Floats  # (2, states). The first is 0 between calls.
    totals: Floats  # A row for each of the three tests across regimes. 0 between calls.
    notes: Ints

    @classmethod
    def of(cls, data: Dataset, contexts: tuple[Context, ...]) -> Self:
        place = {regime.targets: i for i, regime in enumerate(data.regimes)}
        compared = np.array([[place[regime] for regime in context] for context in contexts], np.int64).reshape(-1, 2)
        extra = None
        if contexts:
            shifts = range(0, (len(data.regimes) - 1).bit_length(), 8)
            extra = np.array([data.regime != compared[0, 1], *(data.regime >> shift for shift in shifts)], np.uint8)
        sole_target = [
            data.index.get(min(regime), NONE) if len(regime) == 1 else NONE if regime else OBSERVED for regime in place
        ]
        largest_sum = 4 * (data.cases + 2) * math.log(data.cases + 2)
        scale = 2.0 ** (53 - math.ceil(math.log2(largest_sum)))
        counts = np.arange(min(data.cases + 1, _TABULATED), dtype=float)
        n_log_n = np.rint(counts * np.log(np.maximum(counts, 1)) * scale) / scale
        facts = _traits(data), data.regime, np.array(sole_target, np.int64), compared, scale, n_log_n
        return cls._around(Index.of(data, extra), len(data.variables), facts)

    def twin(self) -> "Workspace":
        """A workspace on the same data for another thread."""
        facts = self.traits, self.regime, self.sole_target, self.compared, self.scale, self.n_log_n
        return self._around(self.data._replace(masks=self.data.masks[:-1]), self.variables, facts)

    @classmethod
    def _around(
        cls, index: Index, variables: int, facts: tuple[Ints, NDArray[np.int32], Ints, Ints, float, Floats]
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
            *facts,
            np.zeros(_REMEMBERED_FREEDOM),
            np.empty(MOST_GIVEN + 8, np.int64),
            np.empty((4, rows + 1), np.int64),
            np.zeros((2, 3 * states**2)),
            np.zeros((2, MOST_STATES)),
            np.zeros((3, 4)),
            np.array([NONE, 0], np.int64),
        )


def _traits(data: Dataset) -> Ints:
    codes = data.codes if data.weights is None else data.codes[:, data.weights > 0]
    traits: Ints = (codes.min(axis=1, initial=MOST_STATES - 1) >= codes.max(axis=1, initial=0)) * np.int64(CONSTANT)
    sets = [set(targets) for targets in data.targets] or [set()]
    traits[[data.index[name] for name in set.union(*sets)]] |= EVER_SET
    traits[[data.index[name] for name in set.intersection(*sets)]] |= ALWAYS_SET
    return traits
