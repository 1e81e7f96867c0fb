"""Reading and writing graphs, in the format that a file's extension names."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from cdmix.data.dataset import Dataset
from cdmix.graphs.drawing import Weights, check_drawing, dot_text, picture
from cdmix.graphs.graph import ENDS_OF_TYPE, Edge, Graph, causal_order
from cdmix.io.destination import check_destination, writing
from cdmix.io.files import read_bytes, utf8_text
from cdmix.io.graphs.edge_table import graph_csv, graph_from_csv
from cdmix.io.graphs.json_format import graph_from_json, kind_of, parse_json
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError, within

GraphSource = Graph | Network | str | os.PathLike[str] | Iterable[Sequence[str]]

MOST_BYTES = 100_000_000

_TABLES = (".csv", ".tsv", ".txt")
_WRITTEN = (".json", ".csv", ".dot", ".gv", ".svg", ".png", ".bif")
_NETWORKS = (".bif", ".xmlbif", ".bifxml", ".xml", ".gz", ".net", ".dsc", ".xdsl", ".uai", ".dne")


def read_graph(source: GraphSource) -> Graph:
    """A graph from a `from,to[,type]` CSV, the JSON of `learn`, a network or its name or file, or a list of edges."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in ("", *_NETWORKS):
        from cdmix.io.networks import load_network

        source = load_network(source)
    if isinstance(source, Network):
        return Graph.of("dag", source.variables, source.arcs)
    with within(source_name(source)):
        if isinstance(source, str | os.PathLike):
            graph = _from_file(Path(source))
        else:
            graph = source if isinstance(source, Graph) else _from_edges(source)
        # A search by tests can return a cycle when its tests conflict, and that graph must still open.
        if graph.kind == "dag" or graph.edges_only:
            causal_order(graph.parents())
    return graph


def source_name(source: GraphSource) -> str:
    """What to call a graph in a message."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the graph"


def check_output(path: str | os.PathLike[str] | None, is_dag: bool) -> None:
    """Refuse a file that `write_graph` could not write, before the work of finding the graph."""
    if path is None:
        return
    suffix = check_destination(Path(path), _WRITTEN, "graph")
    with within(path):
        if suffix == ".bif" and not is_dag:
            raise InputError("a BIF file holds one DAG. Add `dag=True`, or choose another format.")
        if suffix in (".svg", ".png"):
            check_drawing()


def write_graph(
    graph: Graph,
    path: str | os.PathLike[str],
    data: Dataset | None = None,
    ess: float = 1.0,
    weights: Weights | None = None,
) -> None:
    """Write JSON, CSV, DOT, SVG, PNG, or a BIF fitted to `data`. Drawings and CSV show `weights`, from 0 to 1."""
    check_output(path, graph.kind == "dag")
    with within(path):
        content = _content(graph, Path(path).name.lower().rpartition(".")[2], data, ess, weights)
    with writing(Path(path), "graph") as file:
        file.write(content.encode() if isinstance(content, str) else content)


def _content(graph: Graph, format: str, data: Dataset | None, ess: float, weights: Weights | None) -> str | bytes:
    if format == "json":
        return json.dumps(graph.to_json(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    if format == "csv":
        return graph_csv(graph, weights)
    if format in ("dot", "gv"):
        return dot_text(graph, weights)
    if format in ("svg", "png"):
        return picture(graph, format, weights)
    if not isinstance(data, Dataset):
        raise InputError("a BIF file's tables are fitted to data. Pass data=cdmix.read(...).")
    from cdmix.io.networks.bif_output import fitted_bif

    return fitted_bif(graph, data, ess)


def _from_file(path: Path) -> Graph:
    suffix = path.suffix.lower()
    if suffix not in (".json", *_TABLES):
        raise InputError("graphs are read from .csv, .tsv and .json files, and from networks. Save it as one of those.")
    content = read_bytes(path, MOST_BYTES, "Check that it is a graph.", holds="graph")
    return graph_from_json(parse_json(content)) if suffix == ".json" else graph_from_csv(utf8_text(content))


def _from_edges(source: Any) -> Graph:
    if isinstance(source, dict):
        return graph_from_json(source)
    if hasattr(source, "itertuples"):  # A DataFrame is read as the CSV that it would write.
        return graph_from_csv(source.to_csv(index=False))
    edges = []
    for edge in source if isinstance(source, Iterable) else [source]:
        match edge:
            case [a, b]:
                edges.append(Edge(str(a), str(b)))
            case [a, b, str(type)] if type in ENDS_OF_TYPE:
                edges.append(Edge(str(a), str(b), type))
            case _:
                raise InputError(f"{edge!r} is not an edge. Give a list of (from, to) or (from, to, type).")
    return Graph.of(kind_of(edges), (), edges, edges_only=True)
