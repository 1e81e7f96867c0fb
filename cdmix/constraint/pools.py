"""The neighbours that conditioning sets are drawn from, kept few enough for the search to end."""

import math
from itertools import accumulate, compress, count

from cdmix.independence.protocol import IndependenceTest

Pools = list[list[int]]  # For each variable, the most strongly associated first.

# A variable with d neighbours has 2^d sets of them. Unless told how far to go, the search leaves a variable's
# neighbours alone once it has tried every pair, and a size offers more sets than this.
MOST_SUBSETS = 10_000
ALWAYS_TRIED, _HUB = 2, 10
# Where the pairs alone would take more tests than this, as under one hidden cause of all, the sets of each size are
# drawn from as many of a variable's strongest neighbours as give a few.
MOST_TESTS, _FEW_SUBSETS = 20_000_000, 30


def offers(pool: list[int], other_end: int, size: int) -> bool:
    return len(pool) > size or (len(pool) == size and other_end not in pool)


def uncrowded(neighbours: Pools, active: set[int], size: int, dense: bool, crowded: dict[int, int]) -> Pools:
    """The pools, cut down where they have too many subsets. `crowded` gets the first size at which each was."""
    pools = neighbours.copy()
    strongest = next(members for members in count(size) if math.comb(members + 1, size) > _FEW_SUBSETS)
    for node in active:
        if len(pools[node]) > strongest if dense else too_many(max(len(pools[node]) - 1, 0), size):
            crowded.setdefault(node, size)
            pools[node] = pools[node][: strongest if dense else 0]
    return pools


def too_many(members: int, size: int) -> bool:
    """Whether this size, or a smaller one, offers too many subsets."""
    return math.comb(members, min(size, members // 2)) > MOST_SUBSETS


def affordable_size(members: int, most_sets: int) -> int:
    """The largest size up to which a pool has no more than so many subsets, apart from the empty one."""
    totals = accumulate(math.comb(members, size) for size in range(1, members + 1))
    return next((size for size, total in enumerate(totals) if total > most_sets), members)


def worth_trying(test: IndependenceTest, pool: list[int], x: int, y: int, alpha: float) -> list[int]:
    """If x's parents separate it from y, then given x, y depends on each. Most of a hub's children can so be spared."""
    others = [member for member in pool if member != y]
    if len(others) < _HUB:
        return others
    return list(compress(others, ~(test.log_ps(y, others, [x]) > math.log(alpha))))


def is_dense(pools: Pools, pairs: list[tuple[int, int]]) -> bool:
    return sum(math.comb(len(pools[node]), 2) for pair in pairs for node in pair) > MOST_TESTS
