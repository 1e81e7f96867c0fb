"""Families' counts, and rows of probabilities made from them in compiled code."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.data.dataset import Dataset
from cdmix.networks.inference.models import FREE, Conditional, Models
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.jit import compiled, inner

LEAST = 1e-100  # No probability is less, so that evidence is never impossible by underflow.
_LOG_LEAST = math.log(LEAST)
_BLOCK = 4096  # Rows that are counted together, so that their codes stay in cache.


class Cases(NamedTuple):
    """A Dataset and the prior, as compiled code takes them."""

    codes: NDArray[np.unsignedinteger[Any]]
    sizes: Ints
    weights: Ints  # Empty where each row is one case.
    regime: NDArray[np.int32]
    left_out: Mask  # The [variable, regime] whose rows do not inform the variable's table.
    ever_left_out: Mask
    ess: float
    margins: Floats  # The [variable, state] on which each row's prior is centred. Empty for the paper's prior.

    @classmethod
    def of(cls, data: Dataset, left_out: Mask, ess: float, margins: Floats) -> Self:
        left_out = left_out.copy()  # A frozen array would be compiled for separately.
        weights = np.array([] if data.weights is None else data.weights, dtype=np.int64)
        return cls(
            data.codes,
            data.sizes,
            weights,
            data.regime,
            left_out,
            np.asarray(left_out.any(axis=1)),
            float(ess),
            margins,
        )


@inner
def estimate_row(shapes: Floats, start: int, drawing: bool, row: Floats, states: int) -> None:
    """Fill `row` with the mean of the Dirichlet distribution at `shapes[start:]`, or with a draw from it."""
    largest, total = -math.inf, 0.0
    # A gamma variate of small shape underflows. It is one of shape + 1 times a factor, which is drawn in logs.
    for state in range(states if drawing else 0):
        shape = shapes[start + state]
        row[state] = -np.random.standard_exponential() / shape if shape < 1 else 0.0  # noqa: NPY002
        largest = max(largest, row[state])
    for state in range(states):
        value = shapes[start + state]
        if drawing:
            below = row[state] - largest
            value = np.random.standard_gamma(value + (value < 1)) if below > _LOG_LEAST else 0.0  # noqa: NPY002
            if _LOG_LEAST < below < 0:
                value *= math.exp(below)
        row[state] = value
        total += value
    for state in range(states):
        row[state] = max(row[state] / total, LEAST)


@inner
def seed_draws(seed: int) -> None:
    """Seed numba's generator, which each thread has to itself and which is not NumPy's global one."""
    np.random.seed(seed)  # noqa: NPY002


def table_cells(cases: Cases, models: Models, query: Conditional) -> Floats:
    """The size of each family's table, which has an axis for each free parent and one for the child."""
    lengths = np.where(query.fixed == FREE, cases.sizes, 1)[models.members]
    children = models.start[1:] - 1
    lengths[children] = cases.sizes[models.members[children]]
    return np.asarray(np.rint(np.exp2(np.minimum(np.add.reduceat(np.log2(lengths), models.start[:-1]), 100))))


def count_tables(cases: Cases, models: Models, query: Conditional, offset: Ints) -> Floats:
    """Each family's table, in `counts[offset[family] : offset[family + 1]]`. One with no room is not counted."""
    counts, cell = np.zeros(offset[-1], dtype=np.int64), np.empty(_BLOCK, dtype=np.int32)
    families, rows = np.flatnonzero(np.diff(offset)), len(cases.regime)
    step = _BLOCK * max(1, 2**14 // max(1, len(families)))  # Ctrl-C is noticed between calls.
    for first in range(0, rows, step):
        _count(cases, models, query, families, offset, first, min(first + step, rows), counts, cell)
    return counts.astype(float)


@compiled
def _count(
    cases: Cases,
    models: Models,
    query: Conditional,
    families: Ints,
    offset: Ints,
    first: int,
    stop: int,
    counts: Ints,
    cell: NDArray[np.int32],
) -> None:
    for low in range(first, stop, _BLOCK):
        high = min(low + _BLOCK, stop)
        for family in families:
            _find_cells(cases, models, query, family, low, high, cell)
            table, weights = counts[offset[family] :], cases.weights[low:high]
            for row in range(high - low):  # With no branch on the cell, since that would be mispredicted.
                table[np.uint32(max(cell[row], 0))] += (cell[row] >= 0) * (weights[row] if len(weights) else 1)


@inner
def _find_cells(
    cases: Cases, models: Models, query: Conditional, family: int, low: int, high: int, cell: NDArray[np.int32]
) -> None:
    """Each row's cell of the family's table. It is negative if the row is left out, or a fixed parent differs."""
    last = models.start[family + 1] - 1
    left_out, regime = cases.left_out[models.members[last]], cases.regime[low:high]
    for row in range(high - low):
        cell[row] = 0
    for row in range(high - low if cases.ever_left_out[models.members[last]] else 0):
        cell[row] = -np.int32(left_out[np.uint32(regime[row])])
    for i in range(models.start[family], last + 1):
        node = models.members[i]
        codes, states, state = cases.codes[node, low:high], np.int32(cases.sizes[node]), query.fixed[node]
        if state == FREE or i == last:
            for row in range(high - low):
                cell[row] = cell[row] * states + codes[row]  # A negative cell stays so, since a code is under `states`.
        else:
            for row in range(high - low):
                cell[row] = cell[row] if codes[row] == state else -1
