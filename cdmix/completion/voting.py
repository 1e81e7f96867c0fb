"""One graph from those of several samples: the edges that most of them have."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cdmix.data.dataset import Dataset
from cdmix.data.gaps import unwatched
from cdmix.graphs.graph import Edge, Graph
from cdmix.graphs.traversal import reachable

if TYPE_CHECKING:
    from cdmix.constraint.local.result import Neighbourhood


def most_typical(answers: Sequence[Collection[Hashable]]) -> int:
    """The place of the set that differs least from the others."""
    votes = Counter(member for answer in answers for member in answer)
    return max(range(len(answers)), key=lambda i: sum(2 * votes[member] - len(answers) for member in answers[i]))


def majority_graph(graphs: Sequence[Graph], max_parents: int | None) -> tuple[Graph, int]:
    """The most typical graph, less the edges that most lack and with those that most have. And that graph's place."""
    if len(graphs) == 1:
        return graphs[0], 0
    place = most_typical([[*graph.edges, *map(_pair, graph.edges)] for graph in graphs])
    typical = replace(graphs[place], log_score=None)  # It was the score of filled values.
    if "findings" in typical.details or typical.weights:  # Its edges stand or fall with those.
        return typical, place
    votes = Counter(pair for graph in graphs for pair in set(map(_pair, graph.edges)))
    edges = [edge for edge in typical.edges if 2 * votes[_pair(edge)] > len(graphs)]
    joined = set(map(_pair, edges))
    for edge, _ in Counter(edge for graph in graphs for edge in graph.edges).most_common():
        if (
            2 * votes[_pair(edge)] > len(graphs)
            and _pair(edge) not in joined
            and _fits(typical, edges, edge, max_parents)
        ):
            edges.append(edge)
            joined.add(_pair(edge))
    return replace(typical, edges=tuple(sorted(edges))), place


def unwatched_edges(graph: Graph, data: Dataset) -> list[tuple[str, str]]:
    """The edges, as (target, variable), that a manipulation could have oriented only by filled values."""
    joined = set(map(_pair, graph.edges)) if data.gaps else set()
    return [pair for pair in unwatched(data) if frozenset(pair) in joined]


def majority_neighbourhood(answers: Sequence["Neighbourhood"]) -> "Neighbourhood":
    """The members that most answers have, each in its usual role."""
    typical = answers[most_typical([answer.variables for answer in answers])]
    members = []
    for name, votes in sorted(Counter(name for answer in answers for name in answer.variables).items()):
        if 2 * votes > len(answers):
            found = [member for answer in (typical, *answers) for member in answer.members if member.name == name]
            role = Counter(member.role for member in found).most_common(1)[0][0]
            members.append(next(member for member in found if member.role == role))
    dropped = tuple(member for member in typical.dropped if all(member.name != kept.name for kept in members))
    return replace(typical, members=tuple(members), dropped=dropped)


def _pair(edge: Edge) -> frozenset[str]:
    return frozenset(edge[:2])


def _fits(graph: Graph, edges: list[Edge], edge: Edge, max_parents: int | None) -> bool:
    if edge.type != "->":
        return True
    parents = replace(graph, edges=tuple(edges)).parents()
    has_room = max_parents is None or len(parents[edge.target]) < max_parents
    return has_room and edge.target not in reachable([edge.source], parents.__getitem__)
