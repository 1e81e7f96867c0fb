"""Making a graph from the edges that a file lists, by the same rules for every format."""

import logging
import re
from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from typing import NamedTuple

from cdmix.graphs.graph import ENDS_OF_TYPE, Edge, Graph, Kind
from cdmix.graphs.traversal import loops
from cdmix.runtime.errors import InputError, within

# The marks at an edge's two ends, by the ways in which it is written.
ENDS = {
    **ENDS_OF_TYPE,
    **dict.fromkeys(("-->", "→", "directed"), "->"),
    **dict.fromkeys(("---", "undirected"), "--"),
    **dict.fromkeys(("<-", "<--", "←"), ">-"),
    **dict.fromkeys(("<>", "↔", "bidirected"), ">>"),
    "<-o": ">o",
    "--o": "-o",
}

log = logging.getLogger(__name__)


class Written(NamedTuple):
    """An edge as a file has it. One with no `type` is an arc.

    Two such arcs that oppose each other are a `--`, unless their weights differ or the graph has another loop.
    """

    source: str
    target: str
    type: str = ""
    line: int | None = None
    weight: float | None = None


def graph_of(edges: Iterable[Written], variables: Iterable[str] = (), complete: bool = False) -> Graph:
    """`complete` says that the format lists every variable. Even so, it does not say what was manipulated."""
    found: dict[frozenset[str], tuple[Written, Edge]] = {}
    arcs: dict[Edge, Written] = {}
    opposed = {}
    for written in edges:
        if written.line is None:
            edge = _edge(written)
        else:
            with within(f"line {written.line}"):
                edge = _edge(written)
        pair = edge.pair
        first, other = found.setdefault(pair, (written, edge))
        if other != edge and not edge.type == other.type == "->":
            raise _clash(written, edge, first, other, "join the same two variables")
        if (earlier := arcs.setdefault(edge, written)).weight != written.weight:
            raise _clash(written, edge, earlier, edge, "differ in weight")
        if other != edge and not (written.type or first.type) and written.weight == first.weight:
            opposed[pair] = Edge.marked(edge.source, edge.target, "-", "-")
    kept = [edge for edge in arcs if edge.pair not in opposed]
    if kind_of(kept) == "cyclic":  # No class has a loop, so opposite arcs are then loops too.
        kept = list(arcs)
    elif opposed:
        log.info(
            "Arcs that go both ways were read as edges with no direction, such as %s. In a loop, give each a ->.",
            min(opposed.values()),
        )
        kept += opposed.values()
    weights = {edge[:2]: written.weight for edge, written in arcs.items() if written.weight is not None}
    targets = () if complete else ((),)
    return Graph.of(kind_of(kept), variables, kept, targets=targets, edges_only=not complete, weights=weights)


def kind_of(edges: Collection[tuple[str, str, str]]) -> Kind:
    """The simplest kind of graph that has such edges."""
    types = {type for _, _, type in edges}
    if types <= {"->"}:
        return "cyclic" if loops(edges) else "dag"
    arcs = {edge[:2] for edge in edges if edge[2] == "->"}
    return "cyclic" if any(arc[::-1] in arcs for arc in arcs) else "cpdag" if types <= {"->", "--"} else "pag"


def _clash(written: Written, edge: Edge, first: Written, other: Edge, fault: str) -> InputError:
    place, whose = (f"line {written.line}: ", f"line {first.line}'s ") if written.line else ("", "")
    return InputError(f"{place}{edge} and {whose}{other} {fault}. Keep one, as -- if it has no direction.")


def as_weight(value: object) -> float | None:
    """Other programs keep all sorts of things as an edge's weight. Only a finite number can be an effect."""
    return float(value) if isinstance(value, Real) and -1e300 < value < 1e300 else None  # type: ignore[operator]


def node_names(labels: Mapping[str, str]) -> dict[str, str]:
    """A node is known by its identifier, unless the file only numbers its nodes and gives each a label of its own."""
    numbered = all(re.fullmatch(r"(?:n|node)?\d+", node, re.IGNORECASE) for node in labels)
    is_labelled = numbered and len(set(labels.values()) - {""}) == len(labels)
    return dict(labels) if is_labelled else {node: node for node in labels}


def _edge(written: Written) -> Edge:
    source, target, type = written[:3]
    if not (ends := ENDS.get(type.lower() or "->")):
        raise InputError(f"'{type}' is not a type of edge. Use one of {'  '.join(ENDS_OF_TYPE)}")
    if source == target:
        raise InputError(f"the edge joins '{source}' to itself, which is a cycle. Remove it.")
    return Edge.marked(source, target, *ends)
