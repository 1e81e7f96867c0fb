"""The column that says how many cases each row stands for: reading it, and recognising one that was not declared."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from cdmix.data.dataset import MOST_CASES
from cdmix.io.data.column import Column
from cdmix.io.data.labels import whole_number, whole_numbers
from cdmix.io.data.table import Table
from cdmix.runtime.errors import InputError

COUNTS_NAME = re.compile(r"n|counts?|freq|frequency", re.I)
_MOST_CROSSED = 64
_ROWS_SAMPLED = 2000
_TELLING_REPEATS = 5  # Where this many pairs of equal rows are expected, under 1 in 100 sets of cases has none.


def holds_counts(name: str, table: Table) -> bool:
    """Whole numbers, beside rows that never repeat. Unless the name says so, cases would have had to repeat."""
    column = table.columns[name]
    others = [other for other in table.columns.values() if other is not column and isinstance(other, Column)]
    if not others or len(others) < len(table.columns) - 1:
        return False
    column = column.text()
    if not (counts := whole_numbers(column.labels)):
        return False
    if COUNTS_NAME.fullmatch(name):
        is_likely = max(counts) >= (2 if len(name) > 1 else 10)
    else:
        is_likely = (max(counts) >= 10 and _is_crossed(others, table.rows)) or _is_sparse_tally(column, others)
    return is_likely and _never_repeat(others, slice(_ROWS_SAMPLED)) and _never_repeat(others, slice(None))


def _is_crossed(columns: list[Column], rows: int) -> bool:
    """Whether there is a row for most combinations of the labels."""
    sizes = [len(column.labels) + (column.gaps() is not None) for column in columns[:_MOST_CROSSED]]
    return sum(size > 1 for size in sizes) > 1 and rows <= math.prod(sizes) <= 2 * rows


def _is_sparse_tally(counts: Column, others: list[Column]) -> bool:
    """Where most combinations never occur, 1 is the commonest count, and yet some rows of cases would be equal."""
    rows = len(counts.codes)
    if len(counts.labels) < 3 or len(others) < 2 or "1" not in counts.labels or "0" in counts.labels:
        return False
    expected = rows * (rows - 1) / 2
    for column in others:
        tally = column._replace(codes=column.codes[:: 1 + rows // _ROWS_SAMPLED]).tally()
        expected *= float(tally @ (tally - 1)) / max(1, int(tally.sum()) * (int(tally.sum()) - 1))
        if expected < _TELLING_REPEATS:
            return False
    return counts.labels[int(counts.tally().argmax())] == "1"


def _never_repeat(columns: list[Column], rows: slice) -> bool:
    codes = np.stack([column.codes[rows] for column in columns], axis=1)
    return len(set(map(bytes, codes))) == len(codes)


def read_counts(table: Table, name: str) -> NDArray[np.int64]:
    column = table.column_of(name, "counts").text().seen()
    counts = [whole_number(label) for label in column.labels]
    for label, count in zip((*column.labels, ""), (*counts, 0 if column.gaps() is None else None), strict=True):
        # 1.000 is one to some people, and a thousand to others.
        if count is None or not 0 <= count <= MOST_CASES or re.fullmatch(r"[1-9]\d{0,2}\.000", label):
            raise InputError(
                f"{table.at(column.first_row(label), name)}: '{label}' is not a count. "
                f"Write a whole number that is not negative, up to {MOST_CASES:.0e}, with no separators."
            )
    return np.array(counts, dtype=np.int64)[column.codes]
