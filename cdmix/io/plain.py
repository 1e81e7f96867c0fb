"""Writing cases in the plain form: a column for each variable, and `manipulated`."""

import gzip
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdmix.data.dataset import Dataset
from cdmix.io.destination import check_destination, writing
from cdmix.io.sheets import as_text
from cdmix.runtime.errors import InputError

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t", ".csv.gz": ",", ".tsv.gz": "\t", ".txt.gz": "\t"}
_PADDING = b"\xff"  # No UTF-8 text holds this byte.
_BLOCK_BYTES = 2**22
_NUMBER_CELL = np.dtype("V25")  # The longest number, and its separator.


def check_plain_output(path: Path) -> str:
    """Refuse a path that cannot be written, and return its separator."""
    return _SEPARATORS[check_destination(path, _SEPARATORS, "cases")]


def write_plain(data: Dataset, path: Path) -> None:
    blocks = plain_blocks(data, check_plain_output(path))
    with writing(path, "cases") as file:
        if path.suffix.lower() != ".gz":
            file.writelines(blocks)
            return
        # With no name or time in the header, the same cases give the same bytes.
        with gzip.GzipFile("", "wb", compresslevel=2, fileobj=file, mtime=0) as zipped:
            zipped.writelines(blocks)


def plain_blocks(data: Dataset, separator: str = ",") -> Iterator[bytes]:
    """The file's bytes, some rows at a time. Each row is one case."""
    _check_names(data)
    regimes = data.regime_columns()
    yield (separator.join(_cell(name) for name in (*data.columns, *regimes)) + "\n").encode()
    labels: list[Sequence[str] | None] = [*(data.states.get(name) for name in data.columns), *regimes.values()]
    endings = [*[separator] * (len(labels) - 1), "\n"]
    cells = [None if own is None else _padded([*own, ""], ending) for own, ending in zip(labels, endings, strict=True)]
    codes = [*(_cells_of(data, name) for name in data.columns), *[data.regime] * len(regimes)]
    # Cells of one width can be laid out by NumPy, and the padding then dropped in one pass.
    layout = np.dtype([(str(i), _NUMBER_CELL if column is None else column.dtype) for i, column in enumerate(cells)])
    step = max(256, _BLOCK_BYTES // layout.itemsize)
    for first in range(0, data.rows, step):
        rows = np.empty(min(step, data.rows - first), layout)
        for i, (column, code) in enumerate(zip(cells, codes, strict=True)):
            part = code[first : first + step]
            rows[str(i)] = _numbers(part, separator) if column is None else column.take(part)
        yield rows.tobytes().translate(None, _PADDING)


def _cells_of(data: Dataset, name: str) -> NDArray[Any]:
    """A gap is NaN, or the code after the last state's."""
    if name not in data.gaps:
        return data.column(name)
    gap = np.nan if name in data.continuous else np.int64(len(data.states[name]))
    return np.where(data.gaps[name], gap, data.recorded(name))


def _numbers(values: NDArray[np.floating[Any]], ending: str) -> NDArray[np.void]:
    """Each in the fewest digits that read back as the same number. A gap is blank."""
    cells = np.array([f"{value!r}{ending}" for value in values.tolist()], f"S{_NUMBER_CELL.itemsize}")
    cells[np.isnan(values)] = ending
    return np.frombuffer(cells.tobytes().replace(b"\0", _PADDING), _NUMBER_CELL)


def _check_names(data: Dataset) -> None:
    for name in data.columns:
        if name.casefold() == "manipulated":
            raise InputError(f"the variable '{name}' has the name of the column of targets. Rename it, or hide it.")
    for name in sorted(frozenset().union(*(regime.targets for regime in data.regimes))):
        if ";" in name:
            raise InputError(f"'{name}' is manipulated, but ';' separates the targets of a row. Rename it.")


def _cell(text: str) -> str:
    text = as_text(text)
    return '"' + text.replace('"', '""') + '"' if re.search('[,;"\t\r\n]', text) else text


def _padded(labels: Sequence[str], ending: str) -> NDArray[np.void]:
    cells = [(_cell(label) + ending).encode() for label in labels]
    width = max(map(len, cells))
    return np.frombuffer(b"".join(cell.ljust(width, _PADDING) for cell in cells), f"V{width}")
