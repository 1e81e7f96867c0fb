"""Orienting edges from findings that may disagree, without ever making a cycle."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations
from typing import Literal, NamedTuple

from cdmix.constraint.ancestry import treatments
from cdmix.constraint.manipulations import arcs_from_assignment, arcs_from_manipulations
from cdmix.constraint.separation import Separations, Triple
from cdmix.graphs.knowledge import Constraints
from cdmix.graphs.meek import Arc, PartialGraph, apply_rules
from cdmix.graphs.traversal import has_cycle, reachable
from cdmix.independence.protocol import IndependenceTest

Source = Literal["knowledge", "manipulations", "colliders", "rules"]


class Conflict(NamedTuple):
    """The arc a -> b that `source` called for, and what stood against it: a source, or "cycle"."""

    a: int
    b: int
    source: Source
    against: str


class Orientation:
    """Arcs are offered in batches, the most trusted first. The order within a batch has no effect."""

    def __init__(self, edges: Iterable[Arc]) -> None:
        self.graph = PartialGraph(edges)
        self.sources: dict[Arc, Source] = {}
        self.conflicts: dict[frozenset[int], Conflict] = {}  # The first on each edge.
        self.ambiguous: list[Triple] = []  # Those that may or may not be colliders.

    def overruled(self, arc: Arc, source: Source) -> bool:
        """Whether the arc's reverse is in the graph already, which is recorded as a conflict."""
        if arc[::-1] in self.sources:
            self._record(arc, source, self.sources[arc[::-1]])
        return arc[::-1] in self.sources

    def offer(self, arcs: Iterable[Arc], source: Source) -> list[Arc]:
        """Add the arcs that agree with each other and with the graph, and return them. The rest stay undirected."""
        new = {arc for arc in arcs if not self.overruled(arc, source) and arc not in self.sources}
        for a, b in new:
            if a < b and (b, a) in new:
                self._record((a, b), source, source)
        new = {arc for arc in new if frozenset(arc) not in self.conflicts}
        for arc in self._on_cycles(new):
            self._record(arc, source, "cycle")
            new.remove(arc)
        for arc in new:
            self.graph.orient(*arc)
            self.sources[arc] = source
        return sorted(new)

    def propagate(self, unsure: Iterable[Arc] = ()) -> None:
        """Apply Meek's rules in rounds, so that an edge which they force both ways is seen as a conflict.

        The rules take it that two nodes which are not adjacent meet in no collider but those marked. That is not known
        of the `unsure` pairs, so they count as adjacent from here on, though they have no edge.
        """
        for a, b in unsure:
            self.graph.adjacent[a].add(b)
            self.graph.adjacent[b].add(a)
        forced: set[Arc] = set()

        def collect(a: int, b: int) -> bool:
            forced.add((a, b))
            return False

        apply_rules(self.graph, collect)
        while added := self.offer(forced, "rules"):
            forced.clear()
            for arc in added:
                apply_rules(self.graph, collect, after=arc)

    def _record(self, arc: Arc, source: Source, against: str) -> None:
        self.conflicts.setdefault(frozenset(arc), Conflict(*arc, source, against))

    def _on_cycles(self, arcs: set[Arc]) -> list[Arc]:
        """Those of the arcs that would lie on a directed cycle if all were added."""
        if not arcs:
            return []
        added: dict[int, set[int]] = {}
        for a, b in arcs:
            added.setdefault(a, set()).add(b)

        def children(node: int) -> set[int]:
            return self.graph.children[node].union(added.get(node, ()))

        if not has_cycle({node: children(node) for node in reachable(added, children)}):
            return []
        descendants = cache(lambda node: reachable([node], children))
        return [(a, b) for a, b in arcs if a in descendants(b)]


def orient(
    separations: Separations, edges: Iterable[Arc], triples: Sequence[Triple], known: Constraints
) -> Orientation:
    """PC's orientation: by knowledge, then manipulations, then colliders, then Meek's rules.

    Each triple x, z, y has ends that are not adjacent. It may lack one of its edges, where only part of the graph is
    known: a collider is an ancestor of neither end, so it still orients the other.
    """
    orientation = Orientation(edges)
    either_way = {(a, b) for a, neighbours in orientation.graph.adjacent.items() for b in neighbours}
    arcs = {(a, b) for a, b in either_way if not known.allows(b, a)}
    # Required arcs, tiers and intents cannot form a cycle. Forbidden arcs can, with the edges that were found.
    from_forbidden = {(a, b) for a, b in arcs if (b, a) in known.forbidden}.difference(known.required)
    orientation.offer(arcs - from_forbidden, "knowledge")
    orientation.offer(from_forbidden, "knowledge")
    skeleton, untrusted = separations.skeleton, treatments(separations.skeleton.test, known)
    shown = arcs_from_manipulations(skeleton) | arcs_from_assignment(skeleton, known)
    orientation.offer(shown & either_way, "manipulations")
    separations.judge(triples)
    into_colliders = []
    for x, z, y in triples:
        found = [arc for arc in ((x, z), (y, z)) if arc in either_way]
        if (x, z, y) in separations.colliders and z not in untrusted and _paths_would_show(skeleton.test, (x, z, y)):
            # A collider is one finding. If better evidence reverses one of its arcs, nothing supports the other.
            overruled = [orientation.overruled(arc, "colliders") for arc in found]
            into_colliders += [] if any(overruled) else found
        elif (x, z, y) not in separations.non_colliders and len(found) == 2:
            orientation.ambiguous.append((x, z, y))
    orientation.offer(into_colliders, "colliders")
    orientation.propagate(unsure=[(x, y) for x, _, y in orientation.ambiguous])
    return orientation


def _paths_would_show(test: IndependenceTest, triple: Triple) -> bool:
    """Whether each chain or fork through the triple would have both of its arcs in force in some regime.

    Its arcs point at two of the three. None points at a variable that was always set.
    """
    if frozenset() in test.regimes:
        return True
    names = (test.variables[node] for node in triple)
    effects = [name for name in names if any(name not in regime for regime in test.regimes)]
    return all(any(regime.isdisjoint(pair) for regime in test.regimes) for pair in combinations(effects, 2))
