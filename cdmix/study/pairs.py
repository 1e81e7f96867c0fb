"""Classifying a network's pairs, and choosing the ones to study."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cdmix.networks.network import Network
from cdmix.networks.relations import RELATIONS, relation_matrix
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name
from cdmix.study.seeds import generator
from cdmix.study.terms import GROUP_OF_RELATION, GROUPS


class Pair(NamedTuple):
    x: str
    y: str
    relation: str

    @property
    def group(self) -> str:
        return GROUP_OF_RELATION[self.relation]


class Census:
    """Every pair of a network's variables, by group. Names are sorted, so the order of declaration cannot matter."""

    def __init__(self, network: Network) -> None:
        order = np.argsort(network.variables)
        self._names = [network.variables[i] for i in order]
        self._relations = relation_matrix(network)[np.ix_(order, order)]
        self._members = {}
        for group in GROUPS:
            codes = [code for code, relation in enumerate(RELATIONS) if GROUP_OF_RELATION[relation] == group]
            self._members[group] = np.argwhere(np.triu(np.isin(self._relations, codes)))

    @property
    def sizes(self) -> dict[str, int]:
        """The number of pairs in each group: the paper's Table 2."""
        return {group: len(members) for group, members in self._members.items()}

    def every_pair(self) -> list[Pair]:
        """Every pair, in both orders."""
        return self._pairs(np.argwhere(self._relations >= 0).tolist())

    def draw(self, counts: Mapping[str, int], *seed: int | str) -> list[Pair]:
        """Pairs at random from each group, with a coin toss for which member is X. A larger count adds to a smaller."""
        drawn = []
        for group, count in counts.items():
            members = self._members[group]
            if count > len(members):
                raise InputError(
                    f"asks for {count} {GROUPS[group]}, but the network has {len(members)}. Ask for fewer."
                )
            rng = generator(*seed, group)
            chosen = members[rng.permutation(len(members))[:count]]
            drawn += np.where(rng.random((count, 1)) < 0.5, chosen, chosen[:, ::-1]).tolist()
        return self._pairs(drawn)

    def named(self, pairs: Iterable[tuple[str, str]]) -> list[Pair]:
        index = {name: i for i, name in enumerate(self._names)}
        found: dict[tuple[int, int], None] = {}
        for pair in pairs:
            x, y = (index[find_name(name, index, "a variable of the network")] for name in pair)
            if x == y:
                raise InputError(f"[{', '.join(pair)}] names one variable twice. Change one.")
            if (x, y) in found:
                raise InputError(f"[{', '.join(pair)}] is listed twice. Remove one, or use 'replicates'.")
            found[x, y] = None
        return self._pairs(found)

    def _pairs(self, indices: Iterable[Sequence[int]]) -> list[Pair]:
        return [Pair(self._names[x], self._names[y], RELATIONS[self._relations[x, y]]) for x, y in indices]
