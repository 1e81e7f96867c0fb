"""The equivalence class of a DAG that was learned from filled cases, with no direction that rests on the filling."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from cdmix.data.dataset import Dataset
from cdmix.data.gaps import never_together, unwatched
from cdmix.graphs.equivalence import equivalence_class
from cdmix.graphs.graph import Edge, Graph, causal_order
from cdmix.graphs.knowledge import Constraints


def measured_class(dag: Graph, targets: Sequence[Collection[str]], constraints: Constraints, data: Dataset) -> Graph:
    """A manipulation orients nothing unless its cases measured the target's neighbours.

    A pair that was never measured together may be joined or not, so a direction must hold either way.
    """
    if not data.gaps:
        return equivalence_class(dag, targets, constraints)
    joined = {edge.pair for edge in dag.edges}
    blind = {target for target, name in unwatched(data) if frozenset((target, name)) in joined}
    targets = [[name for name in names if name not in blind] for names in targets]
    found = equivalence_class(dag, targets, constraints)
    place = {name: i for i, name in enumerate(causal_order(dag.parents()))}
    pairs = (sorted(pair, key=place.__getitem__) for pair in never_together(data) if frozenset(pair) not in joined)
    if not (unknown := [Edge(a, b) for a, b in pairs if constraints.may_join(data.index[a], data.index[b])]):
        return found
    sure = set(equivalence_class(replace(dag, edges=(*dag.edges, *unknown)), targets, constraints).edges)
    edges = (edge if edge in sure else Edge.marked(edge.source, edge.target, "-", "-") for edge in found.edges)
    return replace(found, edges=tuple(sorted(edges)))
