"""How far an estimated graph is from the true one, comparing like with like."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from html import escape
from typing import Any

from cdmix.constraint.local.methods import LOCAL_METHODS
from cdmix.graphs.alignment import aligned, class_of, with_intents
from cdmix.graphs.graph import ENDS_OF_TYPE, Edge, Graph
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.projection import ancestral_relations, maximal_ancestral_graph
from cdmix.io.graphs import GraphSource, read_graph, source_name
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import find_name, listed

MOST_ANCESTRAL = 2000  # Variables. Every pair of them may be related.

Targets = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Comparison:
    """`shd`, the structural Hamming distance, counts the `missing`, `extra` and `misoriented` edges.

    A precision or a recall is None where there was nothing to divide by. `misoriented` pairs each estimated edge with
    the true one. `notes` say what was compared with what.
    """

    shd: int
    adjacency_precision: float | None
    adjacency_recall: float | None
    arrowhead_precision: float | None
    arrowhead_recall: float | None
    missing: tuple[Edge, ...]
    extra: tuple[Edge, ...]
    misoriented: tuple[tuple[Edge, Edge], ...]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        def shown(share: float | None) -> str:
            return "n/a" if share is None else f"{share:.3f}"

        return "\n".join(
            [
                f"Structural Hamming distance {self.shd}: {len(self.missing)} missing, {len(self.extra)} extra, "
                f"{len(self.misoriented)} misoriented",
                f"Adjacencies: precision {shown(self.adjacency_precision)}, recall {shown(self.adjacency_recall)}",
                f"Arrowheads:  precision {shown(self.arrowhead_precision)}, recall {shown(self.arrowhead_recall)}",
                *self.notes,
            ]
        )

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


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
    `knowledge` is what the search was given. `classes` compares two DAGs by their classes.
    """
    true, guess, known = read_graph(truth), read_graph(estimate), read_knowledge(knowledge)
    with within(source_name(estimate)):
        true, intents = with_intents(true, guess)
        found_by = guess.details
        true, guess = aligned(true, guess)
        if found_by.get("method") in list(LOCAL_METHODS):
            return _neighbourhoods(true, guess, found_by, targets, known, intents)
    family = _family(true, guess, targets)
    hidden = sorted(set(true.variables) - set(guess.variables))
    notes = [f"Treated as hidden, since the estimate lacks them: {listed(hidden)}."] if hidden else []
    if true.kind == "dag" and guess.kind == "ancestral":
        if len(guess.variables) > MOST_ANCESTRAL:
            raise InputError(f"ancestral relations are compared for at most {MOST_ANCESTRAL:,} variables. Use fewer.")
        true = ancestral_relations(true, guess.variables)
        notes.append("Compared with all the true ancestral relations. A circle agrees with either mark.")
    elif true.kind in ("pag", "ancestral") or (true.kind == "cpdag" and guess.kind in ("pag", "ancestral")):
        _refuse_hidden(hidden, truth)
        notes.append("Compared the graphs as they are.")
    elif guess.kind == "pag":
        true = maximal_ancestral_graph(true, guess.variables)
        notes.append("Compared a PAG with the true ancestral graph. A circle agrees with either mark.")
    else:
        if hidden and true.kind == "dag":
            true = maximal_ancestral_graph(true, guess.variables)
        else:
            _refuse_hidden(hidden, truth)
        classes = classes or targets is not None or bool(known)
        return _dags_or_classes(true, guess, family, known, intents, classes, notes)
    return _differences(true, guess, notes)


def _refuse_hidden(hidden: list[str], truth: GraphSource) -> None:
    if hidden:
        raise InputError(
            f"{source_name(truth)}: the estimate lacks {listed(hidden)}, and only a DAG says what hiding them implies. "
            "Give the true DAG."
        )


