"""Tables from text files, workbooks and DataFrames."""

import codecs
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cdmix.io.data.column import MANY, AnyColumn, Numbers, from_categories, from_cells
from cdmix.io.data.options import Options
from cdmix.io.data.table import Table, named
from cdmix.io.files import read_bytes, typed_path
from cdmix.io.sheets import write_rows
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import find_name, listed, spelled

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LARGEST_FILE = 4 * 10**9


def load_tables(source: Any, options: Options) -> list[Table]:
    paths = [source] if isinstance(source, str | os.PathLike) else source
    if isinstance(paths, Sequence | Iterator):
        tables = [table for path in _distinct_paths(list(paths)) for table in _from_path(path, options)]
    else:
        tables = [_from_frame(source, options)]
    for table in tables:
        if not table.rows:
            raise InputError(f"{table.place}: has a header but no cases. Add a row for each.")
    return tables


def _distinct_paths(given: list[Any]) -> list[Path]:
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError("a list of data must hold one path or more. Join DataFrames with pandas.concat.")
    paths: dict[str, Path] = {}
    for path in map(typed_path, given):
        if paths.setdefault(os.path.realpath(path), path) is not path:
            raise InputError(f"{path}: is given twice, which would count its cases twice. Give it once.")
    return list(paths.values())


def _from_path(path: Path, options: Options) -> list[Table]:
    from cdmix.io.data.delimited import parse

    inner = Path(path.stem if path.suffix.lower() == ".gz" else path.name)
    with within(path):
        content = read_bytes(path, LARGEST_FILE, "Split it into several files.", holds="cases")
    if inner.suffix.lower() in WORKBOOKS:
        with within(path):
            sheets = _sheets(content, options.sheet)
        return [
            parse(text, f"{path}, sheet '{name}'", name if len(sheets) > 1 else inner.stem, options.missing)
            for name, text in sheets.items()
        ]
    try:
        if options.encoding != "utf-8":
            content = content.decode(options.encoding).encode()
        if b"\0" not in content:
            return [parse(content.removeprefix(codecs.BOM_UTF8), str(path), inner.stem, options.missing)]
    except UnicodeError:
        pass
    raise InputError(
        f"{path}: is not text in {options.encoding.upper()}. Name its encoding, such as `encoding='cp1252'` or "
        "`encoding='utf-16'`, or save it as CSV in UTF-8."
    )


def _sheets(content: bytes, wanted: Sequence[str]) -> dict[str, bytes]:
    """The chosen sheets as CSV, so that titles, empty rows and labels are treated as in any other file."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [find_name(name, book.sheet_names, "a sheet of the workbook") for name in wanted] or book.sheet_names
        opened = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        sheets = {name: sheet.to_python(skip_empty_area=False) for name, sheet in opened.items()}
    except CalamineError as error:
        raise InputError(f"cannot be read as a workbook ({error}). Save it again, or as CSV.") from None
    if not names:
        raise InputError("has no sheets. Save it again, or as CSV.")
    filled = [name for name in names if sheets[name]] or names[:1]
    if not wanted:  # A sheet of notes has one cell a row.
        filled = [name for name in filled if any(len(row) - row.count("") > 1 for row in sheets[name])] or filled
    if len(filled) > 1 and not wanted:
        raise InputError(f"has several sheets ({listed(filled)}). Give `sheet=` for each that holds cases.")
    return {name: _as_csv(sheets[name]) for name in filled}


def _as_csv(rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    write_rows(text, ([str(cell).upper() if isinstance(cell, bool) else spelled(cell) for cell in row] for row in rows))
    return text.getvalue().encode()


def _from_frame(frame: Any, options: Options) -> Table:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"cannot read data from {type(frame).__name__}. Give a path, paths or a pandas DataFrame.")
    columns = [_from_series(series, options) for _, series in frame.items()]
    place = "the DataFrame"
    return Table(place, "", named(place, list(map(str, frame.columns.tolist())), columns), np.arange(len(frame)))


def _from_series(series: "pd.Series", options: Options) -> AnyColumn:
    cells = series.array
    if cells.dtype.name == "category":
        return from_categories(tuple(map(spelled, cells.categories.tolist())), cells.codes)
    try:
        codes, distinct = cells.factorize()
    except TypeError:
        raise InputError(
            f"the DataFrame: column '{series.name}' holds lists or the like. Give one value a cell, as in 'A;B'."
        ) from None
    if len(distinct) > MANY and cells.dtype.kind in "iuf":
        return Numbers(cells.to_numpy(dtype=float, na_value=np.nan))
    return from_cells([spelled(value) for value in distinct.tolist()], codes, options.missing)
