"""Whether an intent decided the variable that it was meant to set (section 2.3)."""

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
