"""One graph from those of several samples: the edges that most of them have."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from cdmix.graphs.differences import by_pair
from cdmix.graphs.graph import Edge, Graph
from cdmix.graphs.traversal import reachable


def most_typical(answers: Sequence[Collection[Hashable]]) -> int:
    """The place of the set that differs least from the others."""
    votes = Counter(member for answer in answers for member in answer)
    return max(range(len(answers)), key=lambda i: sum(2 * votes[member] - len(answers) for member in answers[i]))


def majority_graph(graphs: Sequence[Graph], max_parents: int | None) -> tuple[Graph, int]:
    """The most typical graph, less the edges that most lack and with those that most have. And that graph's place."""
    if len(graphs) == 1:
        return graphs[0], 0
    place = most_typical([[*graph.edges, *by_pair(graph)] for graph in graphs])
    typical = replace(graphs[place], log_score=None)  # It was the score of filled values.
    if typical.kind == "cyclic":  # Its equations stand or fall together.
        return _with_mean_equations(typical, graphs), place
    votes = Counter(pair for graph in graphs for pair in by_pair(graph))
    edges = [edge for edge in typical.edges if 2 * votes[edge.pair] > len(graphs)]
    joined = {edge.pair for edge in edges}
    for edge, _ in Counter(edge for graph in graphs for edge in graph.edges).most_common():
        if 2 * votes[edge.pair] > len(graphs) and edge.pair not in joined and _fits(typical, edges, edge, max_parents):
            edges.append(edge)
            joined.add(edge.pair)
    return replace(typical, edges=tuple(sorted(edges))), place


def _with_mean_equations(typical: Graph, graphs: Sequence[Graph]) -> Graph:
    """Each variable's is the mean over the graphs that give it the same parents. The ranking is the mean over all."""
    scale, own = typical.details["transforms"], typical.parents()
    alike = [(graph, graph.parents()) for graph in graphs if graph.details["transforms"] == scale]
    agreeing = {name: [graph for graph, parents in alike if parents[name] == own[name]] for name in own}
    details: dict[str, Any] = {
        key: {name: fmean(graph.details[key][name] for graph in agreeing[name]) for name in own}
        for key in ("intercepts", "noise")
    }
    details["arcs"] = {
        a: {b: round(fmean(graph.details["arcs"][a][b] for graph in graphs), 3) for b in row}
        for a, row in typical.details["arcs"].items()
    }
    weights = {arc: fmean(graph.weights[arc] for graph in agreeing[arc[1]]) for arc in typical.weights}
    return replace(typical, weights=weights, details=typical.details | details)


def _fits(graph: Graph, edges: list[Edge], edge: Edge, max_parents: int | None) -> bool:
    parents = replace(graph, edges=tuple(edges)).parents()
    has_room = max_parents is None or len(parents[edge.target]) < max_parents
    return has_room and edge.target not in reachable([edge.source], parents.__getitem__)
