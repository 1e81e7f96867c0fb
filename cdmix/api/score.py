"""Equation 8 for a graph that the user gives."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from cdmix.data.dataset import Dataset
from cdmix.graphs.equivalence import manipulations
from cdmix.graphs.graph import Edge, Graph
from cdmix.graphs.members import one_member
from cdmix.io.data import Source, read
from cdmix.io.graphs import GraphSource, read_graph, source_name
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import listed
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.results import Listing, Part, Result
from cdmix.scores.dirichlet import family_score

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Score(Result):
    """Equation 8 in natural logs, with no structure prior, for the DAG with these `parents`."""

    log_score: float
    by_variable: dict[str, float]
    parents: dict[str, list[str]]

    def _parts(self) -> Iterator[Part]:
        rows = [(name, f"{value:.6f}", ", ".join(self.parents[name])) for name, value in self.by_variable.items()]
        yield Listing(("variable", "log score", "parents"), rows, (0, 2))
        yield f"Log score {self.log_score:.6f}"


def score(data: Source, graph: GraphSource, *, ess: float | None = 1, **options: Any) -> Score:
    """Score a DAG, or one member of a class. A variable that the graph does not mention has no parents."""
    check_settings(ess=ess)
    data = read(data, **options)
    given = read_graph(graph)
    with within(source_name(graph)):
        given = over_data(given, data)
        parents = one_member(given).parents()
    set_in = manipulations(data.variables, data.targets)
    if settled := [edge for edge in given.edges if edge.type == "--" and set_in[edge.source] != set_in[edge.target]]:
        log.info("These data can orient %s, so the class's DAGs differ in score. This is one of them.", settled[0])
    by_variable = {name: family_score(data, name, parents[name], ess or 1) for name in data.variables}
    return Score(math.fsum(by_variable.values()), by_variable, parents)


def over_data(graph: Graph, data: Dataset) -> Graph:
    """The graph on the data's variables, spelled as they are there, with no arc into an intent."""
    spelled = {name: data.find(name) for name in sorted({name for edge in graph.edges for name in edge[:2]})}
    edges = []
    for source, target, type in graph.edges:
        edge = Edge(spelled[source], spelled[target], type)
        if type == "--" and edge.target in data.intents:
            edge = Edge(edge.target, edge.source)
        if edge.type == "--" and edge.source in data.intents:
            edge = Edge(edge.source, edge.target)
        if edge.type == "->" and edge.target in data.intents:
            raise InputError(f"it has {edge}, but '{edge.target}' is an intent, which has no causes. Remove the edge.")
        edges.append(edge)
    if absent := sorted(set(data.variables).difference(graph.variables, spelled.values())):
        log.info("Not in the graph, so given no edges: %s", listed(absent))
    respelled = Graph.of(graph.kind, data.variables, edges)
    return replace(graph, variables=respelled.variables, edges=respelled.edges)
