"""Cyclic causal discovery (Richardson 1996), for systems at equilibrium with loops but no hidden causes."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress

from cdmix.constraint.ancestry import (
    cannot_cause,
    manipulated,
    refusal_notes,
    treatments,
    unobserved_notes,
    with_unseen_causes,
)
from cdmix.constraint.ccd.marks import Ancestry, Finding
from cdmix.constraint.ccd.steps import Supersets, around_loops, from_afar, supersets
from cdmix.constraint.fci.experiments import invariances, responses
from cdmix.constraint.fci.marks import TAIL
from cdmix.constraint.manipulations import arcs_from_assignment
from cdmix.constraint.moves import Moves
from cdmix.constraint.preparation import certain_edges, prepared_test
from cdmix.constraint.separation import Separations
from cdmix.constraint.skeleton import Pair, Skeleton, find_skeleton
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Constraints
from cdmix.graphs.settings import Settings
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.names import listed
from cdmix.runtime.progress import stage


def learn_ccd(data: Dataset, settings: Settings) -> Graph:
    return replace(ccd(prepared_test(data, settings), settings), targets=data.targets)


def ccd(test: IndependenceTest, settings: Settings) -> Graph:
    """The partial ancestral graph of the unmanipulated system. Knowledge is trusted first, then manipulations."""
    known, alpha = settings.constraints, settings.alpha
    skeleton = find_skeleton(
        test,
        alpha,
        max_conditioning=settings.max_conditioning,
        required=certain_edges(test, alpha, known),
        progress=stage(settings.progress, 0, 0.8),
    )
    separations, ancestry = Separations(skeleton), Ancestry(skeleton.adjacent)
    untrusted = with_unseen_causes(test, alpha)

    def trusted(findings: Iterable[Finding]) -> list[Finding]:
        return [(a, b, causes) for a, b, causes in findings if causes or b not in untrusted]

    ancestry.offer(_known(skeleton, known), "knowledge")
    followed, stayed, plainly_stayed = _moves(skeleton)
    effects = [claim[:2] for claim in responses(skeleton)]
    ancestry.offer(((x, y, True) for x, y in [*effects, *arcs_from_assignment(skeleton, known)]), "manipulations")
    ancestry.offer(trusted(_from_invariance(skeleton, followed, stayed)), "manipulations")
    doubtful = treatments(test, known)
    for a, b, c in sorted(
        separations.unshielded_colliders(), key=lambda triple: (separations.colliders[triple], triple)
    ):
        if a < c and b not in doubtful:
            ancestry.accept(trusted([(b, a, False), (b, c, False)]), "colliders")
    ancestry.offer(((x, y, True) for x, y in followed), "shifts")
    ancestry.offer(trusted((x, y, False) for x, y in plainly_stayed - ancestry.causes.keys()), "shifts")
    found: Supersets = {}
    if not untrusted:  # The remaining steps read much into an independence, which a cut arc can also bring about.
        ancestry.offer((one for one in from_afar(separations, ancestry) if one[0] not in doubtful), "colliders")
        found = supersets(separations, ancestry)
        ancestry.offer(around_loops(separations, ancestry, found), "loops")
    # A variable that is needed to separate two others is an ancestor of one of them.
    ancestry.offer(
        [(b, c, True) for a, b, c in separations.non_colliders if ancestry.causes.get((b, a)) is False], "chains"
    )
    ancestry.follow_paths()
    settings.progress(1, 1)
    return _result(separations, ancestry, found)


def _known(skeleton: Skeleton, known: Constraints) -> Iterator[Finding]:
    yield from ((a, b, True) for a, b in known.required)
    yield from ((a, b, False) for a, others in skeleton.adjacent.items() for b in others if cannot_cause(known, a, b))


def _moves(skeleton: Skeleton) -> tuple[set[Pair], set[Pair], set[Pair]]:
    """Pairs (target, neighbour), as `Moves` sorts them. In a loop nothing is invariant, so a knockout shows no more."""
    found: tuple[set[Pair], set[Pair], set[Pair]] = set(), set(), set()
    for x in (targets := manipulated(skeleton.test)):
        neighbours = sorted(skeleton.adjacent[x])
        moves = Moves(skeleton.test, x, neighbours, skeleton.alpha / len(targets))
        for pairs, kept in zip(found, (moves.followed, moves.stayed, moves.plainly_stayed), strict=True):
            pairs.update((x, y) for y in compress(neighbours, kept))
    return found


def _from_invariance(skeleton: Skeleton, followed: set[Pair], stayed: set[Pair]) -> Iterator[Finding]:
    """FCI's findings, except that a cause may also be an effect. So x is denied no effect y that answers to it."""
    for claim in invariances(skeleton, skeleton.max_conditioning):
        if claim.at_a == TAIL:
            yield claim.a, claim.b, True
            continue
        x, y = claim.b, claim.a
        follows = (x, y) not in stayed and skeleton.test.where_set(x).log_p(x, y) <= math.log(skeleton.alpha)
        if not (follows or (x, y) in followed):
            yield x, y, False


def _result(separations: Separations, ancestry: Ancestry, found: Supersets) -> Graph:
    skeleton = separations.skeleton
    names, notes = skeleton.test.variables, skeleton.notes()
    if colliders := sorted({names[b] for _, b, _ in found}):
        notes.append(f"The tests point to a loop at or above {listed(colliders)}.")
    refused = [(names[a], names[b], causes, source) for (a, b, causes), source in sorted(ancestry.conflicts.items())]
    notes += refusal_notes(f"{a} {'causes' if causes else 'does not cause'} {b}" for a, b, causes, _ in refused)
    notes += unobserved_notes(skeleton.test)
    details = {
        "underlined": [
            [names[i] for i in triple] for triple in sorted(separations.non_colliders) if triple[0] < triple[2]
        ],
        "dotted": [[names[i] for i in triple] for triple in found],
        "conflicts": [dict(zip(("from", "to", "causes", "source"), one, strict=True)) for one in refused],
        "untested": skeleton.untested_edges(),
    }
    return Graph.of("pag", names, ancestry.edges(names), notes=tuple(notes), details=details)
