"""The DAGs in a class: those that orient its `--` edges with no cycle and no new collider."""

import heapq
import math
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from cdmix.graphs.graph import Edge, Graph, causal_order
from cdmix.graphs.meek import Arc, PartialGraph, apply_rules, orient_away
from cdmix.graphs.traversal import reachable
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import listed

# Edges handled while counting. A tree of 1,000 undirected edges needs a million, and takes some seconds.
MOST_WORK = 5_000_000


def one_member(graph: Graph, *, add_colliders: bool = False) -> Graph:
    """A DAG of the class, with arcs in the order of the names where there is a choice (Dor & Tarsi 1992).

    Tests that err can leave a class with no DAG. It is refused, unless `add_colliders` allows a few new ones.
    """
    partial = _partial_graph(graph)
    adjacent, neighbours, children = partial.adjacent, partial.neighbours, partial.children
    arcs: list[Arc] = []
    waiting = list(reversed(range(len(graph.variables))))  # A heap, which gives the last name as the first sink to try.

    def gaps(sink: int) -> Iterator[int]:
        """For each edge that would be turned into the sink, the new colliders that it would be part of."""
        return (len(adjacent[sink]) - 1 - len(adjacent[sink] & adjacent[node]) for node in neighbours[sink])

    while len(arcs) < len(graph.edges):
        if waiting:
            sink = heapq.heappop_max(waiting)
            if children[sink] or any(gaps(sink)):
                continue
        elif add_colliders and (sinks := [i for i in sorted(adjacent) if adjacent[i] and not children[i]]):
            sink = min(reversed(sinks), key=lambda node: sum(gaps(node)))
        else:
            break
        for node in adjacent[sink]:
            arcs.append((node, sink))
            for links in adjacent, neighbours, children:
                links[node].discard(sink)
            heapq.heappush_max(waiting, node)
        adjacent[sink], neighbours[sink] = set(), set()
    if len(arcs) < len(graph.edges):
        causal_order(graph.parents())
        stuck = [f"{graph.variables[a]} -- {graph.variables[b]}" for a, b in partial.undirected()]
        raise InputError(
            f"every way to orient {listed(stuck)} makes a cycle or a new collider, "
            "so no DAG is in this class. Give some of those edges a direction."
        )
    return _dag(graph, arcs)


def members(graph: Graph, limit: int = 1000, seed: int = 0) -> list[Graph]:
    """Every DAG of the class, or `limit` independent uniform draws if it has more than that."""
    numbered = Members(graph)
    return [numbered[number] for number in _numbers(numbered.count, limit, seed)]


def best_member(graph: Graph, term: Callable[[int, tuple[int, ...]], float]) -> Graph:
    """As `Members.best`, but any DAG of a class that is too large to count."""
    try:
        numbered = Members(graph)
    except InputError:
        return one_member(graph)
    return numbered.best(term)


def _numbers(count: int, limit: int, seed: int) -> Iterable[int]:
    rng = random.Random(seed)  # Unlike NumPy's, its integers have no upper limit.
    return range(count) if count <= limit else [rng.randrange(count) for _ in range(limit)]


class _Piece(NamedTuple):
    """Nodes that undirected edges connect, with every edge among them. Pieces are oriented independently.

    The nodes are renumbered from 0, so that pieces of one shape are counted once.
    """

    size: int
    undirected: tuple[Arc, ...]
    arcs: tuple[Arc, ...]


class _Rooting(NamedTuple):
    """The arcs that a choice forces, the pieces that it leaves with their nodes, and the number of ways to finish."""

    arcs: list[Arc]
    pieces: list[tuple[list[int], _Piece]]
    ways: int


