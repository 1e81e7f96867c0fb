"""FCI (Spirtes, Glymour & Scheines; Zhang 2008), which allows hidden common causes and selection bias."""

from collections.abc import Iterator
from dataclasses import replace

from cdmix.constraint.ancestry import (
    cannot_cause,
    manipulated,
    refusal_notes,
    treatments,
    unobserved_notes,
    with_unseen_causes,
)
from cdmix.constraint.fci.experiments import invariances, responses, shifts
from cdmix.constraint.fci.marks import TAIL, Claim, Pag, arc, arrowhead
from cdmix.constraint.fci.possible_dsep import remove_distantly_separated
from cdmix.constraint.fci.rules import apply_rules
from cdmix.constraint.manipulations import arcs_from_assignment
from cdmix.constraint.preparation import certain_edges, prepared_test
from cdmix.constraint.separation import Separations
from cdmix.constraint.shifts import find_shifts
from cdmix.constraint.skeleton import Pair, Skeleton, find_skeleton
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Constraints
from cdmix.graphs.settings import Settings
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.names import listed
from cdmix.runtime.progress import stage


def learn_fci(data: Dataset, settings: Settings) -> Graph:
    return replace(fci(prepared_test(data, settings), settings), targets=data.targets)


def fci(test: IndependenceTest, settings: Settings) -> Graph:
    """The partial ancestral graph of the unmanipulated system. `details["conflicts"]` lists the marks refused."""
    known, alpha, progress = settings.constraints, settings.alpha, settings.progress
    max_conditioning = settings.max_conditioning
    # No pair is excluded: two variables that may not cause each other can still share a hidden cause.
    kept = certain_edges(test, alpha, known)
    skeleton = find_skeleton(
        test, alpha, max_conditioning=max_conditioning, required=kept, progress=stage(progress, 0, 0.6)
    )
    separations = Separations(skeleton)
    cut_short = remove_distantly_separated(separations, kept, max_conditioning, stage(progress, 0.6, 0.95))
    unseen = with_unseen_causes(test, alpha)

    def trusted(claims: list[Claim]) -> list[Claim]:
        return [claim for claim in claims if claim.at_a == TAIL or claim.a not in unseen]

    pag, observed = Pag(skeleton.adjacent.values(), known, manipulated(test)), frozenset() in test.regimes
    pag.impose(_known_marks(skeleton, known))
    pag.offer([*responses(skeleton), *_effects_of_intents(skeleton, known)], "manipulations")
    pag.offer([arc(x, y) for x, y in arcs_from_assignment(skeleton, known)], "manipulations")
    # Comparisons between regimes come after those within one, which batch effects cannot upset.
    pag.offer(shifts(skeleton), "manipulations")
    pag.offer(trusted(invariances(skeleton, max_conditioning)), "manipulations")
    untrusted = treatments(test, known)
    colliders = [arrowhead(x, z) for x, z, _ in separations.unshielded_colliders() if z not in untrusted]
    pag.offer(trusted(colliders), "colliders")
    apply_rules(pag, separations, observed)
    stage(progress, 0, 1)(1, 1)
    return _result(pag, skeleton, cut_short)


def _known_marks(skeleton: Skeleton, known: Constraints) -> Iterator[Claim]:
    yield from (arc(a, b) for a, b in known.required)
    for a, neighbours in skeleton.adjacent.items():
        for b in neighbours:
            if a in known.intents and b not in known.intents:
                yield arc(a, b)
            elif cannot_cause(known, b, a):
                yield arrowhead(a, b)


def _effects_of_intents(skeleton: Skeleton, known: Constraints) -> Iterator[Claim]:
    """An intent acts only through its variable, which therefore causes whatever else the intent is adjacent to."""
    for intent, x in known.intents.items():
        for y in skeleton.adjacent[intent]:
            if x in skeleton.adjacent[y] and y not in known.intents:
                yield arc(x, y)


def _result(pag: Pag, skeleton: Skeleton, cut_short: list[Pair]) -> Graph:
    names, notes = skeleton.test.variables, skeleton.notes()
    if unfinished := [f"{names[x]} -- {names[y]}" for x, y in cut_short]:
        notes.append(
            f"There were too many sets to try them all for {listed(unfinished)}, so such an edge may be indirect. "
            "Give `max_conditioning=` to try all up to a size."
        )
    refused = sorted({(claim.edge(names), source) for claim, source in pag.conflicts.items()})
    notes += refusal_notes(str(edge) for edge, _ in refused) + unobserved_notes(skeleton.test)
    conflicts = [{"from": a, "to": b, "type": type, "source": source} for (a, b, type), source in refused]
    edges = [claim.edge(names) for claim in pag.edges()]
    shifted = find_shifts(skeleton.test, skeleton.alpha, skeleton.adjacent)
    details = {"conflicts": conflicts, "untested": skeleton.untested_edges(), "shifts": shifted}
    return Graph.of("pag", names, edges, notes=tuple(notes), details=details)
