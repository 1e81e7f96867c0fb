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
    """Count the edges in which an estimated graph differs from the true one.

    A class is compared with the truth's class under the same manipulations, and a DAG with the true DAG. Graphs with
    loops are compared arc by arc.

    Args:
        truth: Anything that `read_graph` takes.
        estimate: Likewise, such as the result of `learn` or `posterior`.
        targets: The sets manipulated, with () for observed cases. They replace those that the estimate records.
        knowledge: What the search was given, since it orients the truth's class too.
        classes: Compare two DAGs by their classes.

    Returns:
        `shd`, the structural Hamming distance, and the `missing`, `extra` and `misoriented` edges that it counts. Also
        `adjacency_precision`, `adjacency_recall`, `arrowhead_precision`, `arrowhead_recall` and, if the estimate ranks
        arcs, `average_precision`.

    Example:
        >>> found = cdmix.compare([("A", "B"), ("B", "C")], [("B", "A")])
        >>> found.shd, [str(edge) for edge in found.missing]
        (2, ['B -> C'])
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
