"""The Cholesky factor of a workspace's leading block, which is so small that a library call would cost more."""

import math

import numpy as np

from cdmix.runtime.arrays import Floats
from cdmix.runtime.jit import inner


@inner
def cholesky(matrix: Floats, given: int, second: int, size: int, least: float) -> None:
    """Replace the lower triangle with its Cholesky factor, whose diagonal is `least` for a column that adds nothing.

    The columns from `second` on are not regressed on those from `given` to `second`. That block is left holding the
    correlations between the two ends' whitened residuals. The plain factor has both at `size`.
    """
    for i in range(size):
        row, begin = matrix[i], second if i >= second else given
        for j in range(i + 1):
            other, rest = matrix[j], row[j]
            for k in range(np.uint64(min(j, given))):
                rest -= row[k] * other[k]
            for k in range(np.uint64(begin if j >= begin else given), np.uint64(j)):
                rest -= row[k] * other[k]
            if j < i:
                row[j] = rest / other[j] if other[j] > least else 0.0
            else:
                row[i] = math.sqrt(rest) if rest > least * least else least
    for i in range(second, size):
        for j in range(given, second):
            for k in range(second, i):
                matrix[i, j] -= matrix[i, k] * matrix[k, j]
            matrix[i, j] = matrix[i, j] / matrix[i, i] if matrix[i, i] > least else 0.0
