"""Meek's (1995) four rules. Each says whether an undirected edge a -- b must be a -> b."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations

Arc = tuple[int, int]


class PartialGraph:
    """The `edges` start undirected, but for the `arcs`. `neighbours` holds those that still are.

    A node with no edge takes no room.
    """

    def __init__(self, edges: Iterable[Arc], arcs: Iterable[Arc] = ()) -> None:
        self.adjacent: defaultdict[int, set[int]] = defaultdict(set)
        for a, b in edges:
            self.adjacent[a].add(b)
            self.adjacent[b].add(a)
        self.neighbours = defaultdict(set, {node: others.copy() for node, others in self.adjacent.items()})
        self.parents: defaultdict[int, set[int]] = defaultdict(set)
        self.children: defaultdict[int, set[int]] = defaultdict(set)
        for arc in arcs:
            self.orient(*arc)

    def orient(self, a: int, b: int) -> None:
        """Turn a -- b into a -> b."""
        self.neighbours[a].remove(b)
        self.neighbours[b].remove(a)
        self.children[a].add(b)
        self.parents[b].add(a)

    def arcs(self) -> list[Arc]:
        return sorted((a, b) for a, children in self.children.items() for b in children)

    def undirected(self) -> list[Arc]:
        return sorted((a, b) for a, neighbours in self.neighbours.items() for b in neighbours if a < b)


def avoids_new_collider(graph: PartialGraph, a: int, b: int) -> bool:
    """Rule 1: c -> a, with c and b not adjacent."""
    return not graph.parents[a] <= graph.adjacent[b]


def avoids_cycle(graph: PartialGraph, a: int, b: int) -> bool:
    """Rule 2: a -> c -> b."""
    return not graph.children[a].isdisjoint(graph.parents[b])


def joins_collider(graph: PartialGraph, a: int, b: int) -> bool:
    """Rule 3: a -- c -> b and a -- d -> b, with c and d not adjacent."""
    return any(d not in graph.adjacent[c] for c, d in combinations(graph.neighbours[a] & graph.parents[b], 2))


def follows_chain(graph: PartialGraph, a: int, b: int) -> bool:
    """Rule 4: a -- c -> d -> b, with a and d adjacent, and c and b not."""
    return any(
        not graph.parents[d] & graph.neighbours[a] <= graph.adjacent[b] for d in graph.parents[b] & graph.adjacent[a]
    )


RULES = (avoids_new_collider, avoids_cycle, joins_collider, follows_chain)


def apply_rules(
    graph: PartialGraph, allows: Callable[[int, int], bool] | None = None, after: Arc | None = None
) -> None:
    """Orient edges, lowest nodes first, until no rule applies. `allows(a, b)` can veto a -> b.

    `after` is the one arc that was oriented since the rules were last applied, which saves looking elsewhere.
    """
    waiting = _affected(graph, *after) if after else set(graph.adjacent)
    while waiting:
        nodes, waiting = sorted(waiting), set()
        for node in nodes:
            for other in sorted(graph.neighbours[node]):
                for a, b in (node, other), (other, node):
                    if _is_forced(graph, a, b) and (allows is None or allows(a, b)):
                        graph.orient(a, b)
                        waiting |= _affected(graph, a, b)
                        break


def orient_away(graph: PartialGraph, root: int) -> None:
    """Point each of the root's undirected edges away from it, unless the ones before it force otherwise."""
    while graph.neighbours[root]:
        graph.orient(root, other := min(graph.neighbours[root]))
        apply_rules(graph, after=(root, other))


def _is_forced(graph: PartialGraph, a: int, b: int) -> bool:
    # Every rule needs an arc into one of the ends.
    return bool(graph.parents[a] or graph.parents[b]) and any(rule(graph, a, b) for rule in RULES)


def _affected(graph: PartialGraph, a: int, b: int) -> set[int]:
    """An end of every edge that the new arc a -> b could help to force."""
    return {a, b} | (graph.adjacent[a] & graph.adjacent[b])
