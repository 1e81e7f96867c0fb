"""Zhang's (2008) ten orientation rules. In the patterns, * is any mark.

Where Zhang asks that a triple be unshielded, these ask that it be a known non-collider. With perfect tests that is the
same, and with real ones it keeps a triple that the tests left open from orienting anything.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

from cdmix.constraint.fci.marks import ARROW, CIRCLE, TAIL, Claim, End, Pag, arc, arrowhead, tail
from cdmix.constraint.separation import Separations
from cdmix.graphs.traversal import reachable

Rule = Callable[[Pag, Separations], Iterator[Claim]]


def away_from_collider(pag: Pag, known: Separations) -> Iterator[Claim]:
    """R1. a *-> b o-* c, with b a non-collider, gives b -> c."""
    for a, b, c in known.non_colliders:
        if pag.mark[a].get(b) == ARROW and c in pag.mark[b]:
            yield arc(b, c)


def away_from_cycle(pag: Pag, known: Separations) -> Iterator[Claim]:
    """R2. a -> b *-> c or a *-> b -> c, with a *-o c, gives a *-> c."""
    for a, c in _circles(pag):
        if any(pag.mark[a].get(b) == ARROW and (pag.is_arc(a, b) or pag.is_arc(b, c)) for b in pag.into(c)):
            yield arrowhead(a, c)


def double_triangle(pag: Pag, known: Separations) -> Iterator[Claim]:
    """R3. a *-> b <-* c, with d a non-collider between a and c, and d *-o b, gives d *-> b."""
    for d, b in _circles(pag):
        shared = [a for a in pag.into(b) if a in pag.mark[d]]
        if any((a, d, c) in known.non_colliders for a, c in combinations(shared, 2)):
            yield arrowhead(d, b)


def discriminating_path(pag: Pag, known: Separations) -> Iterator[Claim]:
    """R4. On a path d, ..., a, b, c that discriminates b, with b o-* c: b -> c or a <-> b <-> c, as d and c say."""
    paths = [
        (d, a, b, c)
        for c, b in _circles(pag)
        for a in pag.parents(c)
        if pag.mark[b].get(a) == ARROW
        for d in _discriminating_starts(pag, a, b, c)
    ]
    known.judge((d, b, c) for d, _, b, c in paths)
    for d, a, b, c in paths:
        if (d, b, c) in known.non_colliders:
            yield arc(b, c)
        elif (d, b, c) in known.colliders:
            yield Claim(a, b, ARROW, ARROW)
            yield Claim(b, c, ARROW, ARROW)


def circle_cycle(pag: Pag, known: Separations) -> Iterator[Claim]:
    """R5. Each edge of an uncovered cycle of o-o edges is --."""

    def open_edge(a: int, b: int) -> bool:
        return pag.mark[a][b] == CIRCLE == pag.mark[b][a]

    for a, b in _circles(pag):
        if a < b and open_edge(a, b):
            steps = _uncovered_steps(pag, known, (a, b), open_edge)
            if any(end == a and (last, a, b) in known.non_colliders for last, end in steps):
                yield Claim(a, b, TAIL, TAIL)


def beside_selection(pag: Pag, known: Separations) -> Iterator[Claim]:
    """R6. a -- b o-* c gives b -* c."""
    for c, b in _circles(pag):
        if pag.causes_selection(b):
            yield tail(b, c)


def away_from_tail(pag: Pag, known: Separations) -> Iterator[Claim]:
    """R7. a --o b o-* c, with b a non-collider, gives b -* c."""
    for c, b in _circles(pag):
        tails = [a for a, mark in pag.mark[b].items() if mark == TAIL and pag.mark[a][b] == CIRCLE]
        if any((a, b, c) in known.non_colliders for a in tails):
            yield tail(b, c)


def chain_of_tails(pag: Pag, known: Separations) -> Iterator[Claim]:
    """R8. a -> b -> c or a --o b -> c, with a o-> c, gives a -> c."""
    for a, c in _half_arcs(pag):
        if any(pag.mark[b].get(a) == TAIL for b in pag.parents(c)):
            yield arc(a, c)


def path_around(pag: Pag, known: Separations) -> Iterator[Claim]:
    """R9. a o-> c, with an uncovered possibly directed path a, b, ..., c and a non-collider b, a, c, gives a -> c."""
    for a, c in _half_arcs(pag):
        if any((b, a, c) in known.non_colliders and c in _possibly_below(pag, known, a, b) for b in pag.mark[a]):
            yield arc(a, c)


def two_paths_to_parents(pag: Pag, known: Separations) -> Iterator[Claim]:
    """R10. a o-> c gives a -> c, if such paths to parents of c leave a by b and d, with a a non-collider of those."""
    for a, c in _half_arcs(pag):
        if len(parents := set(pag.parents(c))) > 1:
            exits = [b for b in pag.mark[a] if b != c and parents & _possibly_below(pag, known, a, b)]
            if any((b, a, d) in known.non_colliders for b, d in combinations(exits, 2)):
                yield arc(a, c)


def tail_without_selection(pag: Pag, known: Separations) -> Iterator[Claim]:
    """a --o b gives a -> b, if a does not cause selection. Only knowledge and manipulations leave this to be done."""
    for a, b in _circles(pag):
        if pag.mark[b][a] == TAIL and pag.cannot_cause_selection(a):
            yield arc(a, b)


STAGES: tuple[tuple[Rule, ...], ...] = (
    (away_from_collider, away_from_cycle, double_triangle, discriminating_path, tail_without_selection),
    (circle_cycle, beside_selection, away_from_tail),
    (chain_of_tails, path_around, two_paths_to_parents),
)


def apply_rules(pag: Pag, known: Separations, observed: bool) -> None:
    """Apply the earliest stage that changes a mark, until none does. A stage's rules all see the same graph.

    R4 alone needs the edges to be those of one ancestral graph, which only `observed` cases ensure.
    """
    stages = [[rule for rule in stage if observed or rule is not discriminating_path] for stage in STAGES]
    while any(pag.offer([claim for rule in stage for claim in rule(pag, known)], "rules") for stage in stages):
        pass


def _circles(pag: Pag) -> list[End]:
    """Each a *-o b."""
    return [(a, b) for a, marks in enumerate(pag.mark) for b, mark in marks.items() if mark == CIRCLE]


def _half_arcs(pag: Pag) -> list[End]:
    """Each a o-> b."""
    return [(a, b) for b, a in _circles(pag) if pag.mark[a][b] == ARROW]


def _discriminating_starts(pag: Pag, a: int, b: int, c: int) -> set[int]:
    """Each d, not adjacent to c, from which a path leads to a and b through colliders that are parents of c."""
    between = reachable(
        [a], lambda v: (u for u in pag.into(v) if u != b and pag.mark[v][u] == ARROW and pag.is_arc(u, c))
    )
    return {d for v in between for d in pag.into(v) if d != c and d not in pag.mark[c]}


def _uncovered_steps(pag: Pag, known: Separations, first: End, usable: Callable[[int, int], bool]) -> set[End]:
    """The steps that can follow the first through non-colliders.

    Following steps, not whole paths, takes polynomial time. The rules' proofs do not mind a variable being met twice.
    """

    def onward(step: End) -> Iterator[End]:
        a, b = step
        return ((b, c) for c in pag.mark[b] if (a, b, c) in known.non_colliders and usable(b, c))

    return reachable([first] if usable(*first) else [], onward)


def _possibly_below(pag: Pag, known: Separations, a: int, b: int) -> set[int]:
    """The ends of the uncovered possibly directed paths that begin a, b."""
    steps = _uncovered_steps(pag, known, (a, b), lambda u, v: pag.mark[v][u] != ARROW and pag.mark[u][v] != TAIL)
    return {end for _, end in steps}
