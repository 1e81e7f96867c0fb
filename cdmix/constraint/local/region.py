"""The directions of the edges round a target, from the part of the graph that has been explored.

Adjacency is exact between any two explored variables, so PC's rules hold among them. The region grows only while an
edge at the target may yet be oriented from further away.
"""

import math
from collections.abc import Iterable
from itertools import combinations

from cdmix.constraint.local.skeleton import LocalSkeleton
from cdmix.constraint.orientation import orient
from cdmix.constraint.separation import Separations
from cdmix.constraint.skeleton import Pair, Skeleton
from cdmix.graphs.traversal import reachable
from cdmix.independence.protocol import SepsetQuery

MOST_EXPLORED = 200  # Past this many variables, the region is not widened for the sake of directions.


class Region(Skeleton):
    """`adjacent` holds the candidates of each explored variable, and `arcs` says why each oriented edge is so."""

    def __init__(self, found: LocalSkeleton) -> None:
        super().__init__(found.test, found.alpha, found.rules.max_conditioning, {})
        self.found, self.separations = found, Separations(self)

    def orient_round(self, target: int) -> None:
        """Orient, and explore onwards from each variable that undirected edges join to the target."""
        while True:
            self.orient()
            beyond = {y for x in reachable([target], self._undirected) for y in self.adjacent[x]} - self.adjacent.keys()
            if not beyond or len(self.adjacent) + len(beyond) > MOST_EXPLORED:
                return
            self.found.explore(beyond)

    def orient(self) -> None:
        self.adjacent = {x: set(members) for x, members in sorted(self.found.candidates.items())}
        edges = {(x, y) for x in self.adjacent for y in self.found.adjacent(x)}
        triples = [
            (x, z, y)
            for z, members in self.adjacent.items()
            for x, y in combinations(sorted(members), 2)
            if ((x, z) in edges or (y, z) in edges) and (x, y) not in edges
        ]
        orientation = orient(self.separations, edges, triples, self.found.constraints)
        self.arcs, self.conflicts = orientation.sources, orientation.conflicts

    def separating_sets(self, pairs: Iterable[Pair]) -> dict[Pair, tuple[int, ...] | None]:
        """A pair that nothing separates is left out until both of its ends have been explored."""
        pools, queries = {x: list(members) for x, members in self.found.candidates.items()}, []
        for x, y in dict.fromkeys(pairs):
            one, other = pools.get(x, ()), pools.get(y, ())
            queries.append(SepsetQuery(x, y, one, other, (), 0, self.found.rules.largest(max(len(one), len(other)))))
        return {
            (x, y): given if log_p > math.log(self.alpha) else None
            for (x, y), (log_p, given) in zip(
                (query[:2] for query in queries), self.test.search(queries, self.alpha), strict=True
            )
            if log_p > math.log(self.alpha) or (x in pools and y in pools)
        }

    def _undirected(self, x: int) -> list[int]:
        unoriented = (y for y in self.found.adjacent(x) if (x, y) not in self.arcs and (y, x) not in self.arcs)
        return [y for y in unoriented if frozenset((x, y)) not in self.conflicts]
