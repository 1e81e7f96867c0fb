"""Parsing the rows below the header, with pandas."""

import csv
import io
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdmix.io.data.column import AnyColumn, Codes, Column, Numbers, code_type, looked_up
from cdmix.io.data.labels import Labels, has_thousands_points, number
from cdmix.io.data.layout import Layout, dialect, trimmed
from cdmix.io.sheets import NUMBER
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import counted
from cdmix.runtime.threads import thread_count

PIECE_CELLS = 2**20  # pandas goes down each column in turn, which is slow once the cells outgrow the cache.
PIECE_BYTES_A_COLUMN = 2**15  # Each piece costs a fixed time for each column, so wide files need large pieces.
MOST_THREADS = 8
WIDEST_IN_CATEGORIES = 1000
FEWEST_BYTES_FOR_NUMBERS = 2**20
_FEW = 20  # Distinct cells in the first rows.
# A first row of these keeps every column as text. pandas would otherwise read the categories 1, 01 and 1.0 as one.
_NOT_A_NUMBER = "\x01"
_SHORT = np.dtype("S8")  # Cells that fit can be compared as integers. pandas cuts longer ones without a word.

Part = tuple[Codes, NDArray[np.object_]]  # Some rows of a column, and the cells that their codes stand for.


def parsed_columns(content: bytes, layout: Layout, place: str, missing: Labels = ()) -> Iterator[AnyColumn]:
    """The columns below the header, with their cells as written; or, for a large file's measurements, as numbers."""
    width = max(layout.width, len(layout.header))
    cell_bytes = 1 + fmean([len("".join(row)) / len(row) for row in layout.first_rows] or [0])
    size = max(int(PIECE_CELLS * cell_bytes), PIECE_BYTES_A_COLUMN * width)
    pieces = _pieces(content, layout, width, size, place)
    measured = _measured(layout) if len(content) > FEWEST_BYTES_FOR_NUMBERS else []
    gaps = dict.fromkeys(measured, ("", *(token for token in missing if number(token) is None)))
    parse = partial(_parsed, separator=layout.separator, width=width, types=_types(layout, width, measured), gaps=gaps)
    with ThreadPoolExecutor(thread_count(MOST_THREADS)) as pool:
        parsed = list(pool.map(parse, pieces))
    return (_joined([parts.popleft() for parts in parsed]) for _ in range(width))  # Each part is freed once joined.


def _measured(layout: Layout) -> list[int]:
    """The columns whose first cells are numbers, and of many values. To hold each cell as text would be very slow."""
    return [
        i
        for i, cells in enumerate(zip(*layout.first_rows, strict=False))
        if len(set(cells)) > _FEW
        and all(NUMBER.fullmatch(cell or "0") for cell in cells)
        and not has_thousands_points(cells)
    ]


def _types(layout: Layout, width: int, measured: list[int]) -> Any:
    """The quickest type for each column. Categories come second, as pandas sorts them and is slow to set each up."""
    if width > WIDEST_IN_CATEGORIES:
        return dict.fromkeys(set(range(width)).difference(measured), object) if measured else object
    types: dict[int, Any] = dict.fromkeys(range(width), "category")
    for i, cells in zip(range(width), zip(*layout.first_rows, strict=False), strict=False):
        if len(set(cells)) > _FEW:
            types[i] = object
        elif 0 < max(len(cell.encode()) for cell in cells) < _SHORT.itemsize:
            types[i] = _SHORT
    for i in measured:  # pandas then gives numbers, or text for a piece that has anything else.
        del types[i]
    return types


def _parsed(rows: memoryview, separator: str, width: int, types: Any, gaps: dict[int, Labels]) -> deque[Part | Floats]:
    asked: Any = types if types is object else types.copy()  # Other threads may change them.
    text = b"".join(
        (separator.join(["0.0" if i in gaps else _NOT_A_NUMBER for i in range(width)]).encode(), b"\n", rows)
    )
    frame = pd.read_csv(
        io.BytesIO(text),
        sep=separator,
        # It is slow, and only quotes need it.
        skipinitialspace=b'"' in text and dialect(separator)["skipinitialspace"],
        header=None,
        usecols=range(width),  # Passes over trailing separators.
        dtype=asked,
        na_filter=bool(gaps),
        na_values=gaps or None,
        keep_default_na=False,
        skip_blank_lines=False,  # Messages count them.
        low_memory=False,
    )
    if types is object:
        return deque(map(_coded, frame.to_numpy().T))
    parts = [_short(column.values) if asked.get(i) is _SHORT else _coded(column.values) for i, column in frame.items()]
    if cut := [i for i, part in enumerate(parts) if part is None]:
        types.update(dict.fromkeys(cut, "category"))  # For the later pieces too.
        return _parsed(rows, separator, width, types, gaps)
    return deque(part for part in parts if part is not None)


