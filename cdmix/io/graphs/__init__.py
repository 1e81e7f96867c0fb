"""Reading and writing graphs, in the format that a file's extension names."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from cdmix.data.dataset import Dataset
from cdmix.graphs.drawing import Weights, check_drawing, dot_text, picture
from cdmix.graphs.graph import Graph, causal_order
from cdmix.io.destination import check_destination, write_file
from cdmix.io.graphs.dagitty import dagitty_text
from cdmix.io.graphs.edge_table import graph_csv
from cdmix.io.graphs.graphml import graphml
from cdmix.io.graphs.sources import from_file, from_object, is_inline, names_network
from cdmix.io.networks.discrete import load_discrete
from cdmix.networks.linear import LinearNetwork
from cdmix.networks.network import Network
from cdmix.networks.random_linear import is_random_name, named_network
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.results import Result, json_text

GraphSource = Graph | Network | LinearNetwork | Result | str | os.PathLike[str] | Iterable[Sequence[str]]

GRAPH_ONLY = (".dot", ".gv", ".graphml", ".dagitty")  # The formats that can hold nothing but a graph.
GRAPH_FILES = (".json", ".csv", *GRAPH_ONLY, ".svg", ".png")


def read_graph(source: GraphSource) -> Graph:
    """Read a graph from a file or an object.

    Args:
        source: A file of edges, a matrix, JSON, DOT, GraphML, or dagitty's or Tetrad's text. Or a network or its name,
            bnlearn's model string, a DataFrame, a networkx graph, a result of cdmix, or a list of (from, to) or
            (from, to, type).

    Returns:
        A `Graph`.

    Example:
        >>> cdmix.read_graph("[A][B|A][C|A:B]").parents()["C"]
        ['A', 'B']
    """
    is_path = isinstance(source, str | os.PathLike) and not is_inline(source)
    if is_path and is_random_name(source_name(source)):
        source, is_path = named_network(source_name(source)), False
    elif is_path and names_network(source_name(source)):
        source, is_path = load_discrete(source_name(source)), False
    with within(source_name(source)):
        graph = from_file(Path(source_name(source))) if is_path else from_object(source)
        # A search by tests can return a cycle when its tests conflict, and that graph must still open.
        if graph.kind == "dag":
            causal_order(graph.parents())
    return graph


def source_name(source: GraphSource) -> str:
    """What to call a graph in a message."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) and not is_inline(source) else "the graph"


def check_output(path: str | os.PathLike[str] | None, is_dag: bool) -> None:
    """Refuse a file that `write_graph` could not write, before the work of finding the graph."""
    if path is None:
        return
    suffix = check_destination(Path(path), (*GRAPH_FILES, ".bif"), "graph")
    with within(path):
        if suffix == ".bif" and not is_dag:
            raise InputError("a BIF file holds one DAG. Add `dag=True`, or choose another format.")
        if suffix in (".svg", ".png"):
            check_drawing()


def write_graph(
    graph: GraphSource,
    path: str | os.PathLike[str],
    data: Dataset | None = None,
    ess: float = 1.0,
    weights: Weights | None = None,
) -> None:
    """Write a graph to a file, whole or not at all.

    Args:
        graph: A `Graph`, or anything that `read_graph` takes.
        path: Its extension names the format: .json, .csv, .dot, .gv, .graphml, .dagitty, .svg, .png, or .bif for a DAG.
        data: For a BIF file, the `Dataset` to which its tables are fitted.
        ess: For a BIF file, the equivalent sample size of the tables' prior.
        weights: A number from 0 to 1 for each (from, to), such as its probability. Drawings show it as a line's width.

    Example:
        >>> cdmix.write_graph("asia", "asia.dot")
        >>> cdmix.read_graph("asia.dot")
        <Graph: dag of 8 variables and 8 edges>
    """
    graph = graph if isinstance(graph, Graph) else read_graph(graph)
    check_output(path, graph.kind == "dag")
    with within(path):
        content = _content(graph, Path(path).name.lower().rpartition(".")[2], data, ess, weights)
    write_file(path, content, "graph")


def _content(graph: Graph, format: str, data: Dataset | None, ess: float, weights: Weights | None) -> str | bytes:
    if format == "json":
        return json_text(graph.to_json()) + "\n"
    if format == "csv":
        return graph_csv(graph, weights)
    if format in ("dot", "gv"):
        return dot_text(graph, weights)
    if format == "graphml":
        return graphml(graph, weights)
    if format == "dagitty":
        return dagitty_text(graph)
    if format in ("svg", "png"):
        return picture(graph, format, weights)
    if not isinstance(data, Dataset):
        raise InputError("a BIF file's tables are fitted to data. Pass data=cdmix.read(...).")
    from cdmix.io.networks.bif_output import fitted_bif

    return fitted_bif(graph, data, ess)
