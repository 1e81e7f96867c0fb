"""DAGs drawn from a posterior, and the probabilities that they estimate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.runtime.arrays import Floats, Mask, Words

LARGEST_ERROR = 0.025  # Chains vouch for an entry if its standard error is no more than this.


class Probabilities(NamedTuple):
    probability: Floats
    error: Floats


@dataclass(frozen=True, eq=False)
class GraphSample:
    """Equally weighted DAGs, by index in `Dataset.variables`. Every matrix is indexed [source, target].

    `parents[graph, child]` is a bit set: parent p is bit `p % 64` of word `p // 64`. `chain[graph]` numbers the Markov
    chain that it came from, and is None for independent draws. Chains are equally long, and each is in order of time.
    `max_parents` is the limit that was in force, if any, and `notes` are sentences to show with any result.
    """

    parents: Words
    chain: NDArray[np.int64] | None = None
    max_parents: int | None = None
    notes: tuple[str, ...] = ()
    given: bool = False  # Whether the user gave the DAGs, so that none of their arcs is in doubt.

    @classmethod
    def of(cls, variables: Sequence[str], dags: Sequence[Mapping[str, Sequence[str]]]) -> Self:
        """From each variable's parents in each DAG."""
        index = {name: i for i, name in enumerate(variables)}
        words = np.zeros((len(dags), len(index), -(-len(index) // 64)), dtype=np.uint64)
        arcs = [(g, index[child], index[one]) for g, dag in enumerate(dags) for child in index for one in dag[child]]
        graph, child, parent = np.array(arcs, dtype=np.int64).reshape(-1, 3).T
        np.bitwise_or.at(words, (graph, child, parent // 64), np.uint64(1) << (parent % 64).astype(np.uint64))
        return cls(words, given=True)

    def __len__(self) -> int:
        return len(self.parents)

    def __repr__(self) -> str:
        return f"<GraphSample of {len(self):,} DAGs on {self.parents.shape[1]:,} variables>"

    @property
    def arcs(self) -> Floats:
        return self._arcs.probability

    @property
    def arc_errors(self) -> Floats:
        return self._arcs.error

    @property
    def paths(self) -> Floats:
        """The probability of a directed path, of one arc or more."""
        return self._paths.probability

    @property
    def path_errors(self) -> Floats:
        return self._paths.error

    @property
    def doubtful_arcs(self) -> Mask:
        """The entries on which the chains disagree. Independent draws have none."""
        return (self.arc_errors > LARGEST_ERROR) & (self.chain is not None)

    @property
    def doubtful_paths(self) -> Mask:
        return (self.path_errors > LARGEST_ERROR) & (self.chain is not None)

    def adjacency(self, graph: int) -> Mask:
        """One graph's arcs."""
        return unpack(self.parents[graph], self.parents.shape[1]).T

    def parent_lists(self, graph: int) -> list[list[int]]:
        return [np.flatnonzero(column).tolist() for column in self.adjacency(graph).T]

    @cached_property
    def ancestors(self) -> Words:
        """Laid out like `parents`."""
        found = self.parents.transpose(2, 1, 0).copy()  # Graphs run fastest, so that each step is a long vector.
        for via in range(found.shape[1]):  # Warshall's algorithm.
            reached = found[via // 64] >> np.uint64(via % 64) & np.uint64(1)
            children = np.flatnonzero(reached.any(axis=1))
            found[:, children] |= reached[children] * found[:, via, None]
        return np.ascontiguousarray(found.transpose(2, 1, 0))

    @cached_property
    def _arcs(self) -> Probabilities:
        return self._estimate(self.parents)

    @cached_property
    def _paths(self) -> Probabilities:
        return self._estimate(self.ancestors)

    def _estimate(self, sets: Words) -> Probabilities:
        if self.chain is None:
            shares = _shares(sets)
            return Probabilities(shares, np.sqrt(shares * (1 - shares) / len(self)))
        # Chains are independent, so the spread of their means allows for any autocorrelation. It is a noisy estimate,
        # and so is kept from falling below the error of independent draws.
        means = np.array([_shares(sets[self.chain == chain]) for chain in np.unique(self.chain)])
        shares = means.mean(axis=0)
        variance = np.maximum(means.var(axis=0, ddof=1) / len(means), shares * (1 - shares) / len(self))
        return Probabilities(shares, np.sqrt(variance))


def unpack(sets: Words, variables: int) -> Mask:
    """Turn the last axis, of the words of a bit set, into one Boolean for each variable."""
    octets = np.ascontiguousarray(sets, dtype="<u8").view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=variables, bitorder="little").view(np.bool_)


def holds(sets: Words, member: int) -> Mask:
    """Whether each bit set has the member."""
    return np.asarray(sets[..., member // 64] >> np.uint64(member % 64) & np.uint64(1), dtype=bool)


def _shares(sets: Words) -> Floats:
    """The share of graphs in which each [member, owner] occurs."""
    variables = sets.shape[1]
    counts, step = np.zeros((variables, variables)), max(1, 2**22 // variables**2)
    for start in range(0, len(sets), step):
        counts += unpack(sets[start : start + step], variables).sum(axis=0, dtype=np.int32)
    return counts.T / len(sets)
