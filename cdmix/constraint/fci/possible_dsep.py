"""The second search for separating sets. With hidden causes, one may need variables adjacent to neither end.

If x and y can be separated at all, D-SEP(x, y) does it, and so does D-SEP(y, x). That is the variables which x reaches
through colliders only, all of them ancestors of x, y or selection. Possible-D-SEP is those that might be such.
"""

import math
from collections.abc import Collection
from functools import cache

import networkx as nx

from cdmix.constraint.pools import ALWAYS_TRIED, affordable_size
from cdmix.constraint.separation import Separations
from cdmix.constraint.skeleton import Pair
from cdmix.graphs.traversal import reachable
from cdmix.independence.protocol import SepsetQuery
from cdmix.runtime.progress import Progress

MOST_SETS = 5000  # Tried for one edge, unless the caller says how large they may be.


def remove_distantly_separated(
    separations: Separations, required: Collection[Pair], max_conditioning: int | None, progress: Progress
) -> list[Pair]:
    """Remove the edges that a subset of Possible-D-SEP separates, and return those that had too many subsets to try.

    All pools are fixed first, so order cannot matter.
    """
    skeleton = separations.skeleton
    if skeleton.dense:
        return []
    kept = {*required, *((y, x) for x, y in required)}
    queries, cut_short = [], []
    for (x, y), pools in sorted(_pools(separations, kept).items()):
        affordable = max(affordable_size(len(pools[0]), MOST_SETS), min(ALWAYS_TRIED, len(pools[0])))
        largest = affordable if max_conditioning is None else max_conditioning
        queries.append(SepsetQuery(x, y, *pools, smallest=1, largest=largest))
    answers = skeleton.test.search(queries, skeleton.alpha, progress=progress)
    for query, found in zip(queries, answers, strict=True):
        x, y = query[:2]
        if found.log_p > math.log(skeleton.alpha):
            skeleton.adjacent[x].remove(y)
            skeleton.adjacent[y].remove(x)
            separations.sets[x, y] = found.given
        elif max_conditioning is None and query.largest < len(query.pool):
            cut_short.append((x, y))
    return cut_short


def _pools(separations: Separations, kept: Collection[Pair]) -> dict[Pair, tuple[list[int], list[int]]]:
    """For each edge that is still in doubt, the smaller Possible-D-SEP of its ends, and the other if they tie."""
    # A variable with too many states to test against an end would swamp a set, and its edge shows no path.
    blind = separations.skeleton.never_tested
    adjacent = [neighbours - blind[node] for node, neighbours in separations.skeleton.adjacent.items()]
    arrowheads = {(x, z) for x, z, _ in separations.unshielded_colliders()}
    not_selecting = {z for _, z in arrowheads}

    @cache
    def possible_ancestors(node: int) -> set[int]:
        return reachable([node], lambda b: (a for a in adjacent[b] if (b, a) not in arrowheads))

    def possible_d_sep(x: int, y: int, block: set[int]) -> set[int]:
        above_x, above_y = possible_ancestors(x), possible_ancestors(y)

        def onward(step: Pair) -> list[Pair]:
            a, b = step
            # A collider does not cause selection, and one next to x does not cause x.
            if b not in above_y and (a == x or b not in above_x):
                return []
            return [
                (b, c) for c in adjacent[b] & block if c not in (a, x, y) and (a, b, c) not in separations.non_colliders
            ]

        ends = {b for _, b in reachable([(x, b) for b in adjacent[x] & block if b != y], onward)}
        return {b for b in ends if b in above_x or b in above_y or b not in not_selecting}

    pools = {}
    graph: nx.Graph[int] = nx.Graph()
    inner = {node for node, neighbours in enumerate(adjacent) if len(neighbours) > 1}  # No other is on a cycle.
    graph.add_edges_from((a, b) for a in inner for b in adjacent[a] & inner if a < b)
    # Each member of a minimal separating set lies on a path between the ends, and so in their biconnected component.
    for edges in nx.biconnected_component_edges(graph):
        block = {node for edge in edges for node in edge}
        for x, y in map(sorted, edges if len(edges) > 1 else ()):
            usable = block - blind[x] - blind[y] if blind[x] or blind[y] else block
            # If either end's D-SEP is among its neighbours, then the first search tried it.
            if (x, y) in kept or (of_x := possible_d_sep(x, y, usable)) <= adjacent[x]:
                continue
            if (of_y := possible_d_sep(y, x, usable)) <= adjacent[y]:
                continue
            smaller, larger = sorted([sorted(of_x), sorted(of_y)], key=len)
            pools[x, y] = smaller, larger if len(larger) == len(smaller) else []
    return pools
