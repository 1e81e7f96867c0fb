"""What `effect` is asked, checked against the data."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from cdmix.data.dataset import NOT_INTENDED, Dataset
from cdmix.effects.question import checked_level, number_of, state_of
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import spelled


class Contrast(NamedTuple):
    """Y's mean, or the probability of its state `outcome`, when X is set to `settings[1]` and not `settings[0]`.

    The settings are codes if X is discrete, and otherwise numbers, or None for one unit more.
    """

    x: str
    y: str
    settings: tuple[float, float] | None
    outcome: int | None
    level: float = 0.95

    @classmethod
    def of(cls, data: Dataset, x: str, y: str, typed: Sequence[object] | None, outcome: object, level: float) -> Self:
        x, y = data.find_pair(x, y)
        if not data.varies[data.index[x]]:
            raise InputError(f"'{x}' never varies, so its effect cannot be seen. Add cases in which it differs.")
        if y in data.continuous and outcome is not None:
            raise InputError(f"'{y}' is continuous, so the effect is on its mean. Drop `outcome=`.")
        code = None if y in data.continuous else len(data.states[y]) - 1
        if outcome is not None:
            code = data.states[y].index(state_of(data, y, outcome))
        return cls(x, y, _settings(data, x, typed), code, checked_level(level))

    @staticmethod
    def usual_settings(data: Dataset, x: str) -> tuple[float, float] | None:
        """The first and last states that occur."""
        if x in data.continuous:
            return None
        rows = data.measured(x)
        seen = np.unique(data.recorded(x)[rows]).tolist()
        arms = [code for code in seen if data.states[x][code] != NOT_INTENDED]
        return (arms[0], arms[-1]) if len(arms) > 1 else (data.states[x].index(NOT_INTENDED), arms[0])

    def labels(self, data: Dataset) -> tuple[str, ...]:
        """The settings, as the user knows them."""
        states = data.states.get(self.x)
        return tuple(states[int(value)] if states else spelled(value) for value in self.settings or ())


def _settings(data: Dataset, x: str, typed: Sequence[object] | None) -> tuple[float, float] | None:
    if typed is None:
        return Contrast.usual_settings(data, x)
    if isinstance(typed, str):
        typed = typed.split(",")
    if not isinstance(typed, Sequence) or len(typed) != 2:
        raise InputError(f"`contrast=` needs two values of '{x}': the one to compare with, and then the other.")
    a, b = (
        number_of(x, one) if x in data.continuous else data.states[x].index(state_of(data, x, one)) for one in typed
    )
    if a == b:
        raise InputError(f"`contrast=` gives the same value of '{x}' twice. Give two different ones.")
    return a, b
