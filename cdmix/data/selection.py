"""How cases were chosen from their population, where that was not at random."""

from collections.abc import Mapping
from typing import NamedTuple

from cdmix.runtime.arrays import Floats

WEIGHT_COLUMN = "(weight)"  # In the plain form.


class Selection(NamedTuple):
    weights: Floats | None = None  # By row, in proportion to the members of the population that a case stands for.
    shares: Mapping[str, Mapping[str, float]] = {}  # For each variable that cases were sampled by, its states' shares.

    def __bool__(self) -> bool:
        return self.weights is not None or bool(self.shares)


class ArcCosts(NamedTuple):
    """For a sample that repeats cases: the log weight that each arc loses, since repeats are no evidence."""

    variables: tuple[str, ...]
    by_pair: Floats
