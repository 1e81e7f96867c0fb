"""Which column does which job."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from cdmix.data.regime import BATCH_COLUMN, CONDITION_COLUMN
from cdmix.data.selection import WEIGHT_COLUMN
from cdmix.io.data.labels import Labels
from cdmix.io.data.names import Names
from cdmix.io.data.options import Options
from cdmix.io.data.table import Table
from cdmix.runtime.errors import InputError, within


class Roles(NamedTuple):
    targets: str  # Empty if there is no such column, as are the next three.
    counts: str
    weights: str
    batch: str
    switches: dict[str, str]  # From a 0/1 column to its condition.
    flags: dict[str, str]  # From a 0/1 column to the one variable whose manipulation it marks.
    intents: dict[str, str]
    states: dict[str, Labels]
    is_continuous: dict[str, bool]  # For the columns whose kind was declared.
    variables: list[str]  # Every other column, in use or not.
    ignored: set[str]
    used: list[str]
    others: set[str]  # The columns that are not variables.


def align(tables: Sequence[Table]) -> None:
    """Spell the columns of later files as the first file does."""
    first = Names(tables[0].columns)
    for table in tables[1:]:
        with within(table.place):
            names = [first.get(name) or name for name in table.columns]
        if len(set(names)) == len(names):
            table.columns = dict(zip(names, table.columns.values(), strict=True))


def assign_roles(tables: Sequence[Table], options: Options) -> Roles:
    columns = Names(name for table in tables for name in table.columns)
    with within(tables[0].place):
        flags = _flags(options.manipulated or "", columns)
        targets = "" if flags else _named(options.manipulated, columns, "`manipulated=`")
        if options.manipulated is None or flags:
            targets = columns.get("manipulated") or ""
        counts = _named(options.counts, columns, "`counts=`")
        batch = _named(options.batch, columns, "`batch=`")
        if counts and counts in (targets, batch):
            raise InputError(f"'{counts}' cannot hold both the counts and the regimes. Name another column.")
        weights = _named(options.weights or columns.get(WEIGHT_COLUMN), columns, "`weights=`")
        if weights and weights in (targets, counts, batch):
            raise InputError(f"'{weights}' cannot hold the weights and do another job too. Name another column.")
        switches = _switches(tables, columns, targets, options)
        others = {targets, counts, weights, batch, CONDITION_COLUMN, BATCH_COLUMN, *switches, *flags}
        declared = (
            *options.states,
            *options.continuous,
            *options.discrete,
            *options.population,
            *chain(*options.intent.items()),
        )
        asked = Names([*(options.columns or ()), *(options.uses or ()), *declared])
        unasked = {name for table in tables for name in table.annotations if name not in asked}
        variables = Names(name for name in columns.names if name not in others and name not in unasked)
        intents = {
            _find(m, variables, "`intent=`"): _find(x, variables, "`intent=`") for m, x in options.intent.items()
        }
        for name in intents.keys() & intents.values():
            raise InputError(f"`intent=`: '{name}' cannot be both an intent and a variable that one sets. Write M=X.")
        states = {_find(name, variables, "`states=`"): labels for name, labels in options.states.items()}
        kinds = dict.fromkeys([*states, *(_find(name, variables, "`discrete=`") for name in options.discrete)], False)
        for name in (_find(name, variables, "`continuous=`") for name in options.continuous):
            if not kinds.setdefault(name, True):
                raise InputError(f"'{name}' is declared both continuous and discrete. Keep one.")
        ignored = {_find(name, columns, "`ignore=`") for name in options.ignore}
        chosen = options.columns and tuple(name for name in options.columns if columns.get(name) not in others)
        used = in_use(variables.names, intents, ignored, chosen, options.uses and (*options.uses, *options.population))
    return Roles(
        targets, counts, weights, batch, switches, flags, intents, states, kinds, variables.names, ignored, used, others
    )


def in_use(
    variables: Iterable[str], intents: Mapping[str, str], ignored: Collection[str], *choices: Labels | None
) -> list[str]:
    """The variables that each choice keeps in turn, with the intents that bear on them."""
    kept = [name for name in variables if name not in ignored and intents.get(name) not in ignored]
    for choice in choices:
        if choice is not None:
            names = Names(kept)
            chosen = dict.fromkeys(names.find(name, "a variable in the data") for name in choice)
            kept = list(chosen | {m: None for m, x in intents.items() if x in chosen and m not in ignored})
    if not kept:
        raise InputError("no column is left as a variable. Check `columns=` and the other options.")
    return kept


def _switches(tables: Sequence[Table], columns: Names, targets: str, options: Options) -> dict[str, str]:
    """The conditions that are columns. One that is a label or a file's stem may share its name with a variable."""
    if not options.conditions:
        return {}
    cells = (label for table in tables if targets in table.columns for label in table.columns[targets].text().labels)
    taken = Names([*(table.stem for table in tables), *(word for cell in cells for word in cell.split(";"))])
    found = {columns.get(condition): condition for condition in options.conditions if not taken.get(condition)}
    return {column: condition for column, condition in found.items() if column}


def _flags(pattern: str, columns: Names) -> dict[str, str]:
    """The columns that fit a pattern such as `do_*`, each with what the star stands for."""
    before, star, after = pattern.partition("*")
    if not star or pattern in columns:
        return {}
    forms = (re.fullmatch(f"{re.escape(before)}(.+){re.escape(after)}", name, re.I) for name in columns.names)
    if not (flags := {form[0]: form[1] for form in forms if form}):
        raise InputError(f"no column fits `manipulated='{pattern}'`, in which * stands for a variable's name.")
    return flags


def _named(name: str | None, columns: Names, option: str) -> str:
    return "" if name is None or name.casefold() == "none" else _find(name, columns, option)


def _find(name: str, names: Names, option: str) -> str:
    with within(option):
        return names.find(name, "a column of the data")
