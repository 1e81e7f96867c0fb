"""Sheets of a workbook, as text. A cell that could not be read never becomes an empty one."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from cdmix.io.data.sheet_xml import check_calculated, check_extent, check_open_document, sheet_parts
from cdmix.io.sheets import csv_text
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import find_name, listed, spelled

Rows = list[list[Any]]


def sheets_as_csv(content: bytes, wanted: Sequence[str]) -> dict[str, bytes]:
    """The chosen sheets as CSV, so that titles, empty rows and labels are treated as in any other file."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [find_name(name, book.sheet_names, "a sheet of the workbook") for name in wanted] or book.sheet_names
        parts = sheet_parts(content, names)
        sheets = {}
        for name in names:
            with within(f"sheet '{name}'"):
                if name in parts:
                    check_extent(parts[name])
                has_merges = name not in parts or not parts[name].is_open_document
                sheets[name] = _rows(book.get_sheet_by_name(name, load_merged_cells=has_merges), has_merges)
    except (CalamineError, zipfile.BadZipFile, SyntaxError, KeyError) as error:
        raise InputError(f"cannot be read as a workbook ({error}). Save it again, or as CSV.") from None
    if not names:
        raise InputError("has no sheets. Save it again, or as CSV.")
    filled = [name for name in names if sheets[name]] or names[:1]
    if not wanted:  # A sheet of notes has one cell a row.
        filled = [name for name in filled if any(_cells_in(row) > 1 for row in sheets[name])] or filled
    if len(filled) > 1 and not wanted:
        raise InputError(f"has several sheets ({listed(filled)}). Give `sheet=` for each that holds cases.")
    for name in filter(parts.__contains__, filled):
        with within(f"sheet '{name}'"):
            check_calculated(parts[name])
            check_open_document(parts[name])
    return {name: _as_csv(sheets[name]) for name in filled}


def _rows(sheet: CalamineSheet, has_merges: bool) -> Rows:
    """The cells, with a merged cell's value in each place that it covers."""
    rows: Rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    filled = list(map(_cells_in, rows))
    widest = max(filled, default=0)
    header = next((row for row, cells in enumerate(filled) if cells * 2 > widest), 0)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else ():
        is_title = top >= len(rows) or (right > left and top < header)
        for row in () if is_title else rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    return rows


def _cells_in(row: list[Any]) -> int:
    return len(row) - row.count("")


def _as_csv(rows: Rows) -> bytes:
    return csv_text(list(map(_text, row)) for row in rows).encode()


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return str(cell).upper() if isinstance(cell, bool) else spelled(cell)
