"""From tables to a Dataset, with a record of what was left out and what stands in the way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cdmix.data.dataset import MOST_CASES, Dataset
from cdmix.data.regime import Regime
from cdmix.data.selection import Selection
from cdmix.io.data.column import GAP, AnyColumn, Column, Numbers, blank, stacked
from cdmix.io.data.counts import read_counts
from cdmix.io.data.gap_marks import SPREADSHEET_ERROR, suspected_gaps
from cdmix.io.data.kinds import is_clock
from cdmix.io.data.labels import Labels, number
from cdmix.io.data.left_out_counts import with_depths_from
from cdmix.io.data.names import Names
from cdmix.io.data.options import Options
from cdmix.io.data.regimes import Regimes, find_regimes
from cdmix.io.data.roles import Roles, align, assign_roles
from cdmix.io.data.sampling import checked_shares, read_weights
from cdmix.io.data.states import Coder
from cdmix.io.data.suspects import undeclared_columns
from cdmix.io.data.table import Table
from cdmix.runtime.arrays import Ints, Mask
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import listed

GAP_STATE = "(gap)"


@dataclass
class Reading:
    data: Dataset | None = None  # Without the columns that have problems, and None if that leaves nothing.
    problems: dict[str, str] = field(default_factory=dict)  # From a column to why it stops an analysis.
    gaps: dict[str, int] = field(default_factory=dict)  # The cases in which each column is empty.
    left_out: int = 0
    lost_regimes: list[Regime] = field(default_factory=list)  # Those whose every case has a gap.
    cuts: dict[str, list[float]] = field(default_factory=dict)
    whole: Callable[[], Dataset | None] = lambda: None  # With the readable columns that `uses` left out.


def assemble(tables: Sequence[Table], options: Options, earlier_cuts: Mapping[str, Sequence[float]]) -> Reading:
    align(tables)
    roles = assign_roles(tables, options)
    for table in tables:
        _mark_gaps(table, roles, options.missing)
    regimes = find_regimes(tables, roles, options)
    weights = np.concatenate([read_counts(table, roles.counts) for table in tables]) if roles.counts else None
    place = listed((table.place for table in tables), most=3)
    reading = Reading()
    needed = dict.fromkeys([*roles.used, *roles.intents])  # An intent that is not in use still sets its rows apart.
    for table in tables:
        reading.problems |= undeclared_columns(table, roles, options)
        for name in (name for name in needed if name not in table.columns):
            if options.gaps == "drop":
                reading.problems[name] = (
                    f"{table.place}: has no column '{name}', as other files do. Add it, or give `ignore='{name}'`."
                )
            table.columns[name] = blank(table.rows)
    columns = {name: stacked([t.columns[name] for t in tables]) for name in needed if name not in reading.problems}

    cases = np.ones(len(regimes.codes), dtype=np.int64) if weights is None else weights
    if not 0 < cases.sum(dtype=float) <= MOST_CASES:
        raise InputError(f"{place}: the counts must add up to between 1 and {MOST_CASES:,}. Check '{roles.counts}'.")
    sampling = np.concatenate([read_weights(table, roles.weights) for table in tables]) if roles.weights else None
    if sampling is not None and not (cases := cases * (sampling > 0)).any():
        raise InputError(f"{place}: every weight is 0. Check '{roles.weights}'.")
    gaps = _find_gaps(columns, cases, roles, reading)
    kept = _complete_rows(gaps, cases, place, reading) if options.gaps == "drop" else _all_rows(cases, place, reading)
    columns = {name: column for name, column in columns.items() if name not in reading.problems}
    if not kept.all():
        columns = {name: column.take(kept) for name, column in columns.items()}
        weights = None if weights is None else weights[kept]
        reading.lost_regimes = sorted(_occurring(regimes, cases > 0) - _occurring(regimes, kept), key=Regime.sort_key)

    def at(row: int, name: str) -> str:
        row = int(np.flatnonzero(kept)[row])
        for table in tables:
            if row < table.rows:
                break
            row -= table.rows
        return table.at(row, name)

    marks = {} if "" in options.missing else suspected_gaps(columns)
    clocks = set() if roles.counts else _clocks(tables, columns, options)
    coder = Coder(
        options,
        place,
        at,
        weights,
        int(cases.sum()) - reading.left_out,
        marks,
        clocks,
        columns,
        roles.is_continuous,
        reading.cuts,
    )
    if coded := _coded(columns, roles, coder, reading.problems):
        if options.gaps == "state":
            coded = {name: _with_gap_state(column) for name, column in coded.items()}
        with within(place):
            reading.data = Dataset(
                {name: _states(column) for name, column in coded.items()},
                {
                    name: column.values if isinstance(column, Numbers) else column.codes
                    for name, column in coded.items()
                },
                regimes.kinds,
                regimes.codes[kept],
                weights,
                {intent: target for intent, target in roles.intents.items() if intent in coded},
                {**earlier_cuts, **reading.cuts},
                {name: rows for name in gaps if name in coded and (rows := coded[name].gaps()) is not None},
            )
        unused = [name for name in roles.variables if name not in needed and name not in roles.ignored]
        reading.data = with_depths_from(reading.data, tables, unused, kept)
        if sampling is not None or options.population:
            shares = (
                {} if _is_unreadable(options.population, reading) else checked_shares(options.population, reading.data)
            )
            unequal = sampling[kept] / sampling.max() if sampling is not None and np.ptp(sampling[kept]) else None
            reading.data = reading.data.changed(selection=Selection(unequal, shares))
        if len(needed) > len(roles.used):
            used = [name for name in roles.used if name in coded]
            reading.data = reading.data.select(used) if used else None
    return reading


def _is_unreadable(names: Iterable[str], reading: Reading) -> bool:
    return any(map(Names(reading.problems).get, names))


def _mark_gaps(table: Table, roles: Roles, tokens: Labels) -> None:
    if tokens:
        words = [token for token in tokens if number(token) is None]  # As a count or a target, 9 is not a gap.
        own = {roles.counts: words, roles.weights: words, roles.batch: words}
        # An empty cell of targets says that the case was observed, which a failed formula does not.
        readable = [word for word in words if not SPREADSHEET_ERROR.fullmatch(word)]
        own |= dict.fromkeys([roles.targets, *roles.switches, *roles.flags], readable)
        table.columns = {name: column.without(own.get(name, tokens)) for name, column in table.columns.items()}
    for intent in roles.intents:  # A registry beside a trial has no column for the assignment.
        table.columns.setdefault(intent, blank(table.rows))


def _clocks(tables: Sequence[Table], names: Iterable[str], options: Options) -> set[str]:
    """The timestamps and counters, but for those that the user asked for by name."""
    asked = Names([*(options.columns or ()), *(options.uses or ())])
    return {name for name in names if is_clock(name, [table.columns[name] for table in tables]) and name not in asked}


def _find_gaps(columns: dict[str, AnyColumn], cases: Ints, roles: Roles, reading: Reading) -> dict[str, Mask]:
    found = {name: column.gaps() for name, column in columns.items() if name not in roles.intents}
    gaps = {name: rows for name, rows in found.items() if rows is not None}
    reading.gaps = {name: count for name, rows in gaps.items() if (count := int(cases[rows].sum()))}
    return gaps


def _all_rows(cases: Ints, place: str, reading: Reading) -> Mask:
    for name in (name for name, count in reading.gaps.items() if count == cases.sum()):
        reading.problems[name] = f"{place}: column '{name}' is empty. Leave it out with `ignore='{name}'`."
    return cases > 0


def _with_gap_state(column: AnyColumn) -> AnyColumn:
    if isinstance(column, Numbers) or column.gaps() is None:
        return column
    labels = tuple(dict.fromkeys([*column.labels, GAP_STATE]))
    return Column(labels, np.where(column.codes == GAP, labels.index(GAP_STATE), column.codes.astype(np.int32)))


def _complete_rows(gaps: dict[str, Mask], cases: Ints, place: str, reading: Reading) -> Mask:
    """The rows to keep. If that is under half of the cases, the columns with most gaps become problems instead."""
    total, kept, responsible = int(cases.sum()), cases > 0, []
    for name in sorted(reading.gaps, key=lambda name: (reading.gaps[name], name)):
        if cases[rest := kept & ~gaps[name]].sum() * 2 < total:
            responsible.append(name)
        else:
            kept = rest
    if responsible:
        responsible.reverse()
        lost = cases[np.logical_or.reduce(list(gaps.values()))].sum()
        worst = listed(f"'{name}' ({reading.gaps[name]:,})" for name in responsible)
        reading.problems |= dict.fromkeys(
            responsible,
            f"{place}: leaving out the rows with gaps would lose {lost:,} of {total:,} cases. The columns responsible "
            f"are {worst}. Leave them out with `ignore=`, or give `intent=` if one holds an intended state.",
        )
    reading.left_out = total - int(cases[kept].sum())
    return kept


def _occurring(regimes: Regimes, rows: NDArray[np.bool_]) -> set[Regime]:
    return {regimes.kinds[i] for i in np.flatnonzero(np.bincount(regimes.codes[rows]))}


def _states(column: AnyColumn) -> Labels | None:
    return column.labels if isinstance(column, Column) else None


def _coded(columns: dict[str, AnyColumn], roles: Roles, coder: Coder, problems: dict[str, str]) -> dict[str, AnyColumn]:
    coded: dict[str, AnyColumn] = {}
    for name in sorted(columns, key=roles.intents.__contains__):  # An intent needs its target's states.
        try:
            if target := roles.intents.get(name):
                states = _states(coded[target]) if target in coded else roles.states.get(name)
                coded[name] = coder.intent(name, columns[name], target, states)
            else:
                coded[name] = coder.variable(name, columns[name], roles.states.get(name))
        except InputError as error:
            problems[name] = str(error)
    return {name: coded[name] for name in columns if name in coded}
