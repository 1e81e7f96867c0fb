"""What each named condition sets."""

from collections.abc import Collection, Sequence

from cdmix.data.regime import Regime
from cdmix.io.data.names import Names
from cdmix.io.data.options import Options
from cdmix.io.data.roles import Roles
from cdmix.io.data.suspects import means_observed, target_names
from cdmix.io.data.table import Table
from cdmix.runtime.errors import InputError, suggestion, within
from cdmix.runtime.names import folded


def read_conditions(tables: Sequence[Table], roles: Roles, options: Options, known: Names) -> dict[str, Regime]:
    conditions = {}
    for condition, cells in options.conditions.items():
        with within(f"{options.conditions_place}, condition '{condition}'"):
            conditions[condition] = _condition(condition, cells, known)
    _check_conditions_apply(tables, roles, options)
    return conditions


def _condition(name: str, cells: Sequence[str], known: Names) -> Regime:
    words = [word for cell in cells for word in target_names(cell, known) if word not in ("null", "~")]
    unknown = {word for word in words if folded(word) == "unknown" and word not in known}
    targets = [target_variable(word, known) for word in words if word not in unknown and is_target(word, known)]
    return Regime(frozenset(targets), name, unknown=bool(unknown))


def is_target(word: str, known: Names) -> bool:
    return bool(known.get(word)) or not means_observed(word)


def target_variable(word: str, known: Names) -> str:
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
    marked: Collection[str] = {roles.targets, *roles.switches, *roles.flags}
    for table in tables if by_stem else ():
        if not (conditions.get(table.stem) or means_observed(table.stem) or table.columns.keys() & marked):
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
