"""Tables from whatever the user gave."""

import codecs
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cdmix.io.data.formats import FORMATS, WORKBOOKS, check_is_text
from cdmix.io.data.options import Options
from cdmix.io.data.table import Table
from cdmix.io.files import read_bytes, typed_path
from cdmix.io.inputs import note_input
from cdmix.runtime.errors import InputError, within

STANDARD_INPUT = Path("-")
LARGEST_FILE = 4 * 10**9


def load_tables(source: Any, options: Options) -> list[Table]:
    paths = [source] if isinstance(source, str | os.PathLike) else source
    if isinstance(paths, Sequence | Iterator):
        tables = [table for path in _distinct_paths(list(paths)) for table in _from_path(path, options)]
    else:
        from cdmix.io.data.frames import from_object

        tables = [from_object(source, options)]
    for table in tables:
        if not table.rows:
            raise InputError(f"{table.place}: has a header but no cases. Add a row for each.")
        if options.skip_rows and not table.row_numbers[0]:
            raise InputError(f"{table.place}: `skip_rows=` is for text files and workbooks. Drop it.")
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
    from cdmix.io.data.frames import from_object

    place = "standard input" if path == STANDARD_INPUT else str(path)
    inner = Path(path.stem if path.suffix.lower() == ".gz" else path.name)
    suffix, stem = inner.suffix.lower(), "" if path == STANDARD_INPUT else inner.stem
    with within(place):
        content = _content(path)
    if suffix in FORMATS:
        with within(place):
            loaded = FORMATS[suffix].load(content)
        return [from_object(loaded, options, place, stem)]
    if suffix in WORKBOOKS:
        from cdmix.io.data.workbooks import sheets_as_csv

        with within(place):
            sheets = sheets_as_csv(content, options.sheet)
        return [
            parse(text, f"{place}, sheet '{name}'", name if len(sheets) > 1 else stem, options)
            for name, text in sheets.items()
        ]
    with within(place):
        check_is_text(content, suffix)
    try:
        if options.encoding != "utf-8":
            content = content.decode(options.encoding).encode()
        if b"\0" not in content:
            return [parse(content.removeprefix(codecs.BOM_UTF8), place, stem, options)]
    except UnicodeError:
        pass
    raise InputError(
        f"{place}: is not text in {options.encoding.upper()}. Name its encoding, such as `encoding='cp1252'` or "
        "`encoding='utf-16'`, or save it as CSV in UTF-8."
    )


def _content(path: Path) -> bytes:
    if path != STANDARD_INPUT:
        return read_bytes(path, LARGEST_FILE, "Split it into several files.", holds="cases")
    with suppress(io.UnsupportedOperation):
        note_input(sys.stdin.fileno(), "cases")
    content = io.BytesIO()
    while piece := sys.stdin.buffer.read(2**24):
        content.write(piece)
        if content.tell() > LARGEST_FILE:
            raise InputError(f"holds more than the limit of {LARGEST_FILE // 10**6:,} MB. Split it into several files.")
    return content.getvalue()
