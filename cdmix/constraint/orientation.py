"""Orienting edges from findings that may disagree, without ever making a cycle."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from cdmix.graphs.meek import Arc, PartialGraph, apply_rules

Source = Literal["knowledge", "manipulations", "colliders", "rules"]


class Conflict(NamedTuple):
    """The arc a -> b that `source` called for, and what stood against it: a source, or "cycle"."""

    a: int
    b: int
    source: Source
    against: str


class Orientation:
    """Arcs are offered in batches, the most trusted first. The order within a batch has no effect."""

    def __init__(self, size: int, edges: Iterable[Arc]) -> None:
        self.graph = PartialGraph(size, edges)
        self.sources: dict[Arc, Source] = {}
        self.conflicts: dict[frozenset[int], Conflict] = {}  # The first on each edge.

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
        added: dict[int, set[int]] = {}
        for a, b in arcs:
            added.setdefault(a, set()).add(b)

        def descendants(nodes: Iterable[int]) -> dict[int, set[int]]:
            children, waiting = {}, list(nodes)
            while waiting:
                if (node := waiting.pop()) not in children:
                    children[node] = self.graph.children[node].union(added.get(node, ()))
                    waiting += children[node]
            return children

        suspects = _at_or_below_cycles(descendants(added))
        return [(a, b) for a, b in arcs if a in suspects and a in descendants([b])]


def _at_or_below_cycles(children: dict[int, set[int]]) -> set[int]:
    """What is left after taking away nodes that have no parents, for as long as there are any."""
    parents = dict.fromkeys(children, 0)
    for nodes in children.values():
        for node in nodes:
            parents[node] += 1
    roots = [node for node, count in parents.items() if not count]
    for root in roots:
        for node in children[root]:
            parents[node] -= 1
            if not parents[node]:
                roots.append(node)
    return children.keys() - roots
