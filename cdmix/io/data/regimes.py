"""Each row's regime: from a column of targets, 0/1 columns, the file's name, and a column of batches."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cdmix.data.regime import BATCH_COLUMN, CONDITION_COLUMN, UNKNOWN_TARGETS, Regime
from cdmix.io.data.column import stacked
from cdmix.io.data.labels import usual_spellings, whole_number
from cdmix.io.data.names import Names
from cdmix.io.data.options import Options
from cdmix.io.data.roles import Roles
from cdmix.io.data.suspects import OBSERVED, is_identifier, target_names
from cdmix.io.data.table import Table
from cdmix.runtime.errors import InputError, suggestion, within
from cdmix.runtime.names import folded

Mark = frozenset[Regime]  # All that a row's cells say of it, each in part.
_SWITCH = {"1": True, "true": True, "yes": True, "+": True, "0": False, "false": False, "no": False, "-": False}


class Regimes(NamedTuple):
    kinds: list[Regime]
    codes: NDArray[np.intp]


class _Marked(NamedTuple):
    marks: list[Mark]
    codes: NDArray[np.intp]

    def __or__(self, other: "_Marked") -> "_Marked":
        """Row by row, the marks of both."""
        size = len(other.marks)
        pairs, codes = np.unique(self.codes * size + other.codes, return_inverse=True)
        return _Marked([self.marks[pair // size] | other.marks[pair % size] for pair in pairs.tolist()], codes)


def find_regimes(tables: Sequence[Table], roles: Roles, options: Options) -> Regimes:
    known = Names([*roles.variables, *options.unmeasured])
    conditions = {}
    for condition, cells in options.conditions.items():
        with within(f"{options.conditions_place}, condition '{condition}'"):
            conditions[condition] = _condition(condition, cells, known)
    _check_conditions_apply(tables, roles, options)
    batches = _batch_spellings(tables, roles.batch, options) if roles.batch else {}
    kinds: list[Regime] = []
    codes = []
    for table in tables:
        marks = _Marks(table, roles, known, conditions, batches)
        marked = reduce(or_, list(marks.all()) or [marks.everywhere(Regime())])
        codes.append(marked.codes + len(kinds))
        kinds += map(_combined, marked.marks)
    return Regimes(kinds, np.concatenate(codes))


def _condition(name: str, cells: Sequence[str], known: Names) -> Regime:
    words = [word for cell in cells for word in target_names(cell, known) if word not in ("null", "~")]
    unknown = {word for word in words if folded(word) == "unknown" and word not in known}
    targets = frozenset(_variable(word, known) for word in words if word not in unknown and _is_target(word, known))
    return Regime(targets, name, unknown=bool(unknown))


def _combined(parts: Mark) -> Regime:
    """One regime with the targets of all the parts. Its name tells it from any other with other targets."""
    targets = frozenset[str]().union(*(part.targets for part in parts))
    names = sorted(part.name for part in parts if part.name)
    if any(part.name and part.targets for part in parts):
        names += sorted(targets.difference(*(part.targets for part in parts if part.name)))
    batch = ", ".join(sorted(part.batch for part in parts if part.batch))
    return Regime(targets, " + ".join(names), batch, any(part.unknown for part in parts))


def _batch_spellings(tables: Sequence[Table], name: str, options: Options) -> dict[str, str]:
    """The batch that each label stands for."""
    for table in tables:
        if name not in table.columns:
            raise InputError(f"{table.place}: has no column '{name}' of batches. Add it.")
    column = stacked([table.columns[name] for table in tables]).text()
    if len(column.labels) == len(column.codes) > 20:
        raise InputError(f"{tables[0].place}: no two rows share a value of '{name}', so it does not hold batches.")
    usual = usual_spellings(column.labels, options.labels, lambda _: f"{tables[0].place}, column '{name}'")
    return dict(zip(column.labels, usual, strict=True))


class _Marks:
    """The ways in which one table marks its regimes."""

    def __init__(
        self, table: Table, roles: Roles, known: Names, conditions: Mapping[str, Regime], batches: Mapping[str, str]
    ) -> None:
        self.table, self.roles, self.known, self.conditions, self.batches = table, roles, known, conditions, batches
        self.condition_names = Names(conditions)

    def all(self) -> Iterator[_Marked]:
        if condition := self.condition_names.get(self.table.stem):
            yield self.everywhere(self.conditions[condition])
        readers: list[tuple[str, Callable[[str], Iterable[Regime]]]] = [
            (self.roles.targets, lambda label: map(self._meant, self._parts(label))),
            (self.roles.batch, lambda label: [Regime(batch=self.batches[label])]),
            (BATCH_COLUMN, lambda label: [Regime(batch=label)]),
            (CONDITION_COLUMN, lambda label: [Regime(name=label)]),
        ]
        yield from (self._labelled(name, meaning) for name, meaning in readers if name in self.table.columns)
        for name, condition in self.roles.switches.items():
            if name in self.table.columns:
                yield self._switched(name, self.conditions[condition])

    def everywhere(self, regime: Regime) -> _Marked:
        return _Marked([frozenset([regime])], np.zeros(self.table.rows, dtype=np.intp))

    def _labelled(self, name: str, meaning: Callable[[str], Iterable[Regime]]) -> _Marked:
        column = self.table.columns[name].text()
        column = column.seen() if column.declared else column
        marks: list[Mark] = [frozenset()]
        for label in column.labels:
            try:
                marks.append(frozenset(meaning(label)))
            except InputError as error:
                raise InputError(f"{self.table.at(column.first_row(label), name)}: {error}") from None
        return _Marked(marks, column.codes.astype(np.intp) + 1)

    def _parts(self, label: str) -> list[str]:
        return [label] if self.condition_names.get(label) else target_names(label, self.known)

    def _meant(self, word: str) -> Regime:
        if condition := self.condition_names.get(word):
            return self.conditions[condition]
        if word == UNKNOWN_TARGETS:
            return Regime(unknown=True)
        if not self.known.get(word) and (position := whole_number(word)) is not None:
            if not 0 <= position <= len(self._numbered):
                raise InputError(f"there is no variable {word}. Use 1 to {len(self._numbered)}, or 0 for none.")
            return Regime.of(self._numbered[position - 1 : position] if position else ())
        if word == "NA" and not self.known.get(word):
            raise InputError("'NA' is not a variable. Give `missing='NA'` if it marks an observed case.")
        return Regime.of([_variable(word, self.known)] if _is_target(word, self.known) else ())

    @cached_property
    def _numbered(self) -> list[str]:
        """The variables in this file's own order."""
        variables = set(self.roles.variables)
        columns = self.table.columns.items()
        return [
            name for name, cells in columns if name in variables and not is_identifier(name, cells, self.table.rows)
        ]

    def _switched(self, name: str, regime: Regime) -> _Marked:
        column = self.table.columns[name].text().seen()
        on = [_SWITCH.get(re.sub(r"\.0*$", "", label.casefold())) for label in column.labels]
        if None in on:
            label = column.labels[on.index(None)]
            raise InputError(
                f"{self.table.at(column.first_row(label), name)}: a condition's column holds 0 or 1, not '{label}'. "
                "Mend the cell, or take the column out of `conditions=`."
            )
        if False in on and (gaps := column.gaps()) is not None:  # Without any 0, a blank is how the file says no.
            raise InputError(f"{self.table.at(int(gaps.argmax()), name)}: the condition is not known. Write 0 or 1.")
        return _Marked([frozenset(), frozenset([regime])], np.array([*on, False], dtype=np.intp)[column.codes])


def _is_target(word: str, known: Names) -> bool:
    return bool(known.get(word)) or folded(word) not in OBSERVED


def _variable(word: str, known: Names) -> str:
    if name := known.get(word):
        return name
    raise InputError(
        f"the target '{word}' is not a variable. {suggestion(word, known.names)} If it was set but not measured, give "
        "`unmeasured=` with its name. If it is a condition, say what it sets, or `unknown`, in `conditions=`."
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
            f"in the column that `manipulated=` names. {suggestion(unused[0], known)}"
        )
