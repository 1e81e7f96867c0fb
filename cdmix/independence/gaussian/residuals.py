"""Regression on the columns of the test under way, by a Cholesky factor of their products."""

import math

import numpy as np

from cdmix.counting.moments import Moments
from cdmix.independence.gaussian.workspace import MOST_ROWS
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import inner, summing

_LEAST = 1e-9  # Of a column's variance. With less left, it repeats the columns before it.


@inner
def add_group(matrix: Floats, products: Floats, columns: Ints) -> None:
    for i in range(len(columns)):
        row = products[np.uint64(columns[i])]
        for j in range(i + 1):
            matrix[i, j] += row[np.uint64(columns[j])]


@summing
def move_regime(into: Floats, out_of: Floats, moments: Moments, regime: int, columns: Ints) -> None:
    first, last = moments.row_start[regime], moments.row_start[regime + 1]
    for i in range(len(columns)):
        for j in range(i + 1):
            a, b, total = moments.deviations[columns[i], first:last], moments.deviations[columns[j], first:last], 0.0
            for row in range(len(a)):
                total += a[row] * b[row]
            into[i, j] += total
            out_of[i, j] -= total


@inner
def clear(matrix: Floats, size: int) -> None:
    for i in range(size):
        for j in range(i + 1):
            matrix[i, j] = 0


@inner
def least_pivot(cases: float) -> float:
    return math.sqrt(_LEAST * cases)


@inner
def take_rows(
    rows: Floats, taken: int, moments: Moments, inverse_weight: Floats, regime: int, columns: Ints, step: int
) -> int:
    """Append every `step`th row of the regime. Returns the number now held."""
    first, size = (moments.row_start[regime] + step - 1) // step * step, len(columns)
    count = min(MOST_ROWS - taken, (moments.row_start[regime + 1] - first + step - 1) // step)
    for i in range(size + 1):
        source, target = moments.deviations[columns[i]] if i < size else inverse_weight, rows[i, taken:]
        for row in range(count):
            target[row] = source[np.uint64(first + row * step)]
    return int(taken + count)


@inner
def whiten(rows: Floats, taken: int, factor: Floats, given: int, second: int, size: int, least: float) -> None:
    """Replace each column with its residuals, scaled so that the whole stratum's squares add up to 1."""
    for i in range(size):
        own = rows[i]
        for j in range(i):
            if j < given or (j >= second) == (i >= second):
                other, slope = rows[j], factor[i, j]
                for row in range(np.uint64(taken)):
                    own[row] -= slope * other[row]
        scale = 1 / factor[i, i] if factor[i, i] > least else 0.0
        for row in range(np.uint64(taken)):
            own[row] *= scale
