"""Whether whole numbers are amounts or codes."""

import re
from collections.abc import Mapping
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from cdmix.io.data.column import AnyColumn, Column, Numbers
from cdmix.io.data.labels import number, whole_numbers
from cdmix.runtime.arrays import doubled_ranks

_CODE_NAME = re.compile(
    r"(?i)(.*[ _.-])?(zip|(zip|post|postal)?code|fips|county|region|district|site|cent(er|re)|cluster|category|plate|"
    r"batch|hospital|clinic|school|occupation|industry|country)"
)
_ROWS_SAMPLED = 5000
_MOST_COMPARED = 50


def small_counts(columns: Mapping[str, AnyColumn], measured: set[str]) -> set[str]:
    """The columns with few values that are best read as counts, given those that are `measured` for certain.

    As states they would not be wrong, only wasteful. So a few counts in a file of states stay states.
    """
    rest = {name: column for name, column in columns.items() if name not in measured and isinstance(column, Column)}
    tails = {name: len(column.labels) for name, column in rest.items() if _thins_out(column)}
    long = {name for name, values in tails.items() if values > 5}
    if (len(long) + len(measured)) * 2 > len(columns) and len(long) > 2:  # A table of counts, some of them sparse.
        return {name for name, values in tails.items() if values > 2}
    return long if measured or len(long) == len(columns) else set()


def _thins_out(column: Column) -> bool:
    """Whether the values rise to one peak and then dwindle, as counts do and codes have no reason to."""
    if column.declared or len(column.labels) < 3 or not (values := whole_numbers(column.labels)):
        return False
    if len(values) != len(column.labels) or max(values) > 3 * len(values) or None in map(number, column.labels):
        return False
    tally = np.bincount([int(float(label)) for label in column.labels], column.tally())
    peak, steps = tally.argmax(), np.diff(tally) / np.sqrt(tally[1:] + tally[:-1] + 1)
    # Many zeros may make a second peak.
    peak = 1 + tally[1:].argmax() if peak == 0 else peak
    is_smooth = (steps[1:peak] > -3).all() and (steps[peak:] < 3).all()
    return bool(is_smooth and tally[-1] <= max(tally.sum() / 200, min(3, tally.mean() / 4)))


def sign_of_codes(name: str, values: NDArray[np.floating], columns: Mapping[str, AnyColumn]) -> str | None:
    """Why a column with many whole numbers may not be a measurement, to follow "since"."""
    values = values[:: (step := -(-len(values) // _ROWS_SAMPLED))]
    values = values[present := ~np.isnan(values)]
    if (values != np.floor(values)).any():
        return None
    if _CODE_NAME.fullmatch(name):
        return "its name suggests that"
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if (sizes >= 5).mean() < 0.8 or len(sizes) < 10:  # Amounts have rare extremes, and rare codes cannot be judged.
        return None
    if (np.diff(np.sqrt(sizes)) ** 2).mean() < np.sqrt(sizes).var() / 2:  # Their frequencies follow a smooth curve.
        return None
    for other, column in islice(columns.items(), _MOST_COMPARED):
        if other != name and _is_erratic(_ranks(column, step)[present], group, sizes):
            return f"'{other}' depends on it erratically"
    return None


def _ranks(column: AnyColumn, step: int) -> NDArray[np.float64]:
    if isinstance(column, Numbers):
        values = column.values[::step]
    else:
        places = np.argsort(np.argsort([(number(label) or 0.0) for label in column.labels], kind="stable"))
        values = np.append(places, -1)[column.codes[::step]]
    return doubled_ranks(values).astype(float)


def _is_erratic(values: NDArray[np.float64], group: NDArray[np.intp], sizes: NDArray[np.intp]) -> bool:
    """Whether the groups' means clearly differ, and as much between neighbours as between any two (von Neumann)."""
    means = np.bincount(group, values) / sizes
    noise = ((values - means[group]) ** 2).sum() / (len(values) - len(sizes)) + 1e-9
    overall = sizes @ (means - values.mean()) ** 2 / (len(sizes) - 1) / noise
    neighbours = (np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])).mean() / noise
    return bool(neighbours > 1 + 10 * (3 / len(sizes)) ** 0.5 and neighbours - 1 > (overall - 1) / 2)
