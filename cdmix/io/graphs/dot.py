"""Reading Graphviz's DOT."""

import html
import re
from collections.abc import Mapping
from itertools import accumulate, product
from typing import Any

from cdmix.graphs.graph import Edge, Graph
from cdmix.io.graphs.edges import Written, graph_of, node_names
from cdmix.io.tokens import QUOTED, unquoted
from cdmix.runtime.errors import InputError

# pydot is slow, and reads a subgraph twice for each level that it is nested.
MOST_CHARACTERS = 1_000_000  # MUNIN, the largest standard network, takes 120,000.
MOST_NESTED = 6

_COMMENTS = r"(?:\s|(?://|#)[^\n]*|/\*.*?\*/)*+"
_START = re.compile(rf"{_COMMENTS}(?:strict\s+)?(?:di)?graph\b\s*(?:{QUOTED}|[\w.]*){_COMMENTS}\{{", re.I | re.S)

Attributes = dict[str, str]


def is_dot(text: str) -> bool:
    return bool(_START.match(text))


def graph_from_dot(text: str) -> Graph:
    """An edge has the marks that Graphviz would draw at its ends."""
    top = _parsed(text)
    labels: dict[str, str] = {}
    drawn: list[tuple[str, str, Attributes]] = []

    def visit(graph: Mapping[str, Any], defaults: Attributes) -> list[str]:
        """Gather the nodes and edges of one of pydot's graphs, and return the nodes that it names."""
        named = []
        parts = [part for key in ("nodes", "edges", "subgraphs") for same in graph[key].values() for part in same]
        for part in sorted(parts, key=lambda part: part["sequence"]):
            attributes = {key: _unquoted(str(value)) for key, value in part["attributes"].items()}
            if "nodes" in part:
                named += visit(part, defaults)
            elif "points" in part:
                ends = [[_node(end)] if isinstance(end, str) else visit(end, defaults) for end in part["points"]]
                drawn.extend((a, b, defaults | attributes) for a, b in product(*ends))
                named += ends[0] + ends[1]
            elif part["name"].lower() == "edge":
                defaults = defaults | attributes
            elif part["name"].lower() not in ("node", "graph"):
                named.append(name := _node(part["name"]))
                labels[name] = attributes.get("_name") or attributes.get("label") or labels.get(name, "")
        return named

    nodes = visit(top, {"dir": "forward" if top["type"].lower() == "digraph" else "none"})
    names = node_names({node: labels.get(node, "") for node in nodes})
    edges = (_edge(names[a], names[b], style) for a, b, style in drawn if "invis" not in style.get("style", ""))
    # A program declares every node. Someone who only types the edges may leave a lone variable out.
    return graph_of(edges, names.values(), complete=len(labels) == len(names))


def _parsed(text: str) -> Mapping[str, Any]:
    braces = re.findall(r"[{}]", re.sub(QUOTED, "", text[:MOST_CHARACTERS], flags=re.DOTALL))
    if len(text) > MOST_CHARACTERS or max(accumulate(1 if b == "{" else -1 for b in braces), default=0) > MOST_NESTED:
        raise InputError(
            f"DOT is read up to {MOST_CHARACTERS:,} characters and {MOST_NESTED} levels of braces. Use CSV or GraphML."
        )
    from pydot.dot_parser import GraphParser
    from pyparsing import ParseBaseException

    # pydot fails on an attribute called `name`, which igraph writes.
    text = re.sub(rf"({QUOTED})|\bname(?=\s*=)", lambda match: match[1] or "_name", text, flags=re.DOTALL)
    try:  # pydot's own function prints its errors, and drops whatever follows the last whole graph.
        graphs = GraphParser.parser.parse_string(text, parse_all=True)
    except ParseBaseException as error:
        raise InputError(
            f"line {error.lineno}: this is not DOT, from '{error.line.strip()[:40]}' on. Put any name with symbols in "
            "quotes, and check that the file is complete."
        ) from None
    except TypeError, AssertionError, RecursionError:
        raise InputError("this DOT cannot be read. Save it again, or as CSV or GraphML.") from None
    if len(graphs) > 1:
        raise InputError(f"it holds {len(graphs)} graphs. Keep one in each file.")
    return graphs[0].obj_dict  # type: ignore[no-any-return]


def _node(written: str) -> str:
    """A node's name, without the port that may follow it."""
    quoted = re.match(QUOTED, written, re.DOTALL)
    return _unquoted(quoted[0]) if quoted else written.partition(":")[0]


def _unquoted(text: str) -> str:
    if not text.startswith('"'):
        return text
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), unquoted(text))


def _edge(a: str, b: str, style: Attributes) -> Written:
    def mark(end: str, directions: tuple[str, str]) -> str:
        shape = style.get(end, "normal") if style["dir"] in directions else "none"
        return "-" if shape == "none" else "o" if shape in ("odot", "dot") else ">"

    marks = mark("arrowtail", ("back", "both")), mark("arrowhead", ("forward", "both"))
    source, target, type = Edge.marked(a, b, *marks)
    return Written(source, target, "" if type == "->" and style.get("class") != "loop" else type)
