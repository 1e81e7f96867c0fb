"""What a DAG implies about some of its variables, when the others are hidden."""

from collections.abc import Collection, Iterator
from itertools import combinations

from cdmix.graphs.graph import Edge, Graph, causal_order
from cdmix.graphs.traversal import reachable


class _Ancestry:
    """Each variable's ancestors, itself included, as the bits of one integer."""

    def __init__(self, parents: dict[str, list[str]]) -> None:
        self.order = causal_order(parents)
        self.bit = {name: 1 << i for i, name in enumerate(self.order)}
        self.above = dict(self.bit)
        for name in self.order:
            for parent in parents[name]:
                self.above[name] |= self.above[parent]

    def causes(self, a: str, b: str) -> bool:
        return bool(self.bit[a] & self.above[b])

    def edge(self, a: str, b: str) -> Edge:
        return Edge.marked(a, b, "-" if self.causes(a, b) else ">", "-" if self.causes(b, a) else ">")


def ancestral_relations(dag: Graph, kept: Collection[str]) -> Graph:
    """A -> B wherever A is an ancestor of B, and A <-> B wherever they only share one."""
    ancestry = _Ancestry(dag.parents())
    related = ((a, b) for a, b in combinations(kept, 2) if ancestry.above[a] & ancestry.above[b])
    return Graph.of("ancestral", kept, (ancestry.edge(a, b) for a, b in related))


def maximal_ancestral_graph(dag: Graph, kept: Collection[str]) -> Graph:
    """An edge for each pair that no set of kept variables separates, with a tail at an ancestor of the other end.

    Such a pair is joined by a path whose inner variables are all colliders and ancestors of an end, once the hidden
    variables are replaced by the arcs and confounding that they induce (Richardson & Spirtes 2002).
    """
    parents, visible = dag.parents(), set(kept)
    ancestry = _Ancestry(parents)
    sources: dict[str, set[str]] = {}  # What reaches a variable through hidden ones only.
    for name in ancestry.order:
        sources[name] = set(parents[name]).union(*(sources[p] for p in parents[name] if p not in visible))
    reached: dict[str, set[str]] = {}
    for name in visible:
        for hidden in sources[name] - visible:
            reached.setdefault(hidden, set()).add(name)

    def confounded_with(start: str, among: int) -> set[str]:
        def onward(name: str) -> set[str]:
            if name in visible:
                return sources[name] - visible
            return {other for other in reached[name] if ancestry.bit[other] & among}

        return reachable([start], onward) & visible

    def partners(b: str) -> Iterator[str]:
        for collider in confounded_with(b, ancestry.above[b]):
            yield from {collider} | (sources[collider] & visible)
        for a in confounded_with(b, among=-1):
            if a < b and a in confounded_with(b, ancestry.above[a] | ancestry.above[b]):
                yield a

    edges = [ancestry.edge(a, b) for b in visible for a in partners(b) if a != b]
    return Graph.of("dag" if all(edge.type == "->" for edge in edges) else "pag", visible, edges)


def cyclic_ancestral_graph(graph: Graph) -> Graph:
    """What CCD can at best find of a graph with loops: a tail at each end that is an ancestor of the other.

    Nothing separates two variables with a common child that is an ancestor of either, so they are adjacent too.
    """
    parents = graph.parents()
    above = {name: reachable([name], parents.__getitem__) for name in graph.variables}
    pairs = [edge[:2] for edge in graph.edges]
    pairs += [(a, b) for child, own in parents.items() for a in own if child in above[a] for b in own if b != a]
    edges = [Edge.marked(a, b, "-" if a in above[b] else ">", "-" if b in above[a] else ">") for a, b in pairs]
    return Graph.of("pag", graph.variables, edges)
