"""From separated text to a table."""

import csv
import logging

from cdmix.io.data.column import AnyColumn, Column, from_cells, from_numbers
from cdmix.io.data.layout import find_layout, is_triangle, unpadded
from cdmix.io.data.options import Options
from cdmix.io.data.parser import parsed_columns
from cdmix.io.data.shapes import NOT_CASES, check_shape
from cdmix.io.data.table import Table, from_file, is_empty
from cdmix.runtime.errors import InputError


def parse(content: bytes, place: str, stem: str, options: Options) -> Table:
    """The table in some UTF-8 text."""
    if is_triangle(content):
        raise InputError(f"{place}: {NOT_CASES}")
    try:
        layout = find_layout(content := unpadded(content))
    except csv.Error:
        raise InputError(f"{place}: a cell near the top never ends. Check the quotation marks.") from None
    if layout is None:
        raise InputError(f"{place}: is empty. It needs a header, and a row for each case.")
    if layout.has_title:
        logging.getLogger(__name__).info(f"{place}: took row {layout.header_row} as the header, below a title.")
    if layout.start == len(content):
        raise InputError(f"{place}: has a header but no cases. Add a row for each.")
    columns = [
        from_cells(cells.labels, cells.codes, options.missing, layout.separator == ";")
        if isinstance(cells, Column)
        else from_numbers(cells.values)
        for cells in parsed_columns(content, layout, place, options.missing)
    ]
    header = layout.header
    if len(columns) > len(header) and _has_row_names(header, columns):
        header = ["", *header]
    header = header + [""] * (len(columns) - len(header))
    table = from_file(place, stem, header, columns, layout.header_row + 1, options.skip_rows)
    if table.rows:
        check_shape(table, layout.header_row)
    return table


def _has_row_names(header: list[str], columns: list[AnyColumn]) -> bool:
    """R's write.table gives its row names no cell in the header, so the header is one short."""
    if is_empty(columns[len(header)]) and header[-1].strip().casefold() != "manipulated":
        return False
    return bool((columns[0].text().tally() == 1).all())
