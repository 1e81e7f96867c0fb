"""Linear algebra on the leading block of a workspace, for matrices so small that a library call would cost more."""

import math

import numpy as np

from cdmix.regression.cholesky import cholesky
from cdmix.runtime.arrays import Floats
from cdmix.runtime.jit import inner, summing

# Added to each variance, of which the whole is 1. Copied and constant columns then leave every determinant positive.
RIDGE = 1e-10


@inner
def factorise(matrix: Floats, size: int) -> None:
    """Replace the lower triangle, which includes the ridge, with its Cholesky factor."""
    cholesky(matrix, size, size, size, math.sqrt(RIDGE))


@inner
def log_determinant(factor: Floats, size: int) -> float:
    total, product = 0.0, 1.0
    for i in range(size):
        product *= factor[i, i]
        if not 1e-100 < product < 1e100:
            total, product = total + math.log(product), 1.0
    return 2 * (total + math.log(product))


@summing
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@summing
def quick_log(x: float) -> float:
    """The logarithm of a positive number, to about 1e-15. Unlike the library's, a loop can take several at once."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # Leaves a mantissa between the roots of a half and of two.
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    tail = 1 / 11 + square * (1 / 13 + square * (1 / 15 + square * (1 / 17 + square / 19)))
    series = 1 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7 + square * (1 / 9 + square * tail))))
    return float(exponent * math.log(2) + 2 * ratio * series)
