"""What a forecast asks of a model of the variables, and the cases that such a model starts from."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.data.regime import Regime
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.scores.design import natural_regimes, with_trials_apart

_MOST_STATES = 12


class Simulator(Protocol):
    def evidence(self, truths: Ints, targets: Mask, cases: int, rng: np.random.Generator) -> Floats:
        """The log predictive probability of new cases by [world, design, family], apart from the given variables'.

        Each world has its true hypothesis in `truths`, which is sorted, and parameters from their posterior.
        `targets` says whether each [design, variable] is randomised.
        """


class Cases:
    """The cases so far, by the variables' numbers.

    `trusting` says that new ones will be weighed as an equivalence class does, as if a manipulation could not fail.
    """

    def __init__(self, data: Dataset, ess: float, trusting: bool) -> None:
        self.data, self.ess, self.trusting = with_trials_apart(data), ess, trusting
        self._natural = natural_regimes(self.data)
        self._columns: dict[int, NDArray[Any]] = {}

    def states(self, variable: int) -> int:
        """0 for a continuous variable."""
        return min(len(self.data.states.get(self.data.variables[variable]) or ()), _MOST_STATES)

    def column(self, variable: int) -> NDArray[Any]:
        """Working values, or codes. Of very many states the rarest are merged, which can only lose information."""
        if variable not in self._columns:
            name = self.data.variables[variable]
            if name in self.data.values:
                column = working_scale(self.data).column(self.data, name)
            elif len(self.data.states[name]) > _MOST_STATES:
                counts = np.bincount(codes := self.data.column(name), self._weights)
                column = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), _MOST_STATES - 1)[codes]
            else:
                column = self.data.column(name)
            self._columns[variable] = column
        return self._columns[variable]

    def natural_weights(self, variables: Sequence[int]) -> Floats:
        """The cases in each row, or 0 where any of the variables did not follow its own causes."""
        return np.asarray(self._weights * self._natural[list(variables)].all(axis=0).take(self.data.regime))

    def usual_weights(self, variables: Sequence[int]) -> Floats:
        """The same, but a variable that was always manipulated is taken as it was set."""
        weights = self.natural_weights([variable for variable in variables if self._natural[variable].any()])
        return weights if weights.any() else self._weights

    def repeated_weights(self, variable: int) -> Floats:
        """The cases in each row of the regime that more experiments on this variable would join, and 0 elsewhere."""
        joined = Regime(frozenset({self.data.variables[variable]}))
        same = np.array([regime == joined for regime in self.data.regimes], bool)
        return np.asarray(self._weights * same.take(self.data.regime))

    @cached_property
    def _weights(self) -> Floats:
        return self.data.row_cases
