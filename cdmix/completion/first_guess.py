"""A first filling, from each variable's closest associates.

Values drawn from margins would weaken every association, and a network learned from those would then keep them weak.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cdmix.completion.filling import Filling
from cdmix.data.dataset import Dataset
from cdmix.regression.least_squares import least_squares
from cdmix.regression.terms import indicators
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.drawing import places_at

_MOST_DUMMIES = 8  # For one variable. Its rarer states share the baseline.
_CELLS_CONSULTED = 2 * 10**7
_ROWS_FITTED = 10_000
_PREDICTORS = 12
_PASSES = 3


def associations(data: Dataset, some: Sequence[int] | None = None) -> Floats:
    """For `some` variables, or all, against each other: their association in the rows that have both, as a z-score."""
    step = max(1, data.rows * len(data.variables) // _CELLS_CONSULTED)
    root = np.sqrt(data.row_cases)[::step]
    blocks, present = [], np.array([data.measured(name)[::step] for name in data.variables])
    for name, rows in zip(data.variables, present, strict=True):
        block = _features(data.recorded(name)[::step], len(data.states.get(name, ())), rows)
        block = (block - block[:, rows].sum(axis=1, keepdims=True) / max(rows.sum(), 1)) * rows
        block /= np.maximum(np.abs(block).max(axis=1, keepdims=True), 1e-300)
        spread = np.sqrt((block**2 * root**2).sum(axis=1, keepdims=True) / max(root**2 @ rows, 1))
        blocks.append((block * root / np.maximum(spread, 1e-300)).astype(np.float32))
    features, counted = np.concatenate(blocks), (present * root).astype(np.float32)
    widths = np.array([len(block) for block in blocks])
    starts = widths.cumsum() - widths
    own = list(range(len(blocks)) if some is None else some)
    squares = np.array([np.add.reduceat(((blocks[i] @ features.T) ** 2).sum(axis=0), starts) for i in own])
    freedom = np.outer(widths[own], widths)
    strength: Floats = (squares / np.maximum(counted[own] @ counted.T, 1) - freedom) / np.sqrt(2 * freedom)
    strength[np.arange(len(own)), own] = -np.inf
    return strength


def closest(strength: Floats, most: int) -> Ints:
    """The strongest associates in each row of `associations`."""
    return np.argsort(-strength.round(2), axis=-1, kind="stable")[..., : min(most, strength.shape[-1] - 1)]


def guess(filling: Filling, strength: Floats, rng: Generator) -> None:
    """Refill each variable by least squares on the rows that have it, with noise."""
    data, columns, sizes = filling.data, filling.columns, filling.sizes
    for _ in range(_PASSES):
        for child, gaps in filling.gaps.items():
            known, blank = np.flatnonzero(~gaps), np.flatnonzero(gaps)
            if len(known) > _ROWS_FITTED:
                known = np.sort(rng.choice(known, _ROWS_FITTED, replace=False, shuffle=False))
            rows, count = np.append(known, blank), len(known)
            predictors = [i for i in closest(strength[child], _PREDICTORS) if strength[child, i] > -np.inf]
            terms = [(data.regime, len(data.regimes)), *((columns[i], sizes[i]) for i in predictors)]
            design = np.concatenate([_features(column[rows], size, slice(None)) for column, size in terms])
            weights, own = filling.weights[known], columns[child][known]
            response = indicators(own, range(sizes[child])) if sizes[child] else own[None]
            shares = weights / weights.sum()
            design -= design[:, :count] @ shares[:, None]
            mean = response @ shares[:, None]
            fitted = mean + least_squares(design[:, :count], response, weights, 1)[0] @ design
            if sizes[child]:
                columns[child][blank] = places_at(fitted[:, count:].clip(0) + 0.01 * mean, rng.random(len(blank)))
            else:
                columns[child][blank] = fitted[0, count:] + rng.choice(own - fitted[0, :count], len(blank), p=shares)


def _features(column: NDArray[Any], size: int, rows: Mask | slice) -> Floats:
    if not size:
        return column[None].astype(float)
    commonest = np.argsort(-np.bincount(column[rows], minlength=size), kind="stable")
    return indicators(column, commonest[: max(1, min(size - 1, _MOST_DUMMIES))])