def _family(true: Graph, guess: Graph, targets: Iterable[str | Iterable[str]] | None) -> Targets | None:
    """The manipulations to compare under, or None if nothing records them."""
    if targets is not None:
        listed_sets = [targets] if isinstance(targets, str) else targets
        sets = [[names] if isinstance(names, str) else names for names in listed_sets]
        known = dict.fromkeys(true.variables)
        return tuple(tuple(find_name(name, known, "a variable of the graphs") for name in names) for names in sets)
    if not guess.edges_only and (guess.kind != "dag" or any(guess.targets)):
        return guess.targets
    return true.targets if any(true.targets) or not guess.edges_only else None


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
        distance = _differences(true_class, guess_class, []).shd
        notes.append(f"Compared two DAGs, arc by arc. Their classes {setting} are at distance {distance} (--classes).")
        return _differences(true, guess, notes)
    if true.kind == "cpdag":
        notes.append("Compared with the true class as it was given.")
    elif family is None and guess.kind == "cpdag":
        # Manipulations might explain any arrow that observation alone would not, so the true arc judges those.
        true_arcs, arrows = _by_pair(true), {frozenset(edge[:2]) for edge in guess.edges if edge.type == "->"}
        edges = (true_arcs[pair] if pair in arrows else edge for pair, edge in _by_pair(true_class).items())
        true_class = replace(true_class, edges=tuple(sorted(edges)))
        notes.append(
            "The estimate does not record its manipulations, so each arrow was judged by the true DAG, and each -- by "
            "the class for observed cases. To compare classes exactly, give --targets, or the JSON of `learn`."
        )
    else:
        notes.append(f"Compared classes, {setting}.")
    return _differences(true_class, guess_class, notes)


def _neighbourhoods(
    true: Graph,
    guess: Graph,
    found_by: dict[str, Any],
    targets: Iterable[str | Iterable[str]] | None,
    knowledge: Knowledge,
    intents: dict[str, str],
) -> Comparison:
    """A result of `local` beside the same part of the truth. A variable that it lacks was passed over, not hidden."""
    target = find_name(str(found_by.get("target")), true.variables, "a variable of the true graph")
    family = _family(true, guess, found_by.get("all_targets") if targets is None else targets)
    adjacent = {name for edge in true.edges if target in edge[:2] for name in edge[:2]}
    pairs = {frozenset((target, name)) for name in adjacent}
    if blanket := LOCAL_METHODS[found_by["method"]].blanket:
        families = (item for item in true.parents().items() if target in item[1])
        pairs |= {frozenset((name, effect)) for effect, causes in families for name in causes if name not in adjacent}
    whole = class_of(true, family or ((),), knowledge, intents) if true.kind == "dag" else true
    part = replace(whole, edges=tuple(edge for pair, edge in _by_pair(whole).items() if pair in pairs))
    note = f"Compared with the edges at {target}{' and from its spouses' * blanket} in the true class."
    return _differences(part, guess, [note])


def _differences(true: Graph, guess: Graph, notes: list[str]) -> Comparison:
    truths, guesses = _by_pair(true), _by_pair(guess)
    missing = tuple(edge for pair, edge in truths.items() if pair not in guesses)
    extra = tuple(edge for pair, edge in guesses.items() if pair not in truths)
    shared = [(edge, truths[pair]) for pair, edge in guesses.items() if pair in truths]
    circles_agree = not any("o" in edge.type for edge in true.edges)
    misoriented = tuple((edge, right) for edge, right in shared if not _agree(edge, right, circles_agree))
    true_heads, guessed_heads = _arrowheads(true), _arrowheads(guess)
    right_heads = len(true_heads & guessed_heads)
    return Comparison(
        len(missing) + len(extra) + len(misoriented),
        _share(len(shared), len(guesses)),
        _share(len(shared), len(truths)),
        _share(right_heads, len(guessed_heads)),
        _share(right_heads, len(true_heads)),
        missing,
        extra,
        misoriented,
        tuple(notes),
    )


def _by_pair(graph: Graph) -> dict[frozenset[str], Edge]:
    return {frozenset(edge[:2]): edge for edge in graph.edges}


def _marks(edge: Edge) -> dict[str, str]:
    return dict(zip(edge[:2], ENDS_OF_TYPE[edge.type], strict=True))


def _agree(guess: Edge, true: Edge, circles_agree: bool) -> bool:
    return all(mark == _marks(true)[end] or (circles_agree and mark == "o") for end, mark in _marks(guess).items())


def _arrowheads(graph: Graph) -> set[tuple[frozenset[str], str]]:
    return {(pair, end) for pair, edge in _by_pair(graph).items() for end, mark in _marks(edge).items() if mark == ">"}


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
