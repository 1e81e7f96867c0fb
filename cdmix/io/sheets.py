"""Writing CSV that a spreadsheet can open safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import IO

_FORMULA_START = r"'*[=+\-@\t\r]"
# Stricter than `float`, which takes `1_0` and `nan`.
NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")


def as_text(name: str) -> str:
    """A user's name, with an apostrophe before it if a spreadsheet would run it as a formula."""
    return f"'{name}" if re.match(_FORMULA_START, name) and not NUMBER.fullmatch(name) else name


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if re.match("'" + _FORMULA_START, cell) else cell


def write_rows(file: IO[str], rows: Iterable[Sequence[object]]) -> None:
    plain = csv.writer(file, lineterminator="\n")
    quoted = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in rows:  # csv leaves a lone carriage return unquoted, and it would then start a new row.
        (quoted if "\r" in "".join(map(str, row)) else plain).writerow(row)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    write_rows(text, rows)
    return text.getvalue()