class Members:
    """The DAGs of a class, numbered from 0 to `count` - 1 without being listed.

    Any orientation of a piece has just one root, so choosing the root splits them into disjoint sets (He, Jia & Yu
    2015).
    """

    def __init__(self, graph: Graph) -> None:
        self._first = one_member(graph)  # Refuses a class that has none.
        self._graph = graph
        self._rootings: dict[_Piece, list[_Rooting]] = {}
        self._work = 0
        partial = _partial_graph(graph)
        apply_rules(partial)
        self._whole = self._rooting(partial, ())
        self.count = self._whole.ways

    def __iter__(self) -> Iterator[Graph]:
        return (self[number] for number in range(self.count))

    def __getitem__(self, number: int) -> Graph:
        if not 0 <= number < self.count:
            raise IndexError(number)
        return _dag(self._graph, self._arcs(self._whole, number))

    def best(self, term: Callable[[int, tuple[int, ...]], float], limit: int = 1000) -> Graph:
        """The DAG with the highest sum of `term(child, parents)`, trying up to `limit` orientations of each piece."""
        index = {name: i for i, name in enumerate(self._graph.variables)}
        dag = {index[name]: {*map(index.__getitem__, own)} for name, own in self._first.parents().items()}

        def total(parents: dict[int, set[int]]) -> float:
            return math.fsum(term(child, tuple(sorted(own))) for child, own in parents.items())

        for nodes, piece in self._whole.pieces:
            alone = _Rooting([], [(nodes, piece)], self._ways(piece))
            outer = {node: dag[node].difference(nodes) for node in nodes}
            fixed, highest = [(nodes[a], nodes[b]) for a, b in piece.arcs], total({node: dag[node] for node in nodes})
            for number in _numbers(alone.ways, limit, 0):
                parents = {node: own.copy() for node, own in outer.items()}
                for a, b in (*fixed, *self._arcs(alone, number)):
                    parents[b].add(a)
                if (found := total(parents)) > highest + 1e-6:  # Rounding must not break a tie.
                    dag, highest = dag | parents, found
        return _dag(self._graph, ((parent, child) for child, own in dag.items() for parent in own))

    def _arcs(self, rooting: _Rooting, number: int) -> Iterator[Arc]:
        yield from rooting.arcs
        for nodes, piece in rooting.pieces:
            number, within_piece = divmod(number, self._ways(piece))
            for choice in self._rootings[piece]:
                if within_piece < choice.ways:
                    yield from ((nodes[a], nodes[b]) for a, b in self._arcs(choice, within_piece))
                    break
                within_piece -= choice.ways

    def _ways(self, piece: _Piece) -> int:
        if piece not in self._rootings:
            self._rootings[piece] = list(self._choices(piece))
        return sum(choice.ways for choice in self._rootings[piece])

    def _choices(self, piece: _Piece) -> Iterator[_Rooting]:
        edges = piece.arcs + piece.undirected
        self._work += piece.size * len(edges)
        if self._work > MOST_WORK:
            raise InputError("the class has too many connected undirected edges to count its DAGs. Give a DAG.")
        for root in range(piece.size):
            partial = PartialGraph(edges, piece.arcs)
            orient_away(partial, root)
            if not partial.parents[root]:
                yield self._rooting(partial, piece.arcs)

    def _rooting(self, partial: PartialGraph, known: Iterable[Arc]) -> _Rooting:
        pieces = []
        for group in _undirected_groups(partial):
            place = {node: i for i, node in enumerate(sorted(group))}
            undirected = sorted((place[a], place[b]) for a in group for b in partial.neighbours[a] if a < b)
            arcs = sorted((place[a], place[b]) for a in group for b in partial.children[a] & group)
            pieces.append((list(place), _Piece(len(group), tuple(undirected), tuple(arcs))))
        ways = math.prod(self._ways(piece) for _, piece in pieces)
        return _Rooting(sorted(set(partial.arcs()).difference(known)), pieces, ways)


def _undirected_groups(partial: PartialGraph) -> Iterator[set[int]]:
    seen: set[int] = set()
    for start, _ in partial.undirected():
        if start not in seen:
            group = reachable([start], partial.neighbours.__getitem__)
            seen |= group
            yield group


def _partial_graph(graph: Graph) -> PartialGraph:
    for edge in graph.edges:
        if edge.type not in ("->", "--"):
            raise InputError(f"the edge {edge} belongs to no DAG or class of DAGs. Give a graph of -> and -- edges.")
    if graph.kind in ("pag", "ancestral"):
        raise InputError(f"a graph of the kind '{graph.kind}' states ancestry, not direct causes. Give a DAG or class.")
    if graph.kind == "cyclic":
        causal_order(graph.parents())
    index = {name: i for i, name in enumerate(graph.variables)}
    types = {(index[a], index[b]): type for a, b, type in graph.edges}
    return PartialGraph(types, (arc for arc, type in types.items() if type == "->"))


def _dag(graph: Graph, arcs: Iterable[Arc]) -> Graph:
    names = graph.variables
    return replace(graph, kind="dag", edges=tuple(Edge(names[a], names[b]) for a, b in sorted(arcs)))
