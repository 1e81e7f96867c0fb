"""Each row's regime: from a column of targets, 0/1 columns, the file's name, and a column of batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cdmix.data.regime import BATCH_COLUMN, CONDITION_COLUMN, UNKNOWN_TARGETS, Regime
from cdmix.io.data.column import stacked
from cdmix.io.data.conditions import is_target, read_conditions, target_variable
from cdmix.io.data.kinds import is_identifier
from cdmix.io.data.labels import switch_position, usual_spellings, whole_number
from cdmix.io.data.names import Names
from cdmix.io.data.options import Options
from cdmix.io.data.roles import Roles
from cdmix.io.data.suspects import target_names
from cdmix.io.data.table import Table
from cdmix.runtime.errors import InputError, within

Mark = frozenset[Regime]  # All that a row's cells say of it, each in part.


class Regimes(NamedTuple):
    kinds: list[Regime]
    codes: NDArray[np.intp]


class _Marked(NamedTuple):
    marks: list[Mark]
    codes: NDArray[np.intp]

    def __or__(self, other: _Marked) -> _Marked:
        """Row by row, the marks of both."""
        size = len(other.marks)
        pairs, codes = np.unique(self.codes * size + other.codes, return_inverse=True)
        return _Marked([self.marks[pair // size] | other.marks[pair % size] for pair in pairs.tolist()], codes)


def find_regimes(tables: Sequence[Table], roles: Roles, options: Options) -> Regimes:
    known = Names([*roles.variables, *options.unmeasured])
    conditions = read_conditions(tables, roles, options, known)
    batches = _batch_spellings(tables, roles.batch, options) if roles.batch else {}
    kinds: list[Regime] = []
    codes = []
    for table in tables:
        marks = _Marks(table, roles, known, conditions, batches)
        marked = reduce(or_, list(marks.all()) or [marks.everywhere(Regime())])
        codes.append(marked.codes + len(kinds))
        kinds += map(_combined, marked.marks)
    return Regimes(kinds, np.concatenate(codes))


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
    column = stacked([table.column_of(name, "batches") for table in tables]).text()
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
        for name, target in self.roles.flags.items():
            if name in self.table.columns:
                with within(f"{self.table.place}, column '{name}'"):
                    regime = Regime.of([target_variable(target, self.known)])
                yield self._switched(name, regime)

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
        return Regime.of([target_variable(word, self.known)] if is_target(word, self.known) else ())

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
        on = list(map(switch_position, column.labels))
        if None in on:
            label = column.labels[on.index(None)]
            raise InputError(
                f"{self.table.at(column.first_row(label), name)}: a column that marks a manipulation holds 0 or 1, "
                f"not '{label}'. Mend the cell, or take the column out of `conditions=` or `manipulated=`."
            )
        if False in on and (gaps := column.gaps()) is not None:  # Without any 0, a blank is how the file says no.
            raise InputError(f"{self.table.at(int(gaps.argmax()), name)}: the condition is not known. Write 0 or 1.")
        return _Marked([frozenset(), frozenset([regime])], np.array([*on, False], dtype=np.intp)[column.codes])
