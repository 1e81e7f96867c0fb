"""A DAG under search, which knows at once whether a change would make a cycle."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.runtime.arrays import Ints, Words
from cdmix.runtime.jit import inner
from cdmix.runtime.random_bits import scrambled
from cdmix.search.space import Parents, Space, entry_of


class Dag(NamedTuple):
    parents: Ints  # (variables, most parents)
    length: Ints
    present: NDArray[np.bool_]  # By entry of the space.
    ancestors: Words  # A set of bits for each variable.
    changed: NDArray[np.bool_]  # The variables whose parents have changed since the flag was cleared.
    fingerprint: Ints  # One number, which stands for the set of arcs.
    waiting: Ints
    is_waiting: NDArray[np.bool_]

    @classmethod
    def empty(cls, space: Space) -> Self:
        size = len(space.start) - 1
        parents, length = np.zeros((size, space.most_parents + 1), np.int64), np.zeros(size, np.int64)
        present, ancestors = np.zeros(len(space.candidates), bool), np.zeros((size, -(-size // 64)), np.uint64)
        scratch = np.zeros(size, np.int64), np.zeros(size, bool)
        return cls(parents, length, present, ancestors, np.ones(size, bool), np.zeros(1, np.int64), *scratch)

    def lists(self) -> Parents:
        return [
            sorted(row[:length])
            for row, length in zip(self.parents[:, : self.length.max()].tolist(), self.length.tolist(), strict=True)
        ]


@inner
def is_ancestor(dag: Dag, ancestor: int, variable: int) -> bool:
    return bool(dag.ancestors[variable, ancestor >> 6] >> np.uint64(ancestor & 63) & np.uint64(1))


@inner
def can_reverse(dag: Dag, parent: int, child: int) -> bool:
    """Whether the arc is the only directed path between its ends."""
    other_paths = 0
    for i in range(dag.length[child]):
        other_paths += is_ancestor(dag, parent, dag.parents[child, i])
    return other_paths == 0


@inner
def toggle(dag: Dag, space: Space, parent: int, child: int) -> None:
    """Add the arc, or remove it if it is there."""
    entry = entry_of(space, parent, child)
    if dag.present[entry]:
        dag.length[child] -= 1
        for i in range(dag.length[child]):
            if dag.parents[child, i] == parent:
                dag.parents[child, i] = dag.parents[child, dag.length[child]]
    else:
        dag.parents[child, dag.length[child]] = parent
        dag.length[child] += 1
    dag.present[entry], dag.changed[child] = not dag.present[entry], True
    dag.fingerprint[0] ^= scrambled(entry)
    _refresh_ancestors(dag, child)


@inner
def _refresh_ancestors(dag: Dag, top: int) -> None:
    """Work out the ancestors of `top` and its descendants again, each after its parents."""
    waiting = 0
    for variable in range(len(dag.length)):
        if variable == top or is_ancestor(dag, top, variable):
            dag.waiting[waiting], dag.is_waiting[variable] = variable, True
            waiting += 1
    while waiting:
        left = 0
        for i in range(waiting):
            variable, ready = dag.waiting[i], True
            for j in range(dag.length[variable]):
                ready &= not dag.is_waiting[dag.parents[variable, j]]
            if not ready:
                dag.waiting[left] = variable
                left += 1
                continue
            own, dag.is_waiting[variable] = dag.ancestors[variable], False
            for k in range(len(own)):
                own[k] = 0
            for j in range(dag.length[variable]):
                parent = dag.parents[variable, j]
                for k in range(len(own)):
                    own[k] |= dag.ancestors[parent, k]
                own[parent >> 6] |= np.uint64(1) << np.uint64(parent & 63)
        waiting = left
