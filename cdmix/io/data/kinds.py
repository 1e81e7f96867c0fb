"""What kind of thing a column holds: names of cases, the order in which they came, measurements, or states."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cdmix.io.data.column import MANY, AnyColumn, Column, Numbers, numbers_in
from cdmix.io.data.labels import Labels, number, shared_by_columns

_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|(patient|subject|sample|case|cell|row|record)(id)?|index)|.*[a-z]I[Dd]"
)
_CLOCK_NAME = re.compile(
    r"(?i).*(time|date|clock|counter).*|(.*[ _.-])?(t|ts|seq|sequence|frame|step|tick|run|trial|order|epoch)([ _.-].*)?"
)
_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d.*|\d\d:\d\d:\d\d.*")
_FEWEST_TICKS = 20
_ROWS_SAMPLED = 1000


def is_measurement(column: AnyColumn, cases: int, bins: int | None) -> bool:
    """Whether a column is continuous. Once bins are asked for, so are long scales, and counts with their thin tails."""
    if isinstance(column, Numbers):
        return True
    if is_continuous(column.labels, cases):
        return not column.declared or (bins is not None and is_continuous(column.seen().labels, cases))
    if bins is None or column.declared or len(column.labels) <= max(bins, 5):
        return False
    values = [value for value in map(number, column.labels) if value is not None]
    if len(values) < len(column.labels):
        return False
    tally = column.tally()
    return len(values) > 10 or bool(tally[np.argmax(values)] * 5 < tally.mean())


def is_clock(name: str, parts: Sequence[AnyColumn]) -> bool:
    """Whether a column, given file by file, follows the order of the rows as a timestamp or a counter does.

    So does a variable by which the rows were sorted, so there must be a second sign.
    """
    texts = [part.labels for part in parts if isinstance(part, Column)]
    if len(texts) == len(parts) and len(set().union(*texts)) <= _FEWEST_TICKS:
        return False
    has_dates = all(isinstance(part, Column) and all(map(_DATE.fullmatch, part.labels)) for part in parts)
    for rows in _ROWS_SAMPLED, None:
        runs = [run for part in parts if len(run := _readings(part, rows, has_dates))]
        steps = np.concatenate([[], *map(np.diff, runs)])
        if abs(np.sign(steps).sum()) < 0.9 * np.count_nonzero(steps):
            return False
    if np.count_nonzero(steps) < _FEWEST_TICKS:
        return False
    spans = sorted((run.min(), run.max()) for run in runs)
    carries_on = len(spans) > 1 and all(earlier[1] <= later[0] for earlier, later in pairwise(spans))
    counts_rows = (steps == 1).mean() > 0.9
    is_unix_time = spans[0][0] > 10**9 and spans[-1][1] < 1.1 * spans[0][0]
    return bool(has_dates or _CLOCK_NAME.fullmatch(name) or carries_on or counts_rows or is_unix_time)


def _readings(column: AnyColumn, rows: int | None, has_dates: bool) -> NDArray[np.float64]:
    """The column's numbers in its first rows, or in all. Dates count by their rank."""
    if has_dates and isinstance(column, Column):
        values = np.append(np.argsort(np.argsort(column.labels)), np.nan)[column.codes[:rows]]
    else:
        values = numbers_in(column, rows)
    return np.asarray(values[np.isfinite(values)], float)


def is_identifier(name: str, column: AnyColumn, cases: int) -> bool:
    """Whether the column names cases. Few cases of a variable with many states can be all different by chance."""
    if isinstance(column, Numbers):
        values = column.values
        if values[0] != np.floor(values[0]) or (values != np.floor(values)).any():
            return False
        return bool(_IDENTIFIER_NAME.fullmatch(name)) or (
            np.ptp(values) == cases - 1 and _is_run(values.tolist(), cases)
        )
    if len(column.labels) < min(cases, 20):
        return False
    labels = column.seen().labels if column.declared else column.labels
    if _IDENTIFIER_NAME.fullmatch(name):
        return len(labels) > 20 or len(labels) == cases > 3
    endings = [re.fullmatch(r"\D*([0-9]{1,15})", label) for label in labels] if len(labels) == cases else []
    if cases >= 10 and _is_run([int(ending[1]) for ending in endings if ending], cases):
        return True
    if sum(number(label) is not None for label in labels) * 2 > len(labels):
        return False
    return len(labels) == cases >= 60 or (len(labels) > MANY and len(labels) * 5 > cases)


def _is_run(numbers: list[float], cases: int) -> bool:
    """Whether the numbers count the cases off, one each."""
    return len(set(numbers)) == cases and max(numbers) - min(numbers) == cases - 1


@shared_by_columns
def is_continuous(labels: Labels, cases: int) -> bool:
    """Whether the numbers among these labels are measurements, not codes or a few doses."""
    values = {value for value in map(number, labels) if value is not None}
    if len(values) * 2 <= len(labels):
        return False
    most, most_if_seldom_repeated = (20, 10) if all(value.is_integer() for value in values) else (10, 4)
    return len(values) > most or (len(values) > most_if_seldom_repeated and len(values) * 2 > cases)
