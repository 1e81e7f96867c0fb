"""The PC algorithm (Spirtes, Glymour & Scheines 1993), for observed and experimental cases."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cdmix.constraint.orientation import Orientation, orient
from cdmix.constraint.preparation import certain_edges, prepared_test
from cdmix.constraint.separation import Separations
from cdmix.constraint.shifts import find_shifts
from cdmix.constraint.skeleton import Skeleton, find_skeleton
from cdmix.data.dataset import Dataset
from cdmix.data.regime import target_sets
from cdmix.graphs.equivalence import untested_notes
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Constraints
from cdmix.graphs.settings import Settings
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.names import listed


def learn_pc(data: Dataset, settings: Settings) -> Graph:
    graph = pc(prepared_test(data, settings), settings)
    return replace(graph, targets=data.targets or ((),))


def pc(test: IndependenceTest, settings: Settings) -> Graph:
    """The class of DAGs that the tests point to, assuming no hidden common causes.

    Knowledge is trusted over manipulations, those over colliders, and those over Meek's rules. An edge on which equally
    trusted findings disagree stays undirected. `details` lists the `conflicts`, the `ambiguous` triples, which may or
    may not be colliders, and the `untested` edges.
    """
    known, names = settings.constraints, test.variables
    skeleton = _skeleton(test, settings)
    orientation = orient(Separations(skeleton), skeleton.edges(), skeleton.unshielded_triples(), known)
    edges = [(names[a], names[b], "->") for a, b in orientation.graph.arcs()]
    edges += [(names[a], names[b], "--") for a, b in orientation.graph.undirected()]
    targets = target_sets(regime.intersection(names) for regime in test.regimes) or ((),)
    conflicts = _conflicts(orientation, names)
    notes = [*untested_notes(targets), *skeleton.notes(), *_conflict_notes(conflicts), *_parent_notes(edges, known)]
    details = {
        "conflicts": conflicts,
        "ambiguous": [[names[node] for node in triple] for triple in sorted(orientation.ambiguous)],
        "untested": skeleton.untested_edges(),
        "shifts": find_shifts(test, settings.alpha, skeleton.adjacent),
    }
    return Graph.of("cpdag", names, edges, targets=targets, notes=tuple(notes), details=details)


def _skeleton(test: IndependenceTest, settings: Settings) -> Skeleton:
    """The parents of one end separate a pair, so what is known of parents limits the sets worth trying."""
    known = settings.constraints
    limits = [limit for limit in (settings.max_conditioning, settings.max_parents) if limit is not None]
    restricted = known.forbidden or known.intents or known.tier.max() > 0

    def excludes(x: int, y: int) -> bool:
        return not known.may_join(x, y)

    def separators(member: int, node: int) -> bool:
        # An intent lies between no two variables. Where all comply, holding it fixed would hide its target's effects.
        return known.allows(member, node) and member not in known.intents

    return find_skeleton(
        test,
        settings.alpha,
        max_conditioning=min(limits, default=None),
        required=certain_edges(test, settings.alpha, known),
        excludes=excludes if restricted else None,
        separators=separators if restricted else None,
        progress=settings.progress,
    )


def _conflicts(orientation: Orientation, names: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "from": names[a],
            "to": names[b],
            "source": source,
            "against": against,
            "outcome": "reversed" if (b, a) in orientation.sources else "undirected",
        }
        for a, b, source, against in sorted(orientation.conflicts.values())
    ]


def _conflict_notes(conflicts: list[dict[str, Any]]) -> list[str]:
    notes = []
    if edges := [f"{found['from']} -- {found['to']}" for found in conflicts if found["outcome"] == "undirected"]:
        notes.append(
            f"The evidence conflicts on the direction of {listed(edges)}, so none is given. "
            "A hidden common cause, or too few cases, can do that."
        )
    for trusted in "knowledge", "manipulations":
        if arcs := [
            f"{found['to']} -> {found['from']}"
            for found in conflicts
            if found["against"] == trusted and found["outcome"] == "reversed"
        ]:
            notes.append(f"Other evidence conflicts with {listed(arcs)}. The direction given follows the {trusted}.")
    return notes


def _parent_notes(edges: list[tuple[str, str, str]], known: Constraints) -> list[str]:
    parents = Counter(target for _, target, type in edges if type == "->")
    over = sorted(
        name for name, count in parents.items() if known.max_parents is not None and count > known.max_parents
    )
    return [f"The tests leave {listed(over)} with more parents than `max_parents=` allows."] if over else []
