"""Recognising columns that are not discrete variables: targets, counts, identifiers and measurements."""

import logging
import math
import re
from collections.abc import Iterator

import numpy as np

from cdmix.io.data.column import MANY, AnyColumn, Column, Numbers
from cdmix.io.data.labels import Labels, number, shared_by_columns, whole_number
from cdmix.io.data.names import Names
from cdmix.io.data.options import Options
from cdmix.io.data.roles import Roles
from cdmix.io.data.table import Table
from cdmix.runtime.names import folded, listed

# What people write in place of a target, for a case that was only observed.
OBSERVED = {
    "none",
    "obs",
    "observed",
    "observational",
    "control",
    "ctrl",
    "baseline",
    "untreated",
    "wt",
    "wildtype",
    "-",
}
_SMALLEST_BLOCK = 20
_MOST_CROSSED = 64
_TARGETS_NAME = re.compile(r"int|do|ko|regimes?|knock.?outs?|(target|interven|manipulat|perturb).*", re.I)
_KNOCK_OUT = re.compile(r"[ _-](ko|kd|oe|del|knock.?(out|down))\b|-/-", re.I)
_COUNTS_NAME = re.compile(r"n|counts?|freq|frequency", re.I)
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|(patient|subject|sample|case|cell|row|record)(id)?|index)|.*[a-z]I[Dd]"
)


def target_names(cell: str, known: Names) -> list[str]:
    """The names in a cell of targets. Semicolons separate them, and so do commas that are not part of a name."""
    if known.get(cell):
        return [cell]
    parts = (name for part in cell.split(";") for name in ([part] if known.get(part) else part.split(",")))
    return [name.strip() for name in parts if name.strip()]


def undeclared_columns(table: Table, roles: Roles, options: Options) -> Iterator[tuple[str, str]]:
    """Columns of targets or counts that no option named, and why each stops the run.

    Columns that are not in use are examined too, because these change what every row means.
    """
    exempt = {*roles.others, *roles.intents, *roles.ignored, *roles.states}
    suspects = {name: column for name, column in table.columns.items() if name not in exempt}
    last = next(
        (name for name in reversed(table.columns) if name not in roles.others and name not in roles.intents), ""
    )
    if roles.targets not in table.columns and (roles.targets or options.manipulated is None):
        ends = {next(iter(table.columns)), last}
        for name, column in suspects.items():
            if _lists_targets(name, column, table, name in ends):
                remedy = (
                    f"Call it '{roles.targets}', as other files do, or give `ignore='{name}'`."
                    if roles.targets
                    else f"Give `manipulated='{name}'` if it is, or `manipulated='none'` if it is not."
                )
                yield name, (
                    f"{table.place}: column '{name}' ({listed(sorted(column.text().labels))}) looks like a list of "
                    f"manipulated variables. {remedy}"
                )  # fmt: skip
    if options.manipulated is None:
        if roles.targets in table.columns and set(table.columns[roles.targets].text().labels) == {"0", "1"}:
            yield roles.targets, (
                f"{table.place}: column '{roles.targets}' holds 0 and 1, which does not say what was manipulated. "
                f"Write the variables' names there, or give `manipulated='{roles.targets}'` if 1 means the first one."
            )  # fmt: skip
        if not roles.targets:
            yield from _undeclared_reagents(table, suspects, roles)
    if options.counts is None:
        for name in filter(lambda name: name == last or _COUNTS_NAME.fullmatch(name), suspects):
            if _holds_counts(name, table):
                yield name, (
                    f"{table.place}: column '{name}' looks like the number of cases that each row stands for. "
                    f"Give `counts='{name}'` if it is, or `counts='none'` if it is not."
                )  # fmt: skip


def _undeclared_reagents(table: Table, suspects: dict[str, AnyColumn], roles: Roles) -> Iterator[tuple[str, str]]:
    """Once some are declared, the rest stop the run only if they would be learned from."""
    declared = {name: table.columns[name] for name in roles.switches if name in table.columns}
    reagents = [name for name in _reagent_columns(suspects | declared, table.rows) if name not in declared]
    finding = f"{table.place}: the 0/1 columns {listed(reagents, 12)} each mark one block of rows, as conditions do."
    if reagents and declared and set(reagents).isdisjoint(roles.used):
        logging.getLogger(__name__).info(
            f"{finding} `conditions=` does not name them, so they are taken to set nothing."
        )
        return
    for name in reagents:
        yield name, (
            f"{finding} Say what each sets in `conditions=`, with [] for nothing, "
            "or give `manipulated='none'` if they are variables."
        )  # fmt: skip


