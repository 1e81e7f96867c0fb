"""The CSV layout of the paper's tables: some labels and n, then a column for each m."""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from cdmix.io.sheets import as_text, from_text
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError

Grids = dict[tuple[str, ...], Floats]  # From labels, such as (metric, group), to values shaped (n, m).


def grid_rows(
    labels: Sequence[str],
    grids: Mapping[tuple[str, ...], Floats],
    m: Sequence[int],
    n: Sequence[int],
    spec: str = ".6f",
) -> Iterator[list[object]]:
    yield [*labels, "n", *m]
    for key, grid in grids.items():
        for size, row in zip(n, grid.tolist(), strict=True):
            yield [*map(as_text, key), size, *(number(value, spec) for value in row)]


def number(value: float, spec: str) -> str:
    """A number for a CSV cell, which is left empty where there is none."""
    return "" if math.isnan(value) else format(value, spec)


def read_grids(path: Path, keys: Sequence[tuple[str, ...]], m: Sequence[int], n: Sequence[int]) -> Grids:
    """The grid of each key, from a file that holds exactly those."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = (row for row in csv.reader(file) if any(row))
        first = len(keys[0]) + 1
        values = {tuple(map(from_text, row[:first])): [float(cell or "nan") for cell in row[first:]] for row in rows}
        if header[first:] != [str(size) for size in m] or len(rows) != len(keys) * len(n):
            raise ValueError
        return {key: np.array([values[*key, str(size)] for size in n]).reshape(len(n), len(m)) for key in keys}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Run the study again.") from None
    except ValueError, KeyError, csv.Error:
        raise InputError(
            f"{path}: no longer holds the comma-separated table that the run wrote. "
            "Restore it, or run the study again with `force=True`."
        ) from None
