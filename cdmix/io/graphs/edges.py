"""Making a graph from the edges that a file lists, by the same rules for every format."""

import logging
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cdmix.graphs.graph import ENDS_OF_TYPE, Edge, Graph, Kind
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
    """An edge as a file has it. One with no `type` is an arc, and two such arcs that oppose each other are a `--`."""

    source: str
    target: str
    type: str = ""
    line: int | None = None


def graph_of(edges: Iterable[Written], variables: Iterable[str] = (), complete: bool = False) -> Graph:
    """`complete` says that the format lists every variable. Even so, it does not say what was manipulated."""
    found: dict[frozenset[str], tuple[Written, Edge]] = {}
    opposed = {}
    for written in edges:
        if written.line is None:
            edge = _edge(written)
        else:
            with within(f"line {written.line}"):
                edge = _edge(written)
        pair = frozenset(edge[:2])
        first, other = found.setdefault(pair, (written, edge))
        if other != edge and not (written.type or first.type):
            opposed[pair] = Edge.marked(edge.source, edge.target, "-", "-")
        elif other != edge:
            place, whose = (f"line {written.line}: ", f"line {first.line}'s ") if written.line else ("", "")
            fault = "form a cycle" if edge.type == other.type == "->" else "join the same two variables"
            raise InputError(f"{place}{edge} and {whose}{other} {fault}. Keep one, as -- if it has no direction.")
    if opposed:
        log.info("Arcs that go both ways were read as edges with no direction, such as %s.", min(opposed.values()))
    kept = [opposed.get(pair, edge) for pair, (_, edge) in found.items()]
    return Graph.of(kind_of(kept), variables, kept, targets=() if complete else ((),), edges_only=not complete)


def kind_of(edges: Iterable[tuple[str, str, str]]) -> Kind:
    """The simplest kind of graph that has such edges."""
    types = {type for _, _, type in edges}
    return "dag" if types <= {"->"} else "cpdag" if types <= {"->", "--"} else "pag"


def node_names(labels: Mapping[str, str]) -> dict[str, str]:
    """A node is known by its identifier, unless the file only numbers its nodes and gives each a label of its own."""
    numbered = all(re.fullmatch(r"(?:n|node)?\d+", node, re.IGNORECASE) for node in labels)
    is_labelled = numbered and len(set(labels.values()) - {""}) == len(labels)
    return dict(labels) if is_labelled else {node: node for node in labels}


def _edge(written: Written) -> Edge:
    source, target, type, _ = written
    if not (ends := ENDS.get(type.lower() or "->")):
        raise InputError(f"'{type}' is not a type of edge. Use one of {'  '.join(ENDS_OF_TYPE)}")
    if source == target:
        raise InputError(f"the edge joins '{source}' to itself, which is a cycle. Remove it.")
    return Edge.marked(source, target, *ends)
