"""The DAGs that data with given manipulations cannot tell apart (Hauser & Bühlmann 2012)."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from cdmix.data.regime import target_sets
from cdmix.graphs.graph import Edge, Graph
from cdmix.graphs.knowledge import Constraints
from cdmix.graphs.meek import PartialGraph, apply_rules

Targets = Iterable[Collection[str]]


def equivalence_class(dag: Graph, targets: Targets | None = None, constraints: Constraints | None = None) -> Graph:
    """The DAG with `--` for each arc that some equivalent DAG reverses. Its score, notes and details are kept.

    `targets` are the sets manipulated, by default the DAG's own. `constraints`, by index in `dag.variables`, rule out
    the members that break them. No manipulation orients an arc that the DAG's details list as `unsettled`.
    """
    family = dag.targets if targets is None else target_sets(targets)
    names = dag.variables
    index = {name: i for i, name in enumerate(names)}
    arcs = [(index[source], index[target]) for source, target, _ in dag.edges]
    graph = PartialGraph(arcs)
    parents: list[set[int]] = [set() for _ in names]
    for a, b in arcs:
        parents[b].add(a)
    set_in, unsettled = manipulations(names, family), set(map(tuple, dag.details.get("unsettled", ())))
    for a, b in arcs:
        in_collider = len(parents[b] & graph.adjacent[a]) < len(parents[b]) - 1
        tried = set_in[names[a]] != set_in[names[b]] and (names[a], names[b]) not in unsettled
        if in_collider or tried or (constraints and not constraints.allows(b, a)):
            graph.orient(a, b)
    apply_rules(graph)
    edges = (
        edge if b in graph.children[a] else Edge.marked(edge.source, edge.target, "-", "-")
        for edge, (a, b) in zip(dag.edges, arcs, strict=True)
    )
    return replace(dag, kind="cpdag", edges=tuple(sorted(edges)), targets=family)


def manipulations(variables: Iterable[str], targets: Targets) -> dict[str, list[int]]:
    """The places in `targets` of the sets that hold each variable. Data orient an edge whose ends differ in this."""
    places: dict[str, list[int]] = {name: [] for name in variables}
    for place, names in enumerate(targets):
        for name in names:
            if name in places:
                places[name].append(place)
    return places


def untested_notes(targets: Targets) -> tuple[str, ...]:
    """A sentence for `Graph.notes` about each variable that every case manipulated."""
    sets = [set(names) for names in targets]
    always = sorted(set.intersection(*sets)) if sets else []
    return tuple(f"{name} was manipulated in every case, so its causes are untested." for name in always)
