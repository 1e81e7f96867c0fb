"""The depth of each row, from the read counts that are not in use. A few chosen genes cannot measure it themselves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.depth import FEWEST_COUNTS, MOST_GAUGES, Depth, is_count
from cdmix.data.dataset import Dataset
from cdmix.io.data.column import AnyColumn, numbers_in
from cdmix.io.data.table import Table
from cdmix.runtime.arrays import Mask

_ROWS_SAMPLED = 1000


def with_depths(data: Dataset, others: Mapping[str, NDArray[Any]]) -> Dataset:
    """With the depths that these columns show, if they are read counts and outnumber those of the data."""
    others = {name: values for name, values in others.items() if is_count(values[:_ROWS_SAMPLED])}
    if data.depths is not None or not 0 < _counts_in(data) <= len(others):
        return data
    if not (apart := _depth(data, others)):
        return data
    # The error of a depth measured without the genes in use joins them, and one measured with them sets them against
    # each other. The two cancel if within each regime they get about half their weight, or more if they are many.
    used = {name: data.recorded(name) for name in data.continuous if name not in data.gaps}
    together = _depth(data, others | {name: values for name, values in used.items() if is_count(values)}) or apart
    step = (together.level - apart.level) / (1 + min(len(apart.names) / len(together.names), 1) ** 0.5)
    step -= (np.bincount(data.regime, step) / np.bincount(data.regime))[data.regime]
    return data.changed(depths=apart.level + step)


def _depth(data: Dataset, counts: Mapping[str, NDArray[Any]]) -> Depth | None:
    return Depth.of(Dataset(dict.fromkeys(counts), counts, data.regimes, data.regime, data.weights))


def with_depths_from(data: Dataset, tables: Sequence[Table], left_out: Sequence[str], kept: Mask) -> Dataset:
    """As `with_depths`, from the largest of the tables' columns that were left out. `kept` marks the data's rows."""
    if len(left_out) < FEWEST_COUNTS or not _counts_in(data):
        return data
    sizes = {}
    for name in (name for name in left_out if all(name in table.columns for table in tables)):
        firsts = [_numbers(table.columns[name], _ROWS_SAMPLED) for table in tables]
        if all(map(is_count, firsts)):
            sizes[name] = np.concatenate(firsts).mean()
    largest = sorted(sizes, key=lambda name: (-sizes[name], name))[:MOST_GAUGES]
    others = {name: np.concatenate([_numbers(table.columns[name]) for table in tables])[kept] for name in largest}
    return with_depths(data, {name: values for name, values in others.items() if is_count(values)})


def _counts_in(data: Dataset) -> int:
    return sum(is_count(data.recorded(name)) for name in data.continuous)


def _numbers(column: AnyColumn, rows: int | None = None) -> NDArray[np.float32]:
    return numbers_in(column, rows).astype(np.float32)
