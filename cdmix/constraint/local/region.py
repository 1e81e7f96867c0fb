"""The directions of the edges round a target, from the part of the graph that has been explored.

Adjacency is exact between any two explored variables, so PC's rules hold among them. The region grows only while an
edge at the target may yet be oriented from further away.
"""

import math
from itertools import combinations

from cdmix.constraint.local.neighbours import Neighbours
from cdmix.constraint.orientation import Orientation, Source
from cdmix.constraint.responses import arcs_from_manipulations
from cdmix.constraint.skeleton import Skeleton
from cdmix.graphs.meek import Arc
from cdmix.independence.protocol import Query

MOST_EXPLORED = 200  # Past this many variables, the region is not widened for the sake of directions.

Triple = tuple[int, int, int]  # x, z, y, where x < y are candidates of z but not adjacent.


class Region:
    """`arcs` says why each oriented edge is so. `colliders` holds the log p-value of each x -> z <- y, given z."""

    def __init__(self, found: Neighbours) -> None:
        self.found = found
        self.arcs: dict[Arc, Source] = {}
        self.conflicts: set[frozenset[int]] = set()
        self.colliders: dict[Triple, float] = {}
        self._passes_through: set[Triple] = set()
        self._settled: set[Triple] = set()

    def orient_round(self, target: int) -> None:
        """Orient, and explore onwards from each variable that undirected edges join to the target."""
        while True:
            self.orient()
            beyond = {y for x in self._undirected_from(target) for y in self.found.candidates[x]}
            beyond -= self.found.candidates.keys()
            if not beyond or len(self.found.candidates) + len(beyond) > MOST_EXPLORED:
                return
            self.found.explore(beyond)

    def orient(self) -> None:
        """Work out `arcs` afresh, from knowledge, then manipulations, then colliders, then Meek's rules."""
        nodes = sorted(self.found.candidates)
        place = {node: i for i, node in enumerate(nodes)}
        adjacent = {x: self.found.adjacent(x) for x in nodes}
        either_way = {(x, y) for x in nodes for y in adjacent[x]}
        triples = [
            (x, z, y)
            for z in nodes
            for x, y in combinations(sorted(self.found.candidates[z]), 2)
            if ((x, z) in either_way or (y, z) in either_way) and (x, y) not in either_way
        ]
        self._test([triple for triple in triples if triple not in self._settled])
        orientation = Orientation(len(nodes), [(place[a], place[b]) for a, b in either_way])

        def offer(arcs: set[Arc], source: Source) -> None:
            orientation.offer([(place[a], place[b]) for a, b in arcs & either_way], source)

        offer({(a, b) for a, b in either_way if not self.found.constraints.allows(b, a)}, "knowledge")
        offer(self._responses(), "manipulations")
        into_colliders: set[Arc] = set()
        for x, z, y in self.colliders:
            ends = [end for end in (x, y) if (end, z) in either_way and self._paths_would_show(end)]
            # A collider is one finding. If better evidence reverses one of its arcs, nothing supports the other.
            overruled = [orientation.overruled((place[end], place[z]), "colliders") for end in ends]
            if not any(overruled):
                into_colliders.update((end, z) for end in ends)
        offer(into_colliders, "colliders")
        orientation.propagate(
            unsure=[
                (place[x], place[y])
                for x, z, y in triples
                if {(x, z), (y, z)} <= either_way
                and not ((x, z, y) in self._passes_through or {(x, z), (y, z)} <= into_colliders)
            ]
        )
        self.arcs = {(nodes[a], nodes[b]): source for (a, b), source in orientation.sources.items()}
        self.conflicts = {frozenset(nodes[i] for i in edge) for edge in orientation.conflicts}

    def _undirected_from(self, target: int) -> set[int]:
        reached, waiting = {target}, [target]
        for x in waiting:
            for y in self.found.adjacent(x):
                settled = (x, y) in self.arcs or (y, x) in self.arcs or frozenset((x, y)) in self.conflicts
                if not settled and y not in reached:
                    reached.add(y)
                    waiting.append(y)
        return reached

    def _test(self, triples: list[Triple]) -> None:
        """A collider takes two findings: a set without z separates x and y, and adding z to it joins them again.

        Then z is an ancestor of neither, which orients x - z even if y turns out not to be adjacent to z.
        """
        found, log_alpha = self.found, math.log(self.found.alpha)
        pools = {x: list(members) for x, members in found.candidates.items()}
        queries = {}
        for x, _, y in triples:
            one, other = pools.get(x, ()), pools.get(y, ())
            queries[x, y] = Query(x, y, one, other, (), 0, found.rules.largest(max(len(one), len(other))))
        separators = dict(zip(queries, found.test.search(list(queries.values()), found.alpha), strict=True))
        suspects = {}
        for x, z, y in triples:
            log_p, given = separators[x, y]
            if log_p > log_alpha or (x in pools and y in pools):
                self._settled.add((x, z, y))
            if log_p > log_alpha and z not in given:
                suspects[x, z, y] = Query(x, y, forced=(*given, z))
            elif log_p > log_alpha and self._collider_would_show(x, z, y):
                self._passes_through.add((x, z, y))
        for triple, (log_p, _) in zip(suspects, found.test.search(list(suspects.values())), strict=True):
            if log_p <= log_alpha:
                self.colliders[triple] = log_p

    def _collider_would_show(self, x: int, z: int, y: int) -> bool:
        """Whether some regime leaves z alone, and one end at least. A test leaves out the cases that set both."""
        names = self.found.test.variables
        return any(names[z] not in regime and not {names[x], names[y]} <= regime for regime in self.found.test.regimes)

    def _paths_would_show(self, node: int) -> bool:
        """Without observed cases, a path through a manipulated variable may be whole in no regime, and so go unseen."""
        test = self.found.test
        return frozenset() in test.regimes or not any(test.variables[node] in regime for regime in test.regimes)

    def _responses(self) -> set[Arc]:
        found = self.found
        if not any(found.test.regimes):
            return set()
        around: list[set[int]] = [set()] * len(found.test.variables)
        for x, members in found.candidates.items():
            around[x] = set(members)
        skeleton = Skeleton(found.test, found.alpha, found.rules.max_conditioning, around)
        return arcs_from_manipulations(skeleton)