def _short(cells: Any) -> Part | None:
    """None if a cell fills its space, and so may have been cut."""
    codes, integers = pd.factorize(np.ascontiguousarray(cells, _SHORT).view(np.uint64)[1:], size_hint=16)
    distinct = integers.view(_SHORT).tolist()
    if any(len(cell) == _SHORT.itemsize for cell in distinct):
        return None
    return codes.astype(code_type(len(distinct))), np.array([cell.decode() for cell in distinct], dtype=object)


def _coded(cells: Any) -> Part | Floats:
    if cells.dtype == float:
        return np.array(cells[1:])
    if isinstance(cells, pd.Categorical):
        codes, distinct = cells.codes, np.array(cells.categories, dtype=object)
    else:
        codes, distinct = pd.factorize(np.asarray(cells, object), use_na_sentinel=False)
    distinct[pd.isna(distinct)] = ""
    if distinct[codes[0]] == _NOT_A_NUMBER or codes[0] not in codes[1:]:  # The row that was added.
        distinct[codes[0]] = ""
    return codes[1:].astype(code_type(len(distinct)), copy=False), distinct


def _joined(given: Sequence[Part | Floats]) -> AnyColumn:
    if not any(isinstance(part, tuple) for part in given):
        return Numbers(np.concatenate(given))
    parts = [part if isinstance(part, tuple) else _as_text(part) for part in given]
    if len(parts) == 1:
        return Column(tuple(parts[0][1].tolist()), parts[0][0])
    codes, cells = zip(*parts, strict=True)
    places, distinct = pd.factorize(np.concatenate(cells))
    lookups = np.split(places.astype(code_type(len(distinct))), np.cumsum(list(map(len, cells[:-1]))))
    return Column(tuple(distinct.tolist()), np.concatenate(list(map(looked_up, lookups, codes, strict=True))))


def _as_text(values: Floats) -> Part:
    labels, codes, _ = Numbers(values).text()
    return codes + 1, np.array(["", *labels], dtype=object)


def _pieces(content: bytes, layout: Layout, width: int, size: int, place: str) -> Iterator[memoryview]:
    """Runs of whole rows, none of them ragged. pandas would fill a short row with gaps, and cut a long one."""
    cuts = [layout.start]
    while cuts[-1] < len(content):
        cuts.append(content.find(b"\n", cuts[-1] + size) + 1 or len(content))
    view = memoryview(content)
    for start, end in pairwise(cuts):
        if not _is_even(content[start:end], layout.separator, width):
            yield from (view[a:b] for a, b in pairwise(_checked_cuts(content, start, layout, width, size, place)))
            return
        yield view[start:end]


def _is_even(rows: bytes, separator: str, width: int) -> bool:
    """Whether each line is empty or plainly has `width` cells, judged by its separators and quotation marks alone."""
    rows = rows if rows.endswith(b"\n") else rows + b"\n"
    marks = rows.translate(None, bytes(set(range(256)).difference(f'{separator}"\r\n'.encode())))
    lines = {line.replace(b'""', b"") for line in set(marks.splitlines())}
    full = separator.encode() * (width - 1)
    if lines <= {full} and (b"\r" not in marks or marks.count(b"\r\n") == rows.count(b"\r\n")):
        return True
    # A line with one cell leaves no more marks than an empty one.
    return lines <= {full, b""} and marks.count(separator.encode()) == len(full) * sum(map(bool, rows.splitlines()))


def _checked_cuts(content: bytes, start: int, layout: Layout, width: int, size: int, place: str) -> list[int]:
    """Go through the rest row by row, to name a ragged one, and to cut where no quoted cell is open."""
    cuts, end = [start], start

    def lines() -> Iterator[str]:
        nonlocal end
        file = io.BytesIO(content)
        file.seek(start)
        for line in io.TextIOWrapper(file, encoding="utf-8", newline=""):
            end += len(line.encode())
            yield line

    named = len(layout.header)
    row = above = layout.header_row + len(content[layout.start : start].splitlines())
    try:
        for row, cells in enumerate(csv.reader(lines(), strict=True, **dialect(layout.separator)), above + 1):
            if len(cells) != width and (filled := trimmed(cells)) and (len(cells) < named or len(filled) > width):
                raise InputError(
                    f"{place}, row {row}: has {counted(len(cells), 'cell')}, but the header in row {layout.header_row} "
                    f"has {named:,}. Mend the ragged row, or remove any title or note around the table."
                )
            if end >= cuts[-1] + size or end == len(content):
                cuts.append(end)
    except csv.Error:
        raise InputError(f"{place}, row {row + 1}: a quotation mark is not closed. Close it or remove it.") from None
    return cuts
