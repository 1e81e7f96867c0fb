"""A causal Bayesian network over discrete variables."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import causal_order
from cdmix.graphs.traversal import reachable
from cdmix.networks.base import BaseNetwork
from cdmix.networks.sampling import Manipulation, draw_cases
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import check_distinct

# Wide enough for probabilities typed to two places, such as three thirds written 0.33.
ROW_SUM_TOLERANCE = 0.0101


class Network(BaseNetwork[Manipulation]):
    """A causal Bayesian network over discrete variables. It is checked, and its rows are normalised, when it is made.

    Args:
        states: Each variable's states.
        parents: The parents of each variable that has any.
        tables: Each variable's probabilities, with an axis for each parent in order, and its own states last.

    Attributes:
        states, parents, tables: As given.
        variables, arcs: The names, and each (parent, child).

    Example:
        >>> states = {"rain": ["no", "yes"], "lawn": ["brown", "green"]}
        >>> tables = {"rain": [0.7, 0.3], "lawn": [[0.9, 0.1], [0.2, 0.8]]}
        >>> cdmix.Network(states, {"lawn": ["rain"]}, tables).sample(100, manipulate="rain")
        <Dataset of 2 variables and 100 cases, 100 experimental>
    """

    def __init__(
        self,
        states: Mapping[str, Sequence[str]],
        parents: Mapping[str, Sequence[str]],
        tables: Mapping[str, ArrayLike],
    ) -> None:
        if not states:
            raise InputError("the network has no variables.")
        self.variables = tuple(states)
        self.states = {name: tuple(states[name]) for name in states}
        self.parents = {name: tuple(parents.get(name, ())) for name in states}
        for name in self.variables:
            self._check_family(name)
            if name not in tables:
                raise InputError(f"'{name}' has no probability table. Add one.")
        self.order = causal_order(self.parents)
        self.tables = {name: self._normalised(name, tables[name]) for name in states}

    @property
    def arcs(self) -> list[tuple[str, str]]:
        return [(parent, child) for child in self.variables for parent in self.parents[child]]

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256()
        for name in sorted(self.variables):
            digest.update(json.dumps([name, self.states[name], self.parents[name]]).encode())
            digest.update(np.rint(self.tables[name] * 2**32).astype("<i8").tobytes())
        return digest.hexdigest()

    def ancestry(self, variables: Iterable[str], manipulated: Collection[str] = ()) -> list[str]:
        """The variables and their ancestors, causes first, once the arcs into the manipulated ones are cut."""
        found = reachable(variables, lambda name: () if name in manipulated else self.parents[name])
        return [name for name in self.order if name in found]

    def draw(self, groups: Sequence[tuple[Manipulation, int]], hide: str | Iterable[str], seed: int) -> Dataset:
        return draw_cases(self, groups, hide, seed)

    def _check_family(self, name: str) -> None:
        if not self.states[name]:
            raise InputError(f"'{name}' has no states. List them.")
        check_distinct(name, "state", self.states[name])
        check_distinct(name, "parent", self.parents[name])
        for parent in self.parents[name]:
            if parent not in self.states:
                raise InputError(f"'{name}' has the parent '{parent}', which is not declared. Declare it.")

    def _normalised(self, name: str, values: ArrayLike) -> Floats:
        table = np.array(values, dtype=np.float64, order="C")
        shape = tuple(len(self.states[member]) for member in (*self.parents[name], name))
        if table.shape != shape:
            raise InputError(f"the table of '{name}' has shape {table.shape}, but its family needs {shape}.")
        sums = table.sum(axis=-1, keepdims=True)
        valid = (np.abs(sums - 1) <= ROW_SUM_TOLERANCE) & (table >= 0)
        if not valid.all():
            row = tuple(np.argwhere(~valid)[0][:-1])
            given = ", ".join(f"{p}={self.states[p][k]}" for p, k in zip(self.parents[name], row, strict=True))
            raise InputError(
                f"the probabilities of '{name}'{f' given {given}' if given else ''} are {table[row].tolist()}. "
                "They must lie between 0 and 1 and sum to 1."
            )
        table /= sums
        table.flags.writeable = False
        return table
