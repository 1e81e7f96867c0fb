"""Intents: the rows in which they were assigned, and whether they decided their variables (section 2.3)."""

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.runtime.errors import InputError


def imperfect_intent(data: Dataset, target: str) -> str | None:
    """The variable's intent, unless it has none or the intent always decided its state."""
    intents = [intent for intent, meant in data.intents.items() if meant == target]
    if len(intents) > 1:
        raise InputError(f"'{intents[0]}' and '{intents[1]}' are both intents for '{target}'. Join them in one column.")
    for intent in intents:
        rows = data.intended(intent) & ~data.manipulated(target)
        if data.weights is not None:
            rows &= data.weights > 0
        assigned, taken = (data.column(name)[rows] for name in (intent, target))
        usual = np.zeros(len(data.states[intent]), dtype=taken.dtype)
        usual[assigned] = taken
        if (usual[assigned] != taken).any():
            return intent
    return None


def with_intents_targeted(data: Dataset, unless_always: bool = False) -> Dataset:
    """The cases that were assigned to an arm, as an experiment on the intent. They may differ from the others.

    `unless_always` passes over an intent that every case was assigned by, since it sets no cases apart.
    """
    assigned = ((intent, data.intended(intent)) for intent in data.intents)
    trials = [(intent, rows) for intent, rows in assigned if not (unless_always and rows.all())]
    regimes, regime = data.regimes_with(trials)
    return data.changed(regimes=regimes, regime=regime) if trials else data


def without_stray_intents(data: Dataset) -> Dataset:
    """An intent whose variable is left out becomes an ordinary variable."""
    intents = {intent: meant for intent, meant in data.intents.items() if meant in data.index}
    return data if intents == data.intents else data.changed(intents=intents)
