"""The prior over graphs. A graph's weight is the product of its arcs'."""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.runtime.arrays import Floats, Ints


class StructurePrior(NamedTuple):
    """An arc's log weight is `log_weights[kind[parent], child]`. Most parents are of kind 0."""

    kind: Ints
    log_weights: Floats

    @classmethod
    def of(cls, variables: int, log_weight: float) -> Self:
        return cls(np.zeros(variables, np.int64), np.full((1, variables), float(log_weight)))

    @classmethod
    def named(cls, name: str, variables: int) -> Self:
        """`sparse` divides a graph's weight by the number of variables for each arc.

        A variable has about that many possible parents, so it expects about one, however many variables there are.
        """
        return cls.of(variables, -math.log(variables) if name == "sparse" else 0.0)
