"""Many DAGs as choices among shared families, and the part of each that bears on a query."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.data.dataset import Dataset
from cdmix.graphs.sample import GraphSample, unpack
from cdmix.runtime.arrays import Ints, Mask, distinct_rows
from cdmix.runtime.jit import compiled, inner

FREE = ABSENT = -1
Choices = NDArray[np.int32]


class Conditional(NamedTuple):
    """P(target) with some variables fixed, by index. The answer has a row for each state of `across`, or one row."""

    target: int
    across: int
    fixed: Ints  # Each variable's state, or FREE.
    cut: Mask  # The manipulated variables.

    @classmethod
    def of(cls, data: Dataset, target: str, do: Mapping[str, str], given: Mapping[str, str]) -> Self:
        fixed = np.full(len(data.variables), FREE)
        for name, state in {**do, **given}.items():
            fixed[data.index[name]] = data.states[name].index(state)
        return cls(data.index[target], ABSENT, fixed, np.array([name in do for name in data.variables]))


class Models(NamedTuple):
    """Family f is `members[start[f] : start[f + 1]]`, child last. `choice[dag, child]` is a family, or ABSENT."""

    start: Ints
    members: Ints
    choice: Choices

    @classmethod
    def of_sample(cls, graphs: GraphSample) -> Self:
        count, variables, _ = graphs.parents.shape
        choice, members, sizes, families = np.empty((count, variables), np.int32), [], [], 0
        for child in range(variables):
            first, place = distinct_rows(graphs.parents[:, child])
            parents = unpack(graphs.parents[first, child], variables)
            columns = np.nonzero(np.column_stack([parents, np.ones(len(first), dtype=bool)]))[1]
            members.append(np.where(columns == variables, child, columns))
            sizes.append(parents.sum(axis=1) + 1)
            choice[:, child] = families + place
            families += len(first)
        return cls(np.cumsum(np.concatenate([[0], *sizes])), np.concatenate(members), choice)

    def bearing_on(self, query: Conditional) -> tuple[Models, Ints]:
        """The distinct parts of the DAGs that decide the answer, and each DAG's place among them."""
        needed = np.full_like(self.choice, ABSENT)
        _prune(self, query, needed, np.empty((2, self.choice.shape[1]), dtype=np.int64))
        first, place = distinct_rows(needed)
        return self._replace(choice=needed[first]), place


@compiled
def _prune(models: Models, query: Conditional, needed: Choices, scratch: Ints) -> None:
    """Keep the families of the target, the evidence and their ancestors that free variables link to the target."""
    waiting, leader, variables = scratch[0], scratch[1], needed.shape[1]
    for dag in range(len(needed)):
        found = done = 0
        for node in range(variables):
            leader[node] = node
            if (node == query.target or node == query.across or query.fixed[node] != FREE) and not query.cut[node]:
                needed[dag, node], waiting[found] = models.choice[dag, node], node
                found += 1
        while done < found:
            child = waiting[done]
            done += 1
            for i in range(models.start[needed[dag, child]], models.start[needed[dag, child] + 1] - 1):
                parent = models.members[i]
                if query.fixed[parent] == FREE:
                    # A fixed child appears in no other family, so it links nothing but its own parents.
                    leader[_leader(leader, parent)] = _leader(leader, child)
                    if needed[dag, parent] == ABSENT and not query.cut[parent]:
                        needed[dag, parent], waiting[found] = models.choice[dag, parent], parent
                        found += 1
        for i in range(found):
            if _leader(leader, waiting[i]) != _leader(leader, query.target):
                needed[dag, waiting[i]] = ABSENT


@inner
def _leader(leader: Ints, node: int) -> int:
    while leader[node] != node:
        leader[node] = leader[leader[node]]
        node = leader[node]
    return node
