"""Steps C to F of Richardson's algorithm, which find the marks that colliders alone do not."""

import math
from collections.abc import Iterator

import numpy as np

from cdmix.constraint.ccd.marks import Ancestry, Finding
from cdmix.constraint.separation import Separations, Triple
from cdmix.independence.protocol import SepsetQuery

Supersets = dict[Triple, tuple[int, ...]]  # For a collider a -> b <- c, a set with b in it that separates a from c.

_MOST_WITNESSES = 30
_PLAIN = 6  # The power of alpha that a p-value must reach, for its absence under another set to mean much.
_MOST_ADDED = 3  # To a separating set, unless the caller says.


def from_afar(separations: Separations, ancestry: Ancestry) -> Iterator[Finding]:
    """Step C. If a set separates a from y, but not from y's neighbour x, then x is no ancestor of y.

    A faint dependence on y is easily missed, so adding x to the set must also bring one to light, as at a collider.
    """
    skeleton, trials = separations.skeleton, []
    test, adjacent = skeleton.test, skeleton.adjacent
    for x in adjacent:
        if open_ends := [y for y in sorted(adjacent[x]) if (x, y) not in ancestry.causes]:
            far = np.array([a for a in adjacent if a != x and a not in adjacent[x] and adjacent[a]], dtype=np.int64)
            witnesses = far[np.argsort(test.log_ps(x, far), kind="stable")[:_MOST_WITNESSES]].tolist()
            trials += [(a, x, y) for a in witnesses for y in open_ends if a not in adjacent[y]]
    pairs = {(min(a, y), max(a, y)) for a, _, y in trials}
    separations.sets |= skeleton.separating_sets(sorted(pairs - separations.sets.keys()))
    sets = ((a, x, y, separations.sets[min(a, y), max(a, y)]) for a, x, y in trials)
    usable = [(a, x, y, given) for a, x, y, given in sets if given is not None and x not in given]
    reaching = test.search([SepsetQuery(a, x, forced=given) for a, x, _, given in usable])
    opened = test.search([SepsetQuery(a, y, forced=(*given, x)) for a, x, y, given in usable])
    level = _PLAIN * math.log(skeleton.alpha) - math.log(max(len(usable), 1))
    for (_, x, y, _), first, second in zip(usable, reaching, opened, strict=True):
        if first.log_p <= level and second.log_p <= level:
            yield x, y, False


def supersets(separations: Separations, ancestry: Ancestry) -> Supersets:
    """Step D. A collider that can be in a set that separates its ends is not below a common child, so there is a loop.

    One of many sets would hide a faint dependence by chance, so only the plain colliders are tried.
    """
    skeleton = separations.skeleton
    adjacent, limit = skeleton.adjacent, skeleton.max_conditioning

    def local(a: int) -> list[int]:
        partners = {c for b in adjacent[a] for c in adjacent[b] if c != a and ancestry.is_collider(a, b, c)}
        return sorted(adjacent[a] | partners)

    def may_loop(a: int, b: int, c: int) -> bool:
        """One end must reach b through a common child on a loop with b. Paths that merely cancel need none."""
        children = adjacent[b] & (adjacent[a] | adjacent[c])
        return any(False not in (ancestry.causes.get((b, d)), ancestry.causes.get((d, b))) for d in children)

    triples, queries = [], []
    for (a, b, c), log_p in sorted(separations.colliders.items()):
        if a < c and ancestry.is_collider(a, b, c) and log_p <= _PLAIN * math.log(skeleton.alpha) and may_loop(a, b, c):
            forced = (*(separations.sets[a, c] or ()), b)
            largest = min(_MOST_ADDED, skeleton.largest_from(b)) if limit is None else limit - len(forced)
            if largest > 0:
                triples.append((a, b, c))
                queries.append(SepsetQuery(a, c, local(a), local(c), forced, 1, largest))
    answers = zip(triples, skeleton.test.search(queries, skeleton.alpha), strict=True)
    return {triple: found.given for triple, found in answers if found.log_p > math.log(skeleton.alpha)}


def around_loops(separations: Separations, ancestry: Ancestry, found: Supersets) -> Iterator[Finding]:
    """Steps E and F, for each neighbour d of such a collider b.

    Another collider of the same ends is an ancestor of b if the set needs it. No variable that undoes the set is one.
    """
    skeleton, trials = separations.skeleton, []
    for (a, b, c), given in found.items():
        for d in sorted(skeleton.adjacent[b] - {a, c}):
            if d not in given:
                trials.append((d, b, SepsetQuery(a, c, forced=(*given, d))))
            elif ancestry.is_collider(a, d, c):
                yield d, b, True
    answers = skeleton.test.search([query for _, _, query in trials])
    level = math.log(skeleton.alpha / max(len(trials), 1))
    yield from ((d, b, False) for (d, b, _), answer in zip(trials, answers, strict=True) if answer.log_p <= level)
