"""Refusing a file that is not one header above a row for each case."""

import re
from collections import Counter

import numpy as np

from cdmix.io.data.column import GAP, Column
from cdmix.io.data.labels import number, whole_number
from cdmix.io.data.table import Table
from cdmix.runtime.errors import InputError

NOT_CASES = "looks like a covariance or correlation matrix. Give the cases that it came from, a row for each."


def check_shape(table: Table, header_row: int) -> None:
    _check_split(table)
    _check_matrix(table)
    _check_header(table, header_row)
    _check_first_row(table)
    _check_level_counts(table)
    _check_last_row(table)


def _check_split(table: Table) -> None:
    """Refuse a lone column whose cells all hold something that would part them."""
    (name, column), *others = table.columns.items()
    if others or not isinstance(column, Column):
        return
    marks = Counter(mark for label in column.labels for mark in sorted(set(re.findall(r"[^\w.+-]", label))))
    for mark, labels in marks.most_common():
        if labels * 2 > len(column.labels) and (mark in name or number(column.labels[-1].split(mark)[-1]) is not None):
            raise InputError(
                f"{table.place}: does not split into columns, though its rows hold {mark!r}. Separate the cells with "
                "commas or tabs, with the same number in each row and no quotation marks around a whole row."
            )


def _check_matrix(table: Table) -> None:
    """Refuse a symmetric square of numbers, whole or as one triangle."""
    if not 1 < table.rows <= len(table.columns) <= table.rows + 1:
        return
    square = []
    for column in list(table.columns.values())[-table.rows :]:
        if isinstance(column, Column):
            if None in (values := [*map(number, column.labels), np.nan]):
                return
            square.append(np.array(values)[column.codes])
        else:
            square.append(column.values)
    matrix = np.array(square)
    is_symmetric = (np.isclose(matrix, matrix.T) | np.isnan(matrix + matrix.T)).all()
    if is_symmetric and (matrix.diagonal() > 0).all() and (matrix != matrix.round())[~np.isnan(matrix)].any():
        raise InputError(f"{table.place}: {NOT_CASES}")


def _check_level_counts(table: Table) -> None:
    """Refuse a first row that says how many states each column has, as some programs for networks write."""
    if table.rows < 10 or len(table.columns) < 2:
        return
    exact = novel = 0
    for column in table.columns.values():
        if not isinstance(column, Column) or (first := column.codes[0]) == GAP:
            return
        count = whole_number(column.labels[first])
        if count is None or count < len(column.labels) - 1:
            return
        is_novel = first not in column.codes[1:]
        if count < (levels := len(column.labels) - is_novel):
            return
        exact, novel = exact + (count == levels), novel + is_novel
    if min(exact, novel) * 2 > len(table.columns):
        row = table.row_numbers[0]
        raise InputError(
            f"{table.place}: row {row} looks like the number of levels in each column, not a case. "
            f"Give `skip_rows={row}` if it is, or move it down if it is a case."
        )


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
            f"Remove any title above the header, or give `skip_rows={table.row_numbers[0]}` if the row holds units. "
            "If it is a case, move it down."
        )


def _check_last_row(table: Table) -> None:
    name, column = next(iter(table.columns.items()))
    if isinstance(column, Column) and table.rows > 2 and (last := column.codes[-1]) != GAP:
        is_total = re.fullmatch(r"(grand )?totals?:?", column.labels[last], re.I)
        if is_total and last not in column.codes[:-1]:
            raise InputError(
                f"{table.at(table.rows - 1, name)}: looks like totals. Give `skip_rows={table.row_numbers[-1]}`, or "
                "move the row up if it is a case."
            )
