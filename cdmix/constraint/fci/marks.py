"""A partial ancestral graph whose circles are filled in from findings that may disagree."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from cdmix.graphs.graph import Edge
from cdmix.graphs.knowledge import NO_TIER, Constraints
from cdmix.graphs.traversal import reachable

TAIL, ARROW, CIRCLE = "-", ">", "o"
End = tuple[int, int]  # (a, b) is the end at b of the edge between them.


class Claim(NamedTuple):
    """Marks for the edge between a and b, which stand or fall together. A circle claims nothing."""

    a: int
    b: int
    at_a: str
    at_b: str

    def ends(self) -> list[tuple[End, str]]:
        both = ((self.b, self.a), self.at_a), ((self.a, self.b), self.at_b)
        return [(end, mark) for end, mark in both if mark != CIRCLE]

    def edge(self, names: Sequence[str]) -> Edge:
        return Edge.marked(names[self.a], names[self.b], self.at_a, self.at_b)


def arc(a: int, b: int) -> Claim:
    """a causes b."""
    return Claim(a, b, TAIL, ARROW)


def arrowhead(a: int, b: int) -> Claim:
    """b causes neither a nor selection."""
    return Claim(a, b, CIRCLE, ARROW)


def tail(a: int, b: int) -> Claim:
    """a causes b or selection."""
    return Claim(a, b, TAIL, CIRCLE)


class Pag:
    """`mark[a][b]` is the mark at b on the edge from a. `conflicts` holds each refused claim, with its source.

    Claims are offered in batches, the most trusted first. The order within a batch has no effect.
    """

    def __init__(self, adjacent: Iterable[Iterable[int]], known: Constraints, manipulated: Iterable[int]) -> None:
        self.mark = [dict.fromkeys(neighbours, CIRCLE) for neighbours in adjacent]
        self.conflicts: dict[Claim, str] = {}
        self._tier: list[int] = known.tier.tolist()
        self._forbidden: dict[int, set[int]] = defaultdict(set)
        for cause, effect in known.forbidden:
            self._forbidden[cause].add(effect)
        first_tier = min((tier for tier in self._tier if tier != NO_TIER), default=0)
        later = (node for node, tier in enumerate(self._tier) if tier > first_tier)
        self._not_selecting = {*self._forbidden, *later, *manipulated}

    def edges(self) -> list[Claim]:
        pairs = ((a, b) for a, marks in enumerate(self.mark) for b in marks if a < b)
        return [Claim(a, b, self.mark[b][a], self.mark[a][b]) for a, b in pairs]

    def is_arc(self, a: int, b: int) -> bool:
        return self.mark[a].get(b) == ARROW and self.mark[b][a] == TAIL

    def parents(self, b: int) -> list[int]:
        return [a for a, mark in self.mark[b].items() if mark == TAIL and self.mark[a][b] == ARROW]

    def children(self, a: int) -> list[int]:
        return [b for b, mark in self.mark[a].items() if mark == ARROW and self.mark[b][a] == TAIL]

    def into(self, b: int) -> list[int]:
        """The neighbours whose edge has an arrowhead at b."""
        return [a for a in self.mark[b] if self.mark[a][b] == ARROW]

    def causes_selection(self, a: int) -> bool:
        return any(mark == TAIL == self.mark[b][a] for b, mark in self.mark[a].items())

    def cannot_cause_selection(self, a: int) -> bool:
        return a in self._not_selecting or bool(self.into(a))

    def impose(self, claims: Iterable[Claim]) -> None:
        for claim in claims:
            for (a, b), mark in claim.ends():
                self.mark[a][b] = mark

    def offer(self, claims: Iterable[Claim], source: str) -> bool:
        """Take the claims that agree with each other and with the graph. Returns whether any mark changed."""
        new = {
            claim
            for claim in set(claims) - self.conflicts.keys()
            if any(self.mark[a][b] != mark for (a, b), mark in claim.ends())
        }
        if not new:
            return False
        refused = {
            claim for claim in new if any(self.mark[a][b] not in (mark, CIRCLE) for (a, b), mark in claim.ends())
        }
        wanted = {marked for claim in new - refused for marked in claim.ends()}
        disputed = {end for end, mark in wanted if mark == TAIL and (end, ARROW) in wanted}
        refused |= {claim for claim in new if any(end in disputed for end, _ in claim.ends())}
        # Tried together, since some claims are impossible only in company.
        circles = [(a, b) for (a, b), _ in wanted if self.mark[a][b] == CIRCLE]
        self.impose(new - refused)
        refused |= self._impossible(new - refused)
        for a, b in circles:
            self.mark[a][b] = CIRCLE
        self.impose(new - refused)
        self.conflicts |= dict.fromkeys(refused, source)
        return len(refused) < len(new)

    def _impossible(self, claims: set[Claim]) -> set[Claim]:
        """Those whose edge, as now marked, has a variable both cause and not cause another, or selection."""
        parents, children = cache(self.parents), cache(self.children)
        above = cache(lambda node: reachable([node], parents))
        below = cache(lambda node: reachable([node], children))
        not_caused = cache(lambda node: {*self.into(node), *self._forbidden.get(node, ())})

        def contradicts(a: int, b: int) -> bool:
            if self.mark[b][a] == ARROW:
                return b in below(a) or self.causes_selection(a)
            if self.mark[b][a] == self.mark[a][b] == TAIL:
                return self.cannot_cause_selection(a)
            if not self.is_arc(a, b):
                return False
            effects, latest = below(b), max(self._tier[cause] for cause in above(a))
            return any(not effects.isdisjoint(not_caused(cause)) for cause in above(a)) or (
                latest > 0 and any(NO_TIER < self._tier[effect] < latest for effect in effects)
            )

        return {claim for claim in claims if contradicts(claim.a, claim.b) or contradicts(claim.b, claim.a)}
