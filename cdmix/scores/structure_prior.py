"""The prior over graphs. A graph's weight is the product of its arcs'."""

import math
from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np

from cdmix.runtime.arrays import Floats, Ints

_EFFECTS_OF_A_TREATMENT = 3


class StructurePrior(NamedTuple):
    """An arc's log weight is `log_weights[kind[parent], child]`. Most parents are of kind 0."""

    kind: Ints
    log_weights: Floats

    @classmethod
    def of(cls, variables: int, log_weight: float) -> Self:
        return cls(np.zeros(variables, np.int64), np.full((1, variables), float(log_weight)))

    @classmethod
    def named(cls, name: str, variables: int, treatments: Collection[int] = ()) -> Self:
        """`sparse` divides a graph's weight by the number of variables for each arc.

        A variable has about that many possible parents, so it expects about one, however many variables there are.
        `treatments`, which only an experiment varied, were chosen for their likely effects, and expect a few.
        """
        if name != "sparse":
            return cls.of(variables, 0.0)
        favour = math.log(_EFFECTS_OF_A_TREATMENT * variables / (variables + 1))
        return cls.of(variables, -math.log(variables)).with_more(treatments, favour)

    def with_more(self, parents: Collection[int], log_weights: float | Floats) -> Self:
        """The prior with these added to the arcs, by child, from some parents that are of one kind."""
        if not parents:
            return self
        kind = self.kind.copy()
        kind[list(parents)] = len(self.log_weights)
        return type(self)(kind, np.vstack([self.log_weights, self.log_weights[self.kind[min(parents)]] + log_weights]))

    def less(self, costs: Floats) -> Self:
        """The prior with these taken from the log weight of each [parent, child]."""
        return type(self)(np.arange(len(self.kind)), self.log_weights[self.kind] - costs)

    def rounded(self, scale: float) -> Self:
        return self._replace(log_weights=np.rint(self.log_weights * scale) / scale)
