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
    csv.writer(file, lineterminator="\n").writerows(rows)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    write_rows(text, rows)
    return text.getvalue()
