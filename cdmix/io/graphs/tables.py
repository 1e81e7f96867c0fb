"""Telling a table of edges from an adjacency matrix, and cutting either into cells."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

from cdmix.graphs.graph import Graph
from cdmix.io.graphs.edge_table import end_columns, graph_from_edge_table
from cdmix.io.graphs.matrix import graph_from_matrix, is_matrix
from cdmix.io.sheets import from_text
from cdmix.runtime.errors import InputError

Rows = list[tuple[int, list[str]]]  # The cells of each row, with its line number.

_MOST_TITLE_LINES = 20
_R_ROW_NAME = re.compile(r"\d+|\[\d+,\]")


def graph_from_table(text: str) -> Graph:
    lines = io.StringIO(text, newline="").readlines()
    starts = range(min(len(lines), _MOST_TITLE_LINES))
    # Spaces come last, since a title may hold the words "from" and "to".
    for start, separator in [*((start, mark) for start in starts for mark in ",;\t"), *((s, " ") for s in starts)]:
        try:
            header, below = (_cells(lines[number : number + 1], separator) for number in (start, start + 1))
        except csv.Error:
            continue
        if end_columns(header):
            return graph_from_edge_table(start + 1, header, _without_row_names(header, _rows(lines, start, separator)))
        if is_matrix(header, below):
            return graph_from_matrix(header, _rows(lines, start, separator))
    raise InputError(
        "it has no header naming the columns `from` and `to`, nor the variables of a matrix, and it is not DOT, "
        "dagitty, Tetrad's text or a model string. Start it with the line: from,to"
    )


def _reader(lines: list[str], separator: str) -> Any:
    trimmed = (line.strip(" \r\n") + "\n" for line in lines) if separator == " " else lines
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=True)


def _cells(lines: list[str], separator: str) -> list[str]:
    return [from_text(cell.strip()) for row in _reader(lines, separator) for cell in row]


def _rows(lines: list[str], header_line: int, separator: str) -> Rows:
    return [(line, cells) for line, cells in _all_rows(lines, header_line + 1, separator) if any(cells)]


def _all_rows(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader, line = _reader(lines[start:], separator), start
    try:
        for row in reader:
            end = start + reader.line_num
            if end > line + 1 and "".join(lines[line:end]).count('"') % 2:
                raise InputError(f"line {line + 1}: a cell is not closed. Check its quotes.")
            yield line + 1, [from_text(cell.strip()) for cell in row]
            line = end
    except csv.Error as error:
        raise InputError(f"line {start + reader.line_num}: {error}. Check its quotes.") from None


def _without_row_names(header: list[str], rows: Rows) -> Rows:
    """R numbers a table's rows, and gives that column no heading."""
    width = max(place for place, name in enumerate(header, 1) if name)  # Each line may end with a separator.
    numbered = all(any(cells[width : width + 1]) and _R_ROW_NAME.fullmatch(cells[0]) for _, cells in rows)
    if numbered and not all(cells[1].isdigit() for _, cells in rows):  # Those could be numbered variables.
        return [(line, cells[1:]) for line, cells in rows]
    return rows
