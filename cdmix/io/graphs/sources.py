"""Choosing the reader for a file, a text or a Python object."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from cdmix.graphs.graph import ENDS_OF_TYPE, Edge, Graph
from cdmix.io.files import format_suffix, read_bytes, utf8_text
from cdmix.io.graphs.arrows import graph_from_arrows, graph_from_tetrad, is_arrows, is_tetrad
from cdmix.io.graphs.dagitty import graph_from_dagitty, is_dagitty
from cdmix.io.graphs.dot import graph_from_dot, is_dot
from cdmix.io.graphs.edges import kind_of
from cdmix.io.graphs.graphml import graph_from_graphml, graph_from_networkx
from cdmix.io.graphs.json_format import graph_from_json, parse_json
from cdmix.io.graphs.model_string import graph_from_model_string, is_model_string
from cdmix.io.graphs.results import graph_from_local, graph_from_posterior
from cdmix.io.graphs.tables import graph_from_table
from cdmix.io.networks import discrete
from cdmix.networks.linear import LinearNetwork
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError
from cdmix.runtime.results import Result

MOST_BYTES = 100_000_000

_OTHER_FORMATS = {
    **dict.fromkeys((".svg", ".png", ".pdf", ".jpg"), "a picture"),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "a workbook"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "R's own format"),
    **dict.fromkeys((".pkl", ".pickle", ".gpickle"), "a pickle"),
    **dict.fromkeys((".npy", ".npz"), "NumPy's own format"),
    ".gml": "GML",
    ".gexf": "GEXF",
    ".sif": "Cytoscape's SIF",
    ".tet": "a Tetrad session",
    ".mat": "MATLAB's format",
}
_TEXT_READERS = (
    (is_dagitty, graph_from_dagitty),
    (is_dot, graph_from_dot),
    (is_tetrad, graph_from_tetrad),
    (is_model_string, graph_from_model_string),
    (is_arrows, graph_from_arrows),
)


def is_inline(source: object) -> bool:
    """Whether this is a model string or dagitty's text itself, rather than the name of a file."""
    return isinstance(source, str) and bool(re.fullmatch(r"\s*(?:\[.*\]|\w+\s*\{.*\})\s*", source, re.DOTALL))


def names_network(name: str) -> bool:
    return format_suffix(Path(name)) in ("", *discrete.SUFFIXES, *discrete.OTHER_FORMATS)


def from_file(path: Path) -> Graph:
    suffix = format_suffix(path)
    if suffix in _OTHER_FORMATS:
        raise InputError(f"graphs are not read from {_OTHER_FORMATS[suffix]}. Save it as CSV, JSON, DOT or GraphML.")
    content = read_bytes(path, MOST_BYTES, "Check that it is a graph.", holds="graph")
    if suffix == ".json":
        return from_object(parse_json(content))
    if suffix == ".graphml":
        return graph_from_graphml(content)
    return _from_text(utf8_text(content))


def from_object(source: Any) -> Graph:
    if isinstance(source, Graph):
        return source
    if isinstance(source, Network):
        return Graph.of("dag", source.variables, source.arcs)
    if isinstance(source, LinearNetwork):
        return replace(source.graph, details=source.equations())
    if isinstance(source, str):
        return _from_text(source)
    if isinstance(source, dict):
        return _from_mapping(source)
    if isinstance(source, Result):
        return _from_mapping(source.to_json())
    if hasattr(source, "is_directed"):
        return graph_from_networkx(source)
    if hasattr(source, "itertuples"):  # A DataFrame is read as the CSV that it would write.
        is_matrix = set(source.index) == set(source.columns)
        return graph_from_table(source.to_csv(index=is_matrix, index_label=""))
    if getattr(source, "ndim", 0) == 2 and source.dtype.kind in "biuf":
        raise InputError("an array has no names. Give pandas.DataFrame(array, index=names, columns=names).")
    return _from_edges(source if isinstance(source, Iterable) else [source])


def _from_text(text: str) -> Graph:
    # A table is read as it is, since a name in it may hold a line break.
    lines = re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")
    reader = next((reader for fits, reader in _TEXT_READERS if fits(lines)), None)
    return reader(lines) if reader else graph_from_table(text)


def _from_mapping(found: dict[str, Any]) -> Graph:
    if "edges" not in found and "arcs" in found:
        return graph_from_posterior(found)
    if "edges" not in found and "members" in found:
        return graph_from_local(found)
    return graph_from_json(found)


def _from_edges(source: Iterable[Any]) -> Graph:
    edges = []
    for edge in source:
        match edge:
            case [a, b]:
                edges.append(Edge(str(a), str(b)))
            case [a, b, str(type)] if type in ENDS_OF_TYPE:
                edges.append(Edge(str(a), str(b), type))
            case _:
                raise InputError(f"{edge!r} is not an edge. Give a list of (from, to) or (from, to, type).")
    return Graph.of(kind_of(edges), (), edges, edges_only=True)
