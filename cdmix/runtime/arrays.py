"""Short names for the types of array, and what NumPy lacks for them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Words = NDArray[np.uint64]
Mask = NDArray[np.bool_]


def distinct_rows(rows: NDArray[Any]) -> tuple[Ints, Ints]:
    """One place of each distinct row, and each row's place among those. Far faster than `unique` along an axis."""
    keys = rows if rows.shape[1] == 1 else np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
    distinct, place = np.unique(keys.ravel(), return_inverse=True)
    first = np.empty(len(distinct), dtype=np.int64)
    first[place] = np.arange(len(place))
    return first, place


def doubled_ranks(values: NDArray[Any]) -> Ints:
    """Twice each value's place in order. Equal values share the middle of their places."""
    ordered = np.sort(values)
    return ordered.searchsorted(values) + ordered.searchsorted(values, "right")


def mean_and_sd(values: Floats, weights: NDArray[Any] | None = None) -> tuple[float, float]:
    """Of values in any unit, even where their squares would overflow or vanish."""
    unit = float(np.abs(values).max()) or 1.0
    mean = float(np.average(values / unit, weights=weights))
    return mean * unit, float(np.sqrt(np.average((values / unit - mean) ** 2, weights=weights))) * unit
