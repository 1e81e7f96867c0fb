"""The named columns of one file, sheet or DataFrame."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cdmix.io.data.column import AnyColumn, Column
from cdmix.io.data.labels import clean
from cdmix.io.data.names import Names
from cdmix.runtime.errors import InputError


@dataclass
class Table:
    place: str  # For messages.
    stem: str  # What a condition calls the whole table.
    columns: dict[str, AnyColumn]
    row_numbers: NDArray[np.int64]  # As a spreadsheet shows them.
    annotations: frozenset[str] = frozenset()  # Columns that are variables only if an option names them.

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def names(self) -> Names:
        return Names(self.columns)

    def column_of(self, name: str, job: str) -> AnyColumn:
        if name not in self.columns:
            raise InputError(f"{self.place}: has no column '{name}' of {job}. Add it.")
        return self.columns[name]

    def at(self, row: int, name: str) -> str:
        return f"{self.place}, row {self.row_numbers[row]}, column '{name}'"


def named(place: str, header: Sequence[str], columns: Sequence[AnyColumn]) -> dict[str, AnyColumn]:
    """The columns by name, without row names or the empty columns that trailing separators make."""
    names = [clean(name) for name in header]
    found: dict[str, AnyColumn] = {}
    for i, (name, column) in enumerate(zip(names, columns, strict=True)):
        if not name or re.fullmatch(r"Unnamed: \d+(\.\d+)?", name):
            if i == 0 or is_empty(column):
                continue
            raise InputError(
                f"{place}: column {i + 1} has cells but no name. Name it, or remove any title above the header."
            )
        if name in found:
            raise InputError(
                f"{place}: columns {names.index(name) + 1} and {i + 1} are both called '{name}'. "
                "Rename one, and check that the first row is the header."
            )
        found[name] = column
    if not found:
        raise InputError(f"{place}: has no named columns. Put the variables' names in the first row.")
    return found


def is_empty(column: AnyColumn) -> bool:
    gaps = column.gaps()
    return gaps is not None and bool(gaps.all())


def from_file(
    place: str, stem: str, header: Sequence[str], columns: Sequence[AnyColumn], first_row: int, skipped: Sequence[int]
) -> Table:
    """A file's table, without its empty rows or those that are to be skipped."""
    found = named(place, header, columns)
    first = columns[0]
    row_numbers = np.arange(len(first.codes if isinstance(first, Column) else first.values)) + first_row
    for row in skipped:
        if row not in row_numbers:
            raise InputError(f"{place}: `skip_rows=` names row {row}, which is not among the rows below the header.")
    dropped = np.ones(len(row_numbers), dtype=bool)
    for column in columns:
        gaps = column.gaps()
        dropped &= False if gaps is None else gaps
        if not dropped.any():
            break
    dropped[[row - first_row for row in skipped]] = True
    if dropped.any():
        kept = ~dropped
        found, row_numbers = {name: column.take(kept) for name, column in found.items()}, row_numbers[kept]
    return Table(place, stem, found, row_numbers)
