"""Recognising columns of targets, conditions or counts that no option declared."""

import logging
import re
from collections.abc import Iterator

import numpy as np

from cdmix.io.data.column import AnyColumn, Column, Numbers
from cdmix.io.data.counts import COUNTS_NAME, holds_counts
from cdmix.io.data.labels import Labels, shared_by_columns, switch_position, whole_numbers
from cdmix.io.data.names import Names
from cdmix.io.data.options import Options
from cdmix.io.data.roles import Roles
from cdmix.io.data.table import Table
from cdmix.runtime.names import folded, listed

# What people write in place of a target, for a case that was only observed.
_OBSERVED = re.compile(
    r"(sg|si|sh)?(none|obs|observed|observational|baseline|untreated|unperturbed|wt|wildtype|parental"
    r"|(neg|negative|nt|nontargeting|vehicle)?(control|ctrl)|nontarget(ing)?|notarget|ntc?|scr|scrambled?"
    r"|safeharbou?r|safetargeting|intergenic|dmso|pbs|vehicle|mock|emptyvector)s?"
)
_SMALLEST_BLOCK = 20
_MARKS = r"i|int|do|set|ko|kd|targeted|(?:interven|manipulat|perturb)[a-z]*"
_TARGETS_NAME = re.compile(r"int|do|ko|regimes?|knock.?outs?|(target|interven|manipulat|perturb).*", re.I)
_KNOCK_OUT = re.compile(r"[ _-](ko|kd|oe|del|knock.?(out|down))\b|-/-", re.I)
_TARGET_AFFIX = re.compile(rf"(?:is_)?(?:{_MARKS})[ _.:-](.+)|do\((.+)\)|(.+)[ _.:-](?:{_MARKS})", re.I)


def means_observed(word: str) -> bool:
    """A control may be numbered, as in `non-targeting_017`."""
    letters = re.sub(r"[\W_]", "", re.sub(r"[ _.#-]\d+$|(?<=ntc)\d+$|(?<=ctrl)\d+$", "", folded(word)))
    return word == "-" or bool(_OBSERVED.fullmatch(letters))


def target_names(cell: str, known: Names) -> list[str]:
    """The names in a cell of targets. Semicolons part them, as do commas and pluses outside a name."""
    if known.get(cell):
        return [cell]
    parts = (
        name
        for part in cell.split(";")
        for name in ([part] if known.get(part) else re.split(r",|(?<=\w)\+(?=\w)", part))
    )
    return [name.strip() for name in parts if name.strip()]


def undeclared_columns(table: Table, roles: Roles, options: Options) -> Iterator[tuple[str, str]]:
    """Columns of targets or counts that no option named, and why each stops the run.

    Columns that are not in use are examined too, because these change what every row means.
    """
    exempt = {*roles.others, *roles.intents, *roles.ignored, *roles.is_continuous}
    suspects = {name: column for name, column in table.columns.items() if name not in exempt}
    last = next(
        (name for name in reversed(table.columns) if name not in roles.others and name not in roles.intents), ""
    )
    ends = {next(iter(table.columns)), last} - table.annotations
    if roles.targets not in table.columns and (roles.targets or options.manipulated is None):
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
            yield from _undeclared_flags(table, suspects)
            yield from _undeclared_reagents(table, suspects, roles)
    if options.counts is None:
        for name in filter(lambda name: name in ends or COUNTS_NAME.fullmatch(name), suspects):
            if holds_counts(name, table):
                yield name, (
                    f"{table.place}: column '{name}' looks like the number of cases that each row stands for. "
                    f"Give `counts='{name}'` if it is, or `counts='none'` if it is not."
                )  # fmt: skip


def _undeclared_flags(table: Table, suspects: dict[str, AnyColumn]) -> Iterator[tuple[str, str]]:
    """0/1 columns such as `do_X` or `X_intervened`, beside X."""
    for form in filter(None, map(_TARGET_AFFIX.fullmatch, suspects)):
        name, (start, end) = form[0], form.span(form.lastindex or 0)
        if name[start:end] in table.names and None not in map(switch_position, suspects[name].text().labels):
            yield name, (
                f"{table.place}: column '{name}' looks as if it marks the rows that manipulate {name[start:end]}. Give "
                f"`manipulated='{name[:start]}*{name[end:]}'` if it does, or `manipulated='none'` if it does not."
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
    if (positions := whole_numbers(column.labels)) is not None:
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
def _possible_targets(labels: Labels) -> list[list[str]]:
    others = (label for label in labels if folded(label) not in ("0", "na") and not means_observed(label))
    return [re.split(r"\s*[;,]\s*|(?<=\w)\+(?=\w)", _KNOCK_OUT.sub("", label)) for label in others]
