"""What the way in which cases were gathered settles, before any score is worked out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.data.intents import with_intents_targeted
from cdmix.data.shifts import Shift
from cdmix.graphs.knowledge import Constraints
from cdmix.runtime.arrays import Mask
from cdmix.runtime.names import listed


def with_trials_apart(data: Dataset) -> Dataset:
    """Each intent's rows in regimes that target it, and the intent as a constant, since that is all it then says."""
    if not data.intents:
        return data
    states = {name: ("",) if name in data.intents else data.states.get(name) for name in data.columns}
    codes = {name: data.column(name) * (name not in data.intents) for name in data.columns}
    return with_intents_targeted(data).changed(states=states, codes=codes)


def natural_regimes(data: Dataset) -> Mask:
    """The [variable, regime] with cases in which a variable follows its own causes, for data `with_trials_apart`.

    Who complies with an intent may depend on anything, so its rows are no evidence of what causes its variable.
    """
    natural: Mask = ~data.set_in & (np.array(list(data.regime_cases.values())) > 0)
    for intent, meant in data.intents.items():
        if meant in data.index:
            natural[data.index[meant]] &= ~data.set_in[data.index[intent]]
    return natural


def in_each_arm(places: list[tuple[int, int]], apart: Dataset, joined: Dataset) -> list[tuple[int, int]]:
    """Each (variable, regime) of some data `with_arms_joined`, in the regimes of the data themselves."""
    if joined is apart:
        return places
    trial = np.zeros(len(apart.regimes), np.int64)
    trial[apart.regime] = joined.regime
    return [(variable, arm) for variable, regime in places for arm in np.flatnonzero(trial == regime).tolist()]


def named_shifts(data: Dataset, places: Sequence[tuple[int, int]]) -> tuple[Shift, ...]:
    """From each (variable, regime) of the data `with_trials_apart`."""
    regimes = with_trials_apart(data).regimes if places else ()
    return tuple(Shift(data.variables[variable], regimes[regime]) for variable, regime in places)


def designed(constraints: Constraints, data: Dataset, model: str) -> Constraints:
    """A constant gets no arcs, and a variable that varies only by being manipulated gets no parents.

    A score is indifferent to some such arcs, and rewards others through its prior alone. In the default model an intent
    also has its arc, which is known from the design.
    """
    natural, has_cases = ~data.set_in, True if data.weights is None else data.weights > 0
    if model != "paper" and data.intents:
        arcs = [arc for arc in constraints.intents.items() if _has_room(constraints, arc)]
        constraints = replace(constraints, required=(*constraints.required, *arcs))
        data = with_trials_apart(data)
        natural = natural_regimes(data)
    constant = frozenset(np.flatnonzero(~data.varies).tolist())
    parentless = set(constant)
    for variable in np.flatnonzero(~natural.all(axis=1)).tolist():
        left_alone = data.column(data.variables[variable])[natural[variable].take(data.regime) & has_cases]
        if (left_alone == left_alone[:1]).all():
            parentless.add(variable)
    return replace(constraints, parentless=frozenset(parentless), childless=constant)


def _has_room(constraints: Constraints, arc: tuple[int, int]) -> bool:
    others = [parent for parent, child in constraints.required if child == arc[1]]
    fits = constraints.max_parents is None or len(others) < constraints.max_parents
    return fits and arc[0] not in others and constraints.allows(*arc)


def design_notes(constraints: Constraints, data: Dataset) -> list[str]:
    """Those that every case manipulated have a note of their own."""
    constant = [name for i in sorted(constraints.childless) if (name := data.variables[i]) not in data.intents]
    others = (data.variables[i] for i in sorted(constraints.parentless - constraints.childless))
    only_set = [name for name in others if any(name not in names for names in data.targets)]
    return [
        *[f"No edges were sought for {listed(constant)}, which never varied."] * bool(constant),
        *[f"No causes were sought for {listed(only_set)}, which varied only when manipulated."] * bool(only_set),
    ]
