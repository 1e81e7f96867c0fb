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
from cdmix.regression.least_squares import centred, least_squares
from cdmix.regression.terms import indicators
from cdmix.runtime.arrays import Floats, Ints

_MOST_DUMMIES = 8  # For one variable. Its rarer states share the baseline.
_CELLS_CONSULTED = 2 * 10**7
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
    everywhere, columns, sizes = np.ones(filling.data.rows, dtype=bool), filling.columns, filling.sizes
    regimes = _features(filling.data.regime, len(filling.data.regimes), everywhere)
    for _ in range(_PASSES):
        for child, rows in filling.gaps.items():
            predictors = [i for i in closest(strength[child], _PREDICTORS) if strength[child, i] > -np.inf]
            others = [_features(columns[i], sizes[i], everywhere) for i in predictors]
            design, weights = np.concatenate([regimes, *others]), filling.weights * ~rows
            response = indicators(columns[child], range(sizes[child])) if sizes[child] else columns[child][None]
            total = weights.sum()
            design, mean = centred(design, weights), response @ weights / total
            slopes = least_squares(design, response, weights, 1)[0].T
            if sizes[child]:
                chances = (mean + design[:, rows].T @ slopes).clip(0) + 0.01 * mean
                columns[child][rows] = drawn_places(chances.T, rng)
            else:
                fitted = mean + slopes[:, 0] @ design
                noise = rng.choice(columns[child] - fitted, rows.sum(), p=weights / total)
                columns[child][rows] = fitted[rows] + noise


def drawn_places(weights: Floats, rng: Generator) -> Ints:
    """For each column, a row drawn in proportion to its weight."""
    running = weights.cumsum(axis=0)
    return np.asarray((running[:-1] <= rng.random(weights.shape[1]) * running[-1]).sum(axis=0))


def _features(column: NDArray[Any], size: int, rows: NDArray[np.bool_]) -> Floats:
    if not size:
        return column[None].astype(float)
    commonest = np.argsort(-np.bincount(column[rows], minlength=size), kind="stable")
    return indicators(column, commonest[: max(1, min(size - 1, _MOST_DUMMIES))])
