"""What is believed about the graph now: equally probable DAGs, as the state of each pair of variables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.graphs.graph import Graph
from cdmix.graphs.meek import PartialGraph, orient_away
from cdmix.graphs.sample import GraphSample, unpack
from cdmix.runtime.arrays import Floats, Ints, Mask

NEITHER, FORWARD, BACKWARD = STATES = range(3)


@dataclass(frozen=True, eq=False)
class Beliefs:
    """`pairs` lists the variables that some DAG joins, lower first. `states[dag, pair]` says how that DAG does.

    A state is beyond doubt if it has the share `certain` of the DAGs.
    """

    variables: int
    pairs: Ints
    states: NDArray[np.int8]
    certain: float = 0.995

    @classmethod
    def of_sample(cls, graphs: GraphSample) -> Self:
        variables = graphs.parents.shape[1]
        arcs = unpack(graphs.parents, variables)  # By [dag, child, parent].
        seen = arcs.any(axis=0)
        a, b = np.nonzero(np.triu(seen | seen.T))
        return cls(
            variables, np.column_stack([a, b]), (FORWARD * arcs[:, b, a] + BACKWARD * arcs[:, a, b]).astype("i1")
        )

    @classmethod
    def of_class(cls, graph: Graph, draws: int, seed: int) -> Self:
        """Members of the class, each made by taking the variables in a random order and pointing edges away from them.

        That is uniform on trees and cliques, and roughly so elsewhere. Unlike counting the members, it is always quick.
        """
        index, rng = {name: i for i, name in enumerate(graph.variables)}, np.random.default_rng(seed)
        pairs = [(index[a], index[b]) for a, b, _ in graph.edges]
        loose = [place for place, edge in enumerate(graph.edges) if edge.type == "--"]
        ends = {node for place in loose for node in pairs[place]}
        # In a closed class, only the edges among these ends can help to force one of theirs.
        near = {pair: edge.type for pair, edge in zip(pairs, graph.edges, strict=True) if ends.issuperset(pair)}
        states = np.tile(np.array([FORWARD if a < b else BACKWARD for a, b in pairs], np.int8), (draws, 1))
        for row in states:
            partial = PartialGraph(near, (pair for pair, type in near.items() if type == "->"))
            for node in rng.permutation(sorted(ends)).tolist():
                orient_away(partial, node)
            row[[place for place in loose if pairs[place][0] in partial.children[pairs[place][1]]]] = BACKWARD
        return cls(len(index), np.sort(np.array(pairs, np.int64).reshape(-1, 2)), states, certain=1)

    @cached_property
    def shares(self) -> Floats:
        """The probability of each [pair, state]."""
        return np.stack([(self.states == state).mean(axis=0) for state in STATES], axis=-1)

    def relation(self, x: int, y: int) -> NDArray[np.int8]:
        """Whether each DAG has a directed path from x to y (FORWARD), from y to x, or neither."""
        return (FORWARD * self._reached(x)[:, y] + BACKWARD * self._reached(y)[:, x]).astype(np.int8)

    def _reached(self, start: int) -> Mask:
        dag, pair = np.nonzero(self.states)
        backward = (self.states[dag, pair] == BACKWARD).astype(np.intp)
        source, target = self.pairs[pair, backward], self.pairs[pair, 1 - backward]
        reached = np.zeros((len(self.states), self.variables), bool)
        reached[:, start] = True
        while (onward := reached[dag, source] & ~reached[dag, target]).any():
            reached[dag[onward], target[onward]] = True
        return reached


def entropy(shares: Floats) -> Any:
    """In bits, along the last axis."""
    return -(shares * np.log2(np.maximum(shares, 1e-300))).sum(axis=-1)