def _reagent_columns(columns: dict[str, AnyColumn], rows: int) -> list[str]:
    """Three or more 0/1 columns that divide the rows into about one block each. Sorting by variables makes more."""
    changes = {}
    for name, column in columns.items():
        is_switch = isinstance(column, Column) and column.labels in (("0", "1"), ("1", "0"))
        if is_switch and np.ptp((codes := column.text().codes)[:_SMALLEST_BLOCK]) == 0:
            changed = codes[1:] != codes[:-1]
            if 0 < np.count_nonzero(changed) <= 2:
                changes[name] = np.flatnonzero(changed) + 1
    blocks = np.diff(np.unique(np.concatenate([[0, rows], *changes.values()])))
    is_design = 3 <= len(changes) < len(columns) and 3 <= len(blocks) <= len(changes) + 1
    return list(changes) if is_design and blocks.min() >= _SMALLEST_BLOCK else []


def _lists_targets(name: str, column: AnyColumn, table: Table, at_an_end: bool) -> bool:
    well_named = bool(_TARGETS_NAME.fullmatch(name))
    if isinstance(column, Numbers):
        return well_named and _lists_targets(name, column.text(), table, at_an_end)
    if (positions := _positions(column.labels)) is not None:
        if not positions or max(positions) >= len(table.columns):
            return False
        skipped = max(positions) + 1 - len(positions)
        if well_named:  # A trial's `intervention` is 0 or 1, and a classifier's `target` is 0, 1, 2.
            return name == "INT" or (max(positions) > 1 and (skipped > 0 or name.casefold() != "target"))
        scattered = 0 in positions and len(positions) > 2 and skipped * 2 >= len(positions)
        return at_an_end and scattered and int(column.tally().min()) >= 10
    if well_named:
        return any(word in table.names for label in column.labels for word in (label, *re.split(r"[\W_]+", label)))
    cells = _possible_targets(column.labels)
    # Single letters are common as both states and names, so they need the same case, and a sign of observed rows.
    naming = [
        words
        for words in cells
        if all(word != name and word in (table.names if len(word) > 1 else table.columns) for word in words)
    ]
    if len(naming) * 2 <= len(cells):
        return False
    has_observed = len(cells) < len(column.labels) or column.gaps() is not None
    return has_observed or (len(naming) > 1 and any(len(";".join(words)) > 1 for words in naming))


@shared_by_columns
def _positions(labels: Labels) -> frozenset[int] | None:
    """The column numbers that the labels could be, or None if they are not all such."""
    found = [whole_number(part.strip()) for label in labels for part in label.split(";")]
    return frozenset(n for n in found if n is not None) if all(n is not None and n >= 0 for n in found) else None


@shared_by_columns
def _possible_targets(labels: Labels) -> list[list[str]]:
    marks = {*OBSERVED, "0", "na"}
    return [re.split(r"\s*[;,]\s*", _KNOCK_OUT.sub("", label)) for label in labels if folded(label) not in marks]


def _holds_counts(name: str, table: Table) -> bool:
    """Whole numbers, beside rows that never repeat. Under any other name, those rows must be most of a cross table."""
    others = [column for other, column in table.columns.items() if other != name and isinstance(column, Column)]
    if not others or len(others) < len(table.columns) - 1:
        return False
    well_named = bool(_COUNTS_NAME.fullmatch(name))
    sizes = [len(column.labels) + (column.gaps() is not None) for column in others[:_MOST_CROSSED]]
    if not (well_named or (sum(size > 1 for size in sizes) > 1 and table.rows <= math.prod(sizes) <= 2 * table.rows)):
        return False
    counts = _positions(table.columns[name].text().labels)
    if not counts or max(counts) < (2 if well_named and len(name) > 1 else 10):
        return False
    return len(set(map(bytes, np.stack([column.codes for column in others], axis=1)))) == table.rows


def is_identifier(name: str, column: AnyColumn, cases: int) -> bool:
    """Whether the column names cases. Few cases of a variable with many states can be all different by chance."""
    if isinstance(column, Numbers):
        values = column.values
        if (values != np.floor(values)).any():
            return False
        return bool(_IDENTIFIER_NAME.fullmatch(name)) or _is_run(values.tolist(), cases)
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
