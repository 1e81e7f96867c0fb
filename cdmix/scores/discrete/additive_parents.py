"""The few variables that may be each child's additive parents, since a regression is dear beside a table."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from cdmix.counting.cells import cross
from cdmix.graphs.traversal import children_of, reachable
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import compiled, word
from cdmix.scores.discrete.additive import MOST_ADDITIVE
from cdmix.scores.tables import Tables, split_family

_SHARED = 2  # Two variables with more neighbours in common than this are admitted.


class AdditiveParents:
    """`members` lists them by child, and only ever grows."""

    def __init__(self, variables: int, treatments: frozenset[int]) -> None:
        self.members: list[list[int]] = [[] for _ in range(variables)]
        self._owed: list[tuple[int, int]] = []
        self._treatments = treatments
        self._seen: dict[int, Sequence[int]] = {}

    def padded(self) -> Ints:
        rows = [sorted(members) + [-1] * (MOST_ADDITIVE - len(members)) for members in self.members]
        return np.array(rows, dtype=np.int64)

    def survey(self, tables: Tables, bases: Ints, dag: Sequence[Sequence[int]], candidates: Sequence[Ints]) -> bool:
        """Admit each child's neighbours in the DAG, and those whose effects it leaves out. True if that is news."""
        children, news, least = children_of(dag), not self._seen, math.log(len(dag))
        neighbours = [[*parents, *own] for parents, own in zip(dag, children, strict=True)]
        for child, parents in enumerate(dag):
            wanted = neighbours[child]
            if self._seen.get(child) != parents:
                self._seen[child], gains = parents, np.empty(len(candidates[child]))
                common_effects(tables, bases[child], child, np.array(parents, np.int64), candidates[child], gains)
                ranked = sorted(
                    zip((-gains[gains > least]).tolist(), candidates[child][gains > least].tolist(), strict=True)
                )
                below = reachable([child], children.__getitem__) if ranked else set()
                further = [other for _, other in ranked if other not in below]
                self._admit(child, [*parents, *self._treatments.intersection(further), *wanted])
                news |= self._admit(child, further)
                if len(wanted) > _SHARED:  # Shared causes can mask an arc altogether.
                    shared = Counter(other for neighbour in wanted for other in neighbours[neighbour])
                    wanted = [other for other, count in shared.most_common() if count > _SHARED and other != child]
            self._admit(child, wanted)
        while self._owed:  # An arc that could be additive only one way round would seem to have a direction.
            child, other = self._owed.pop()
            self._admit(child, [other])
        return news

    def _admit(self, child: int, wanted: Sequence[int]) -> bool:
        members, before = self.members[child], len(self.members[child])
        for other in wanted:
            if other not in members and len(members) < MOST_ADDITIVE:
                members.append(other)
                self._owed.append((other, child))
        return len(members) > before


@compiled
def common_effects(tables: Tables, mask: int, child: int, parents: Ints, candidates: Ints, out: Floats) -> None:
    """For each candidate, about the log likelihood that an added effect would gain, less 1 for each parameter.

    As in the Mantel-Haenszel test, counts and expected counts are summed over the parents' states before comparing.
    """
    data, cells, states = tables.data, tables.cells, tables.data.sizes[child]
    count, first = split_family(tables, mask, child, parents, word(-1))[0], word(0)
    sums = cells.scratch.view(np.float64)  # Free between splits.
    while first < len(candidates):
        end, slot = cross(data, cells, count, candidates, first, len(candidates)), 0
        for i in range(first, end):
            out[i] = -(data.sizes[candidates[i]] - 1) * (states - 1)
            for _ in range(data.sizes[candidates[i]]):
                for state in range(states):
                    sums[0, state] = sums[1, state] = 0
                start = inside = cases = 0
                for cell in range(count):
                    sums[0, cells.state[cell]] += cells.counts[slot * count + cell]
                    inside, cases = inside + cells.counts[slot * count + cell], cases + cells.size[cell]
                    if cell + 1 == count or cells.group[cell + 1] != cells.group[cell]:
                        share = inside / cases
                        for member in range(start, cell + 1):
                            sums[1, cells.state[member]] += share * cells.size[member]
                        start, inside, cases = cell + 1, 0, 0
                for state in range(states):
                    if sums[0, state] > 0:
                        out[i] += sums[0, state] * math.log(sums[0, state] / sums[1, state])
                slot += 1
        first = end
