"""The marks of a partial ancestral graph in which there may be loops, but no hidden causes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from cdmix.graphs.graph import Edge
from cdmix.graphs.traversal import reachable

Finding = tuple[int, int, bool]  # For adjacent a and b, whether a is an ancestor of b.


class Ancestry:
    """A tail at a says that a is an ancestor of b, and an arrowhead that it is not. Earlier findings stand."""

    def __init__(self, adjacent: Mapping[int, set[int]]) -> None:
        self.adjacent = adjacent
        self.causes: dict[tuple[int, int], bool] = {}
        self.conflicts: dict[Finding, str] = {}  # Those that were refused, with their source.

    def accept(self, findings: Sequence[Finding], source: str) -> bool:
        """All of these, or none. Of two adjacent variables, at least one is an ancestor of the other."""
        implied = [*findings, *((b, a, True) for a, b, causes in findings if not causes)]
        if any(self.causes.get((a, b), causes) != causes for a, b, causes in implied):
            self.conflicts |= {one: source for one in findings if self.causes.get(one[:2]) != one[2]}
            return False
        self.causes |= {(a, b): causes for a, b, causes in implied}
        return True

    def offer(self, findings: Iterable[Finding], source: str) -> None:
        """Equally trusted findings. Those that contradict each other are all refused."""
        offered = set(findings)
        for a, b, causes in sorted(offered):
            if (a, b, not causes) in offered or (not causes and (b, a, False) in offered):
                self.conflicts[a, b, causes] = source
            else:
                self.accept([(a, b, causes)], source)

    def follow_paths(self) -> None:
        """A cause of a cause is a cause, so tails that lead round in a ring show a loop."""
        effects = {a: [b for b in others if self.causes.get((a, b))] for a, others in self.adjacent.items()}
        for a, others in self.adjacent.items():
            if unmarked := {b for b in others if (a, b) not in self.causes}:
                self.causes |= {(a, b): True for b in unmarked.intersection(reachable([a], effects.__getitem__))}

    def is_collider(self, a: int, b: int, c: int) -> bool:
        return self.causes.get((b, a)) is False and self.causes.get((b, c)) is False

    def edges(self, names: Sequence[str]) -> Iterator[Edge]:
        marks = {True: "-", False: ">", None: "o"}
        for a, neighbours in self.adjacent.items():
            for b in filter(a.__lt__, neighbours):
                yield Edge.marked(names[a], names[b], marks[self.causes.get((a, b))], marks[self.causes.get((b, a))])
