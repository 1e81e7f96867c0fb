"""How far an estimated graph is from the true one."""

from collections.abc import Iterable
from dataclasses import replace

from cdmix.constraint.local.variants import LOCAL_METHODS
from cdmix.graphs.alignment import aligned, with_intents
from cdmix.graphs.comparison import compare_graphs, compare_neighbourhood, target_family
from cdmix.graphs.differences import Comparison
from cdmix.graphs.ranking import average_precision
from cdmix.io.graphs import GraphSource, read_graph, source_name
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.runtime.errors import within
from cdmix.runtime.names import find_name


def compare(
    truth: GraphSource,
    estimate: GraphSource,
    *,
    targets: Iterable[str | Iterable[str]] | None = None,
    knowledge: KnowledgeSource = None,
    classes: bool = False,
) -> Comparison:
    """Compare a class with the truth's class under the same manipulations, and a DAG with the true DAG.

    `targets` are the sets manipulated, with () for observed cases, and replace those that the estimate records.
    `knowledge` is what the search was given. `classes` compares two DAGs by their classes. Graphs with loops are
    compared arc by arc. An estimate that ranks arcs, such as a posterior, also gets its `average_precision`.
    """
    true, guess, known = read_graph(truth), read_graph(estimate), read_knowledge(knowledge)
    with within(source_name(estimate)):
        true, intents = with_intents(true, guess)
        found_by = guess.details
        true, guess = aligned(true, guess)
        if local := LOCAL_METHODS.get(str(found_by.get("method"))):
            target = find_name(str(found_by.get("target")), true.variables, "a variable of the true graph")
            family = target_family(true, guess, found_by.get("all_targets") if targets is None else targets)
            return compare_neighbourhood(true, guess, target, local.blanket, family, known, intents)
    family = target_family(true, guess, targets)
    found = compare_graphs(true, guess, family, known, intents, classes or targets is not None or bool(known))
    return replace(found, average_precision=average_precision(true, guess))
