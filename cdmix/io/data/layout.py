"""Finding the separator and the header from the top of a text file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, takewhile
from typing import Any, NamedTuple

SEPARATORS = "\t;,|"
LINES_EXAMINED = 40
_SPACED_CELL = re.compile(r'"(?:[^"]|"")*"(?!\S)|[^ \r\n]+')
_TRIANGLE = re.compile(
    rb"(/covariance)?\s*+\d++[\t ,]*+\r?\n[^\n]*[A-Za-z][^\n]*+\n *N[\t ,]*+\r?\n *N[\t ,]++N[\t ,]*+(\r?\n|$)".replace(
        b"N", rb"-?[0-9.][0-9.eE+-]*+"
    )
)


class Layout(NamedTuple):
    separator: str
    header: list[str]  # Without trailing empty cells.
    header_row: int
    width: int  # The usual number of cells in a row below the header.
    start: int  # The first byte below the header.
    has_title: bool
    first_rows: Sequence[list[str]] = ()


def unpadded(content: bytes) -> bytes:
    """The text with single spaces between its cells, if runs of spaces line them up in columns."""
    lines = [line for line in _first_lines(content) if line.strip() and not line.startswith("#")]
    if not any("  " in " " + line.rstrip("\r\n") + " " for line in lines) or _punctuation_between_cells(lines):
        return content
    if not _is_even([len(_SPACED_CELL.findall(line)) for line in lines]):
        return content
    return "\n".join(" ".join(_SPACED_CELL.findall(line)) for line in re.split(r"\r\n?|\n", content.decode())).encode()


def is_triangle(content: bytes) -> bool:
    """Whether this is a matrix as Tetrad writes it: the number of cases, the names, and then rows that grow by one."""
    return bool(_TRIANGLE.match(content))


def find_layout(content: bytes) -> Layout | None:
    """None if the file has no cells."""
    lines = _first_lines(content)
    separator = _separator(lines)
    reader = csv.reader(lines, **dialect(separator))
    rows = [(row, cells, reader.line_num) for row, cells in enumerate(reader, 1) if trimmed(cells)]
    if not rows:
        return None
    usual = _commonest([len(trimmed(cells)) for _, cells, _ in rows])
    comments = len(list(takewhile(lambda row: re.match("#( |$)", row[1][0]), rows[:-1])))
    last_comment = max(0, comments - 1)  # Only this one can be the header.
    top = next((i for i in range(last_comment, len(rows)) if not _is_title(trimmed(rows[i][1]), usual)), 0)
    row, header, lines_above = rows[top]
    header = _uncommented(header, usual)
    below = [cells for _, cells, _ in rows[top + 1 :]]
    width = _commonest([len(cells) for cells in below] or [len(header)])
    start = sum(len(line.encode()) for line in islice(lines, lines_above))
    return Layout(separator, trimmed(header), row, width, start, top > 0, below)


def _first_lines(content: bytes) -> list[str]:
    lines, filled = [], 0
    for line in io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline=""):
        lines.append(line)
        filled += bool(line.strip(SEPARATORS + ' "\r\n'))
        if filled == LINES_EXAMINED:
            break
    return lines if filled else []


def _uncommented(header: list[str], usual: int) -> list[str]:
    """Without the mark that NumPy puts before a header."""
    if header[0] == "#" and len(trimmed(header)) == usual + 1:
        return header[1:]
    return [re.sub(r"^# (?!of )", "", header[0]), *header[1:]]


def dialect(separator: str) -> dict[str, Any]:
    """How a row is split, as csv's keywords. A quoted cell may follow padding."""
    return {"delimiter": separator, "skipinitialspace": separator != " "}


def trimmed(cells: list[str]) -> list[str]:
    """A row without its trailing empty cells."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _separator(lines: Sequence[str]) -> str:
    if separator := _punctuation_between_cells(lines):
        return separator
    # Single spaces are the default of R's write.table and NumPy's savetxt.
    return " " if _is_even(_widths([line for line in lines if not line.startswith("#")], " ")) else ","


def _punctuation_between_cells(lines: Sequence[str]) -> str | None:
    """The separator that splits the most rows into the same number of cells."""

    def fit(separator: str) -> tuple[int, int, int]:
        split = [width for width in _widths(lines, separator) if width > 1]
        usual = _commonest(split or [1])
        return len(split), split.count(usual), usual

    fits = {separator: fit(separator) for separator in SEPARATORS if any(separator in line for line in lines)}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and fits[best][0] * 2 > len(_widths(lines, best)) else None


def _widths(lines: Sequence[str], separator: str) -> list[int]:
    try:
        return [len(cells) for cells in csv.reader(lines, **dialect(separator)) if trimmed(cells)] or [1]
    except csv.Error:  # With the wrong separator, a wide row is one cell that is too long.
        return [1]


def _is_even(widths: Sequence[int]) -> bool:
    """Whether the rows below the first all split, and alike."""
    return len(widths) > 2 and min(widths) > 1 and len(set(widths[1:])) == 1


def _commonest(widths: Sequence[int]) -> int:
    return max(Counter(widths).items(), key=lambda item: (item[1], item[0]))[0]


def _is_title(cells: Sequence[str], usual: int) -> bool:
    if cells[0].startswith("#"):
        return len(cells) < usual or len(cells) > usual + (cells[0] == "#")
    return len(cells) * 2 <= usual
