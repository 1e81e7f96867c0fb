"""Bringing a graph to the variables of another, or of some data, and to the same level of detail."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.graphs.equivalence import equivalence_class
from cdmix.graphs.graph import Edge, Graph
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.ranking import Ranking, ranking_of
from cdmix.runtime.errors import InputError, suggestion
from cdmix.runtime.names import folded, is_respelling, listed


def aligned(true: Graph, guess: Graph) -> tuple[Graph, Graph]:
    """Both graphs in the truth's spelling. A bare list of edges gains the variables that only the other graph has."""
    known, named = set(true.variables), set(guess.variables)
    # In a typed list, two spellings are one variable. A list of the variables shows that they are not.
    spellings = {folded(name): name for name in sorted(known if guess.edges_only else known - named)}
    spelled = {name: name if name in known else spellings.get(folded(name), name) for name in guess.variables}
    spelled |= _respellings(set(spelled.values()) - known, known.difference(spelled.values()))
    unmatched = known.difference(spelled.values())
    unknown = sorted(set(spelled.values()) - known)
    # A list of edges may leave a variable out, but names left over on both sides are more likely a misspelling.
    if unknown and (not true.edges_only or (unmatched and (not guess.edges_only or len(unknown) == len(named)))):
        remedy = f" If it has no true edge, add the row '{unknown[0]},' to the truth." * true.edges_only
        raise InputError(
            f"'{unknown[0]}' is not in the true graph. {suggestion(unknown[0], sorted(unmatched or known))}{remedy}"
        )
    variables = [*spelled.values(), *(known if guess.edges_only else ())]
    edges = ((spelled[a], spelled[b], type) for a, b, type in guess.edges)
    targets = tuple(tuple(spelled.get(name, name) for name in names) for names in guess.targets)
    details = guess.details | ({"arcs": _respelled(ranking, spelled)} if (ranking := ranking_of(guess)) else {})
    guess = Graph.of(guess.kind, variables, edges, targets=targets, edges_only=guess.edges_only, details=details)
    return replace(true, variables=tuple(sorted(known.union(unknown)))), guess


def _respelled(ranking: Ranking, spelled: Mapping[str, str]) -> Ranking:
    if unknown := set(ranking).union(*ranking.values()).difference(spelled):
        raise InputError(f"'arcs' has '{min(unknown)}', which is not one of its 'variables'. Correct one.")
    return {spelled[a]: {spelled[b]: number for b, number in row.items()} for a, row in ranking.items()}


def _respellings(names: set[str], known: set[str]) -> dict[str, str]:
    """The pairs of names of which one is the other as R or a network file would spell it, where only one fits."""
    alike: dict[str, list[str]] = {}
    for name in sorted(names) + sorted(known):
        alike.setdefault("".join(filter(str.isalnum, name)), []).append(name)
    pairs = (group for group in alike.values() if len(group) == 2 and group[0] in names and group[1] in known)
    return {a: b for a, b in pairs if is_respelling(a, b) or is_respelling(b, a)}


def with_intents(true: Graph, guess: Graph) -> tuple[Graph, dict[str, str]]:
    """The estimate's intents in the truth's spelling, and a true DAG with an arc from each that it did not have."""
    recorded = guess.details.get("intents", {})
    if not (isinstance(recorded, dict) and all(isinstance(target, str) for target in recorded.values())):
        raise InputError("'intents' must map each intent to the name of its target. Correct it.")
    spellings = {folded(name): name for name in true.variables} | {name: name for name in true.variables}

    def spelled(name: str) -> str:
        return spellings.get(name, spellings.get(folded(name), name))

    intents = {spelled(intent): spelled(target) for intent, target in recorded.items()}
    arcs = [arc for arc in intents.items() if arc[0] not in true.variables and arc[1] in true.variables]
    if arcs and true.kind == "dag":
        true = Graph.of("dag", true.variables, [*true.edges, *arcs], targets=true.targets, edges_only=true.edges_only)
    return true, {intent: target for intent, target in intents.items() if {intent, target} <= set(true.variables)}


def class_of(
    graph: Graph, targets: Iterable[Collection[str]], knowledge: Knowledge, intents: Mapping[str, str]
) -> Graph:
    """The class of a DAG, in which each `<->` stays as it is. A class is returned unchanged."""
    if graph.kind == "cpdag":
        return graph
    confounded = [edge for edge in graph.edges if edge.type == "<->"]
    # Each confounder gets a name that is longer than any other, and so cannot clash.
    stem, visible = "_" * max(map(len, graph.variables), default=0), set(graph.variables)
    causes = [(f"{stem}{i}", end) for i, edge in enumerate(confounded) for end in edge[:2]]
    dag = Graph.of("dag", visible, [*(edge for edge in graph.edges if edge.type == "->"), *causes])
    constraints = None
    if (knowledge or intents) and dag.variables:
        no_codes = dict.fromkeys(dag.variables, np.zeros(0, dtype=int))
        constraints = knowledge.constraints(Dataset(dict.fromkeys(dag.variables, ("",)), no_codes, intents=intents))
    edges = (edge for edge in equivalence_class(dag, targets, constraints).edges if visible.issuperset(edge[:2]))
    return Graph.of("cpdag", visible, [*edges, *confounded])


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
        logging.getLogger(__name__).info("Not in the graph, so given no edges: %s", listed(absent))
    respelled = Graph.of(graph.kind, data.variables, edges)
    return replace(graph, variables=respelled.variables, edges=respelled.edges)
