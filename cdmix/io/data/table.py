"""The named columns of one file, sheet or DataFrame."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cdmix.io.data.column import GAP, AnyColumn, Column
from cdmix.io.data.labels import clean, number
from cdmix.io.data.names import Names
from cdmix.runtime.errors import InputError


@dataclass
class Table:
    place: str  # For messages.
    stem: str  # What a condition calls the whole table.
    columns: dict[str, AnyColumn]
    row_numbers: NDArray[np.int64]  # As a spreadsheet shows them.

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def names(self) -> Names:
        return Names(self.columns)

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


def from_file(place: str, stem: str, header: Sequence[str], columns: Sequence[AnyColumn], first_row: int) -> Table:
    """A file's table, without its empty rows."""
    found = named(place, header, columns)
    first = columns[0]
    row_numbers = np.arange(len(first.codes if isinstance(first, Column) else first.values)) + first_row
    empty = np.ones(len(row_numbers), dtype=bool)
    for column in columns:
        gaps = column.gaps()
        if gaps is None or not (empty := empty & gaps).any():
            break
    else:
        filled = ~empty
        found, row_numbers = {name: column.take(filled) for name, column in found.items()}, row_numbers[filled]
    table = Table(place, stem, found, row_numbers)
    _check_header(table, first_row - 1)
    _check_first_row(table)
    _check_last_row(table)
    return table


def _check_header(table: Table, header_row: int) -> None:
    """Refuse a header that is really a case, or that comes again where files were joined."""
    texts = {name: column for name, column in table.columns.items() if isinstance(column, Column)}
    echoes = [column.first_row(name) for name, column in texts.items() if name in column.labels]
    if len(echoes) == len(table.columns) > 1 and len(set(echoes)) == 1:
        raise InputError(
            f"{table.place}: row {table.row_numbers[echoes[0]]} repeats the header in row {header_row}. "
            "Remove it, or add a header if the file has none."
        )
    if len(echoes) == len(table.columns) > 1 or all("." in n and number(n) is not None for n in table.columns):
        raise InputError(f"{table.place}: row {header_row} looks like a case. Add a header with the variables' names.")


def _check_first_row(table: Table) -> None:
    """Refuse a row of units, or the true header below a title that happens to have as many cells."""
    repetitive = 0
    for column in table.columns.values():
        if table.rows < 10 or not (isinstance(column, Column) or np.isnan(column.values[0])):
            return
        if isinstance(column, Column) and (first := column.codes[0]) != GAP:
            if number(column.labels[first]) is not None or first in column.codes[1:]:
                return
            repetitive += len(column.labels) * 3 <= table.rows
    if repetitive > 1:
        raise InputError(
            f"{table.place}: row {table.row_numbers[0]} shares no value with any other, so it looks like a header. "
            "Keep one header row, with no title above it or units below it. If it is a case, move it down."
        )


def _check_last_row(table: Table) -> None:
    name, column = next(iter(table.columns.items()))
    if isinstance(column, Column) and table.rows > 2 and (last := column.codes[-1]) != GAP:
        is_total = re.fullmatch(r"(grand )?totals?:?", column.labels[last], re.I)
        if is_total and last not in column.codes[:-1]:
            raise InputError(
                f"{table.at(table.rows - 1, name)}: looks like totals. Remove the row, or move it up if it is a case."
            )
