"""Choosing what an estimate is compared with, so that like is compared with like."""

from collections.abc import Iterable
from dataclasses import replace

from cdmix.graphs.alignment import class_of
from cdmix.graphs.differences import Comparison, by_pair, differences
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.projection import ancestral_relations, cyclic_ancestral_graph, maximal_ancestral_graph
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name, listed, one_or_more

MOST_ANCESTRAL = 2000  # Variables. Every pair of them may be related.

Targets = tuple[tuple[str, ...], ...]


def compare_graphs(
    true: Graph, guess: Graph, family: Targets | None, knowledge: Knowledge, intents: dict[str, str], classes: bool
) -> Comparison:
    """The graphs are aligned, and `family` holds the sets manipulated."""
    hidden = sorted(set(true.variables) - set(guess.variables))
    if hidden and true.kind != "dag":
        raise InputError(
            f"the estimate lacks {listed(hidden)}, and only a DAG says what hiding them implies. Give the true DAG."
        )
    notes = [f"Treated as hidden, since the estimate lacks them: {listed(hidden)}."] if hidden else []
    allows_loops = guess.kind == "cyclic" or guess.is_ccd
    if allows_loops and true.kind == "cpdag" and (true.edges_only or not true.targets):
        back = [(b, a) for a, b, type in true.edges if type == "--"]
        true = Graph.of("cyclic", true.variables, [*(edge[:2] for edge in true.edges), *back])
        notes.append("Each true edge that goes both ways was taken as a loop.")
    if true.kind == "cyclic" and guess.kind == "pag":
        true = cyclic_ancestral_graph(true)
        notes.append(
            "Compared a PAG with the true ancestral graph, where -- is a loop. A circle agrees with either mark."
        )
    elif true.kind == "cyclic" and guess.kind == "ancestral":
        raise InputError("ancestral relations are compared with a DAG, and the true graph has loops. Give a DAG.")
    elif "cyclic" in (true.kind, guess.kind):
        true = maximal_ancestral_graph(true, guess.variables) if hidden else true
        notes.append("Compared arc by arc, with loops allowed.")
    elif true.kind == "dag" and guess.kind == "ancestral":
        if len(guess.variables) > MOST_ANCESTRAL:
            raise InputError(f"ancestral relations are compared for at most {MOST_ANCESTRAL:,} variables. Use fewer.")
        true = ancestral_relations(true, guess.variables)
        notes.append("Compared with all the true ancestral relations. A circle agrees with either mark.")
    elif true.kind in ("pag", "ancestral") or (true.kind == "cpdag" and guess.kind in ("pag", "ancestral")):
        notes.append("Compared the graphs as they are.")
    elif guess.kind == "pag":
        true = maximal_ancestral_graph(true, guess.variables)
        notes.append("Compared a PAG with the true ancestral graph. A circle agrees with either mark.")
    else:
        true = maximal_ancestral_graph(true, guess.variables) if hidden else true
        return _dags_or_classes(true, guess, family, knowledge, intents, classes, notes)
    return differences(true, guess, notes)


def target_family(true: Graph, guess: Graph, targets: Iterable[str | Iterable[str]] | None) -> Targets | None:
    """The manipulations to compare under, or None if nothing records them."""
    if targets is not None:
        sets, known = map(one_or_more, one_or_more(targets)), dict.fromkeys(true.variables)
        return tuple(tuple(find_name(name, known, "a variable of the graphs") for name in names) for names in sets)
    is_recorded = guess.targets and not guess.edges_only
    if is_recorded and (guess.kind != "dag" or any(guess.targets)):
        return guess.targets
    return true.targets if any(true.targets) or is_recorded else None


def _dags_or_classes(
    true: Graph,
    guess: Graph,
    family: Targets | None,
    knowledge: Knowledge,
    intents: dict[str, str],
    classes: bool,
    notes: list[str],
) -> Comparison:
    true_class, guess_class = (class_of(graph, family or ((),), knowledge, intents) for graph in (true, guess))
    manipulated = sorted({name for names in family or () for name in names})
    setting = f"with {listed(manipulated)} manipulated" if manipulated else "for observed cases"
    if guess.kind == "dag" and true.kind != "cpdag" and not classes:
        distance = differences(true_class, guess_class, []).shd
        by_class = f"Their classes {setting} are at distance {distance} (`classes=True`)."
        notes.append(f"Compared two DAGs, arc by arc. {by_class}")
        return differences(true, guess, notes)
    if true.kind == "cpdag":
        notes.append("Compared with the true class as it was given.")
    elif family is None and guess.kind == "cpdag":
        # Manipulations might explain any arrow that observation alone would not, so the true arc judges those.
        true_arcs, arrows = by_pair(true), {edge.pair for edge in guess.edges if edge.type == "->"}
        edges = (true_arcs[pair] if pair in arrows else edge for pair, edge in by_pair(true_class).items())
        true_class = replace(true_class, edges=tuple(sorted(edges)))
        notes.append(
            "The estimate does not record its manipulations, so each arrow was judged by the true DAG, and each -- by "
            "the class for observed cases. To compare classes exactly, give `targets=`, or the JSON of `learn`."
        )
    else:
        notes.append(f"Compared classes, {setting}.")
    return differences(true_class, guess_class, notes)


def compare_neighbourhood(
    true: Graph,
    guess: Graph,
    target: str,
    blanket: bool,
    family: Targets | None,
    knowledge: Knowledge,
    intents: dict[str, str],
) -> Comparison:
    """A result of `local` beside the same part of the truth. A variable that it lacks was passed over, not hidden."""
    adjacent = {name for edge in true.edges if target in edge[:2] for name in edge[:2]}
    pairs = {frozenset((target, name)) for name in adjacent}
    if blanket:
        families = (item for item in true.parents().items() if target in item[1])
        pairs |= {frozenset((name, effect)) for effect, causes in families for name in causes if name not in adjacent}
    whole = class_of(true, family or ((),), knowledge, intents) if true.kind == "dag" else true
    part = replace(whole, edges=tuple(edge for pair, edge in by_pair(whole).items() if pair in pairs))
    note = f"Compared with the edges at {target}{' and from its spouses' * blanket} in the true class."
    return differences(part, guess, [note])
