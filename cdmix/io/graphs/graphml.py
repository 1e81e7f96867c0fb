"""networkx's graphs, and GraphML through networkx."""

import io
import json
import re
import unicodedata
import warnings
from typing import Any
from xml.etree.ElementTree import ParseError

from cdmix.graphs.drawing import Weights, weight_of
from cdmix.graphs.graph import Edge, Graph
from cdmix.io.graphs.edges import ENDS, Written, as_weight, graph_of, node_names
from cdmix.io.graphs.json_format import graph_from_json, parse_json
from cdmix.runtime.errors import InputError

_RECORD = "cdmix"  # The graph's attribute that holds, as JSON, all but its variables and edges.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def graphml(graph: Graph, weights: Weights | None = None) -> bytes:
    import networkx as nx

    if name := next(filter(_NOT_IN_XML.search, graph.variables), None):
        raise InputError(f"GraphML cannot hold the control character in {name!r}. Rename it, or write JSON.")
    network = graph.to_networkx()
    for source, target, attributes in network.edges(data=True):
        if (weight := weight_of(Edge(source, target), weights or graph.weights)) is not None:
            attributes["weight"] = float(weight)
    network.graph[_RECORD] = json.dumps({k: v for k, v in graph.to_json().items() if k not in ("variables", "edges")})
    file = io.BytesIO()
    nx.write_graphml_xml(network, file)
    return file.getvalue()


def graph_from_graphml(content: bytes) -> Graph:
    import networkx as nx

    try:
        with warnings.catch_warnings(action="ignore"):
            found = list(nx.GraphMLReader()(string=content))
    except (ParseError, nx.NetworkXError, LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"this GraphML cannot be read ({error}). Save it again, or as CSV.") from None
    if len(found) != 1:
        raise InputError(f"it holds {len(found)} graphs in GraphML's namespace. Save one graph as GraphML.")
    graph = graph_from_networkx(found[0])
    if record := found[0].graph.get(_RECORD):
        edited = {key: graph.to_json()[key] for key in ("variables", "edges")}
        return graph_from_json(parse_json(str(record).encode()) | edited)
    return graph


def graph_from_networkx(network: Any) -> Graph:
    """Whatever it is called, an attribute that holds an arrow gives an edge's type."""
    labels = {str(node): str(data.get("name") or data.get("label") or "") for node, data in network.nodes(data=True)}
    if len(labels) < len(network):
        raise InputError("two of its nodes have the same name as text. Rename one.")
    names = {node: unicodedata.normalize("NFC", name) for node, name in node_names(labels).items()}
    edges = []
    for source, target, attributes in network.edges(data=True):
        arrow = next((value for value in attributes.values() if isinstance(value, str) and value.lower() in ENDS), "")
        if not network.is_directed():  # Which end comes first then means nothing.
            if len(set(ENDS.get(arrow.lower(), "-"))) > 1:
                raise InputError(f"the graph is undirected, but has an edge '{arrow}'. Make it a directed graph.")
            arrow = arrow or "--"
        weight = as_weight(attributes.get("weight"))
        edges.append(Written(names[str(source)], names[str(target)], arrow, weight=weight))
    return graph_of(edges, names.values(), complete=True)
