"""A pair's cases, sorted by what else was manipulated in them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from cdmix.counting.tables import regime_tables
from cdmix.data.dataset import Dataset
from cdmix.data.intents import imperfect_intent
from cdmix.runtime.arrays import Ints
from cdmix.runtime.errors import InputError

MOST_CELLS = 20_000_000


class Strata(NamedTuple):
    """Count tables with a leading axis for the strata. The first stratum is the least disturbed."""

    others: list[tuple[str, ...]]  # The other variables that each stratum manipulated.
    observed: Ints  # X by Y, as are the next two.
    x_manipulated: Ints
    y_manipulated: Ints
    x_assigned: Ints | None  # Intent by X by Y, where X was meant to be set and compliance was imperfect.
    y_assigned: Ints | None  # Intent by Y by X.


def stratify(data: Dataset, x: str, y: str) -> Strata:
    """Count the pair's cases. Those that set both variables, or were meant to, say nothing and are left out."""
    intents = {name: imperfect_intent(data, name) if not {x, y} & data.intents.keys() else None for name in (x, y)}
    data = _with_intents_as_targets(data, x, y, {intent for intent in intents.values() if intent}).pooled()
    widest = max(len(data.states[intent]) if intent else 1 for intent in intents.values())
    if len(data.regimes) * widest * len(data.states[x]) * len(data.states[y]) > MOST_CELLS:
        raise InputError(
            f"the tables of '{x}' by '{y}' in {len(data.regimes):,} regimes would have over {MOST_CELLS:,} cells. "
            "Merge some of their states."
        )

    x_marks, y_marks = {x, intents[x]}, {y, intents[y]}
    regime_cases = {regime.targets: cases for regime, cases in data.regime_cases.items()}
    kept = [r for r, cases in regime_cases.items() if cases and not (r & x_marks and r & y_marks)]
    stratum_of = {regime: tuple(sorted(regime - x_marks - y_marks)) for regime in kept}
    cases = dict.fromkeys(stratum_of.values(), 0) or {(): 0}
    for regime, others in stratum_of.items():
        cases[others] += regime_cases[regime]
    order = {others: i for i, others in enumerate(sorted(cases, key=lambda key: (len(key), -cases[key], key)))}

    def counted(names: list[str], mark: str | None) -> Ints:
        by_regime = regime_tables(data, names)
        tables = np.zeros((len(order), *by_regime.shape[1:]), dtype=np.int64)
        for regime, table in zip(regime_cases, by_regime, strict=True):
            if regime in stratum_of and _first([x, y, intents[x], intents[y]], regime) == mark:
                tables[order[stratum_of[regime]]] += table
        return tables

    x_assigned, y_assigned = (
        counted([intent, target, other], intent) if (intent := intents[target]) else None
        for target, other in ((x, y), (y, x))
    )
    return Strata(list(order), counted([x, y], None), counted([x, y], x), counted([x, y], y), x_assigned, y_assigned)


def _with_intents_as_targets(data: Dataset, x: str, y: str, imperfect: Collection[str]) -> Dataset:
    """The same cases, with each intended row marked as manipulating the target, or the intent if it is `imperfect`."""
    if not data.intents:
        return data
    regimes, regime = data.regimes_with(
        # An intent has no causes, so as X or Y it is as good as set in every row.
        (intent, np.ones(data.rows, dtype=bool))
        if intent in (x, y)
        else (intent if intent in imperfect else target, data.intended(intent))
        for intent, target in data.intents.items()
    )
    names = [x, y, *imperfect]
    states, codes = {name: data.states[name] for name in names}, {name: data.codes[data.index[name]] for name in names}
    return Dataset(states, codes, regimes, regime, data.weights)


def _first(marks: Iterable[str | None], regime: Collection[str]) -> str | None:
    return next((mark for mark in marks if mark in regime), None)
