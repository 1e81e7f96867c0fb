"""What was manipulated in each row: from a column of targets, 0/1 columns, or the file's name."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cdmix.io.data.labels import whole_number
from cdmix.io.data.names import Names
from cdmix.io.data.options import Options
from cdmix.io.data.roles import Roles
from cdmix.io.data.suspects import OBSERVED, is_identifier, target_names
from cdmix.io.data.table import Table
from cdmix.runtime.errors import InputError, suggestion, within
from cdmix.runtime.names import folded, listed

Targets = frozenset[str]
_log = logging.getLogger(__name__)
_SWITCH = {"1": True, "true": True, "yes": True, "+": True, "0": False, "false": False, "no": False, "-": False}


class Regimes(NamedTuple):
    sets: list[Targets]
    codes: NDArray[np.intp]

    def __or__(self, other: "Regimes") -> "Regimes":
        """Row by row, the targets of both."""
        size = len(other.sets)
        pairs, codes = np.unique(self.codes * size + other.codes, return_inverse=True)
        return Regimes([self.sets[pair // size] | other.sets[pair % size] for pair in pairs.tolist()], codes)


def find_regimes(tables: Sequence[Table], roles: Roles, options: Options) -> Regimes:
    known = Names([*roles.variables, *options.unmeasured])
    conditions = {}
    for condition, cells in options.conditions.items():
        with within(f"{options.conditions_place}, condition '{condition}'"):
            names = [name for cell in cells for name in target_names(cell, known) if name not in ("null", "~")]
            conditions[condition] = frozenset(_variable(name, known) for name in names if _is_target(name, known))
    _check_conditions_apply(tables, roles, options)
    if idle := [column for column, condition in roles.switches.items() if not conditions[condition]]:
        _log.info(
            f"Conditions that set nothing ({listed(idle)}) are pooled with the rest. If one acts on something that was "
            "not measured, give it a target and list that under `unmeasured`."
        )
    sets: list[Targets] = []
    codes = []
    for table in tables:
        marks = _Marks(table, roles, known, conditions)
        regimes, *others = list(marks.all()) or [marks.everywhere(frozenset())]
        for other in others:
            regimes |= other
        codes.append(regimes.codes + len(sets))
        sets += regimes.sets
    return Regimes(sets, np.concatenate(codes))


class _Marks:
    """The ways in which one table marks its manipulations."""

    def __init__(self, table: Table, roles: Roles, known: Names, conditions: Mapping[str, Targets]) -> None:
        self.table, self.roles, self.known, self.conditions = table, roles, known, conditions
        self.condition_names = Names(conditions)

    def all(self) -> Iterator[Regimes]:
        if condition := self.condition_names.get(self.table.stem):
            yield self.everywhere(self.conditions[condition])
        if self.roles.targets in self.table.columns:
            yield self._listed(self.roles.targets)
        for name, condition in self.roles.switches.items():
            if name in self.table.columns:
                yield self._switched(name, self.conditions[condition])

    def everywhere(self, targets: Targets) -> Regimes:
        return Regimes([targets], np.zeros(self.table.rows, dtype=np.intp))

    def _listed(self, name: str) -> Regimes:
        column = self.table.columns[name].text()
        sets: list[Targets] = [frozenset()]
        for label in column.labels:
            try:
                sets.append(frozenset().union(*map(self._targets, self._parts(label))))
            except InputError as error:
                if not column.declared or label in column.seen().labels:
                    raise InputError(f"{self.table.at(column.first_row(label), name)}: {error}") from None
                sets.append(frozenset())
        return Regimes(sets, column.codes.astype(np.intp) + 1)

    def _parts(self, label: str) -> list[str]:
        return [label] if self.condition_names.get(label) else target_names(label, self.known)

    def _targets(self, word: str) -> Targets:
        if condition := self.condition_names.get(word):
            return self.conditions[condition]
        if not self.known.get(word) and (position := whole_number(word)) is not None:
            if not 0 <= position <= len(self._numbered):
                raise InputError(f"there is no variable {word}. Use 1 to {len(self._numbered)}, or 0 for none.")
            return frozenset(self._numbered[position - 1 : position] if position else ())
        if word == "NA" and not self.known.get(word):
            raise InputError("'NA' is not a variable. Give --missing NA if it marks an observed case.")
        return frozenset([_variable(word, self.known)] if _is_target(word, self.known) else ())

    @cached_property
    def _numbered(self) -> list[str]:
        """The variables in this file's own order."""
        variables = set(self.roles.variables)
        columns = self.table.columns.items()
        return [
            name for name, cells in columns if name in variables and not is_identifier(name, cells, self.table.rows)
        ]

    def _switched(self, name: str, targets: Targets) -> Regimes:
        column = self.table.columns[name].text().seen()
        on = [_SWITCH.get(re.sub(r"\.0*$", "", label.casefold())) for label in column.labels]
        if None in on:
            label = column.labels[on.index(None)]
            raise InputError(
                f"{self.table.at(column.first_row(label), name)}: a condition's column holds 0 or 1, not '{label}'. "
                "Mend the cell, or take the column out of --conditions."
            )
        if False in on and (gaps := column.gaps()) is not None:  # Without any 0, a blank is how the file says no.
            raise InputError(f"{self.table.at(int(gaps.argmax()), name)}: the condition is not known. Write 0 or 1.")
        return Regimes([frozenset(), targets], np.array([*on, False], dtype=np.intp)[column.codes])


def _is_target(word: str, known: Names) -> bool:
    return bool(known.get(word)) or folded(word) not in OBSERVED


def _variable(word: str, known: Names) -> str:
    if name := known.get(word):
        return name
    raise InputError(
        f"the target '{word}' is not a variable. {suggestion(word, known.names)} If it was set but not measured, give "
        "--unmeasured with its name. If it is a condition, say what it sets in --conditions."
    )


def _check_conditions_apply(tables: Sequence[Table], roles: Roles, options: Options) -> None:
    """A condition that finds nothing, or a file that finds no condition, would pass experiments off as observed."""
    conditions = Names(options.conditions)
    if not options.conditions:
        return
    by_stem = {conditions.get(table.stem) for table in tables} - {None}
    marked: Collection[str] = {roles.targets, *roles.switches}
    for table in tables if by_stem else ():
        if not (conditions.get(table.stem) or folded(table.stem) in OBSERVED or table.columns.keys() & marked):
            raise InputError(
                f"{table.place}: {options.conditions_place} does not say what this file sets. "
                f"Add `{table.stem}: [A, B]`, or `{table.stem}: []` if its cases were only observed."
            )
    used = {*by_stem, *roles.switches.values()}
    for table in tables:
        if roles.targets in table.columns:
            labels = table.columns[roles.targets].text().labels
            used.update(conditions.get(word) for label in labels for word in target_names(label, conditions))
    unused = [condition for condition in options.conditions if condition not in used]
    # One file of conditions may serve a subset of the files or labels, since any that it lacks is refused.
    if unused and (roles.switches or len(unused) == len(options.conditions)):
        known = [*(table.stem for table in tables if table.stem), *roles.variables]
        raise InputError(
            f"{options.conditions_place}: the condition '{unused[0]}' is not a 0/1 column, a file's stem, or a label "
            f"in the column that --manipulated names. {suggestion(unused[0], known)}"
        )
