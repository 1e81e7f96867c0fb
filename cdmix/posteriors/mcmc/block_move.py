"""The large move: draw the parents of a block of neighbouring variables afresh, all at once.

With the arcs into the block cut, a parent set matters to acyclicity only through the block's members that it descends
from: its `needs`. So the choice is that of a DAG on the block alone. A sum over the block's orders proposes one, with
probability proportional to its posterior times the number of orders that it fits, and a Metropolis-Hastings step
divides that number out. Sums over orders have no subtractions, and so are safe in logs at any number of cases.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.posteriors.mcmc.chain import IMPOSSIBLE, Chain, trace_descent, uniform
from cdmix.posteriors.mcmc.parent_sets import SetLists
from cdmix.runtime.arrays import Floats, Ints, Words
from cdmix.runtime.jit import inner
from cdmix.scores.parent_masks import squeezed

_FAR = 20  # A term this far below another, in logs, adds nothing to it.
_STEPS = 64
_LOG_ONE_PLUS = np.append(np.log1p(np.exp(-np.arange(_FAR * _STEPS) / _STEPS)), [0.0, 0.0])


class MovingBlock(NamedTuple):
    """One thread's workspace. Subsets of the block are bit masks over `members`."""

    members: Ints
    pull: Floats
    descent: Ints
    stack: Ints
    needs: Ints  # [member, listed set]
    sums: Floats  # [member, subset of the others]: the total weight of its sets that need no more than those.
    totals: Floats  # By subset: the total weight of the ways to put it first, in any order.
    orders: Floats
    drawn: Ints  # The place in the lists of each member's proposed set.
    graph: Ints  # The needs of one set for each member.

    @classmethod
    def of(cls, variables: int, largest: int, lists: SetLists) -> Self:
        members, descent, stack, drawn, graph = np.empty((5, variables + 1), np.int64)
        needs = np.empty((largest, np.diff(lists.first_set).max()), np.int64)
        sums, (totals, orders) = np.empty((largest, 2 ** (largest - 1))), np.empty((2, 2**largest))
        return cls(members, np.empty(variables), descent, stack, needs, sums, totals, orders, drawn, graph)


@inner
def move_block(
    chain: Chain, lists: SetLists, block: MovingBlock, focus: Floats, affinity: Floats, size: int, power: float
) -> None:
    """One move of at most `size` variables, which keeps the posterior raised to `power`."""
    size = _choose_members(chain, lists, block, focus, affinity, size)
    trace_descent(chain, block.members, size, block.descent, block.stack)
    for i in range(size):
        _sum_sets(lists, block, i, size, power)
        child, block.graph[i] = block.members[i], 0
        for j in range(chain.size[child]):
            block.graph[i] |= block.descent[chain.parents[child, j]]
    _sum_orders(block.sums, block.totals, size)
    orders = _count_orders(block.graph, size, block.orders)
    for _ in range(1 + size // 4):  # The sums are the costly part, and serve for several tries.
        if not _propose(lists, block, size, power, chain.random):
            continue
        proposed = _count_orders(block.graph, size, block.orders)
        if uniform(chain.random) * proposed < orders:
            orders = proposed
            for i in range(size):
                adopt(chain, lists, block.members[i], block.drawn[i])


@inner
def adopt(chain: Chain, lists: SetLists, child: int, place: int) -> None:
    first = lists.first_member[place]
    chain.size[child] = lists.first_member[place + 1] - first
    chain.weight[child], chain.key[child] = lists.weight[place], lists.key[place]
    for j in range(chain.size[child]):
        chain.parents[child, j] = lists.members[first + j]


@inner
def _choose_members(
    chain: Chain, lists: SetLists, block: MovingBlock, focus: Floats, affinity: Floats, size: int
) -> int:
    """Grow a block without looking at the graph, and then drop those whose sets are unlisted: they could not return."""
    pull, kept = block.pull, 0
    for variable in range(len(pull)):
        pull[variable] = 0.0
    for step in range(size):
        total, chances = 0.0, pull if step else focus
        for variable in range(len(pull)):
            total += max(chances[variable], 0.0)
        chosen, left = 0, uniform(chain.random) * total
        for variable in range(len(pull)):
            if left > 0 and chances[variable] > 0:
                chosen, left = variable, left - chances[variable]
        # Half the blocks gather round their first member, since turning a large family about takes all of it.
        strength = 16.0 if step == 0 and uniform(chain.random) < 0.5 else 1.0
        for variable in range(len(pull)):
            pull[variable] += strength * affinity[chosen, variable]
        pull[chosen] = IMPOSSIBLE
        for place in range(lists.first_set[chosen], lists.first_set[chosen + 1]):
            if lists.key[place] == chain.key[chosen]:
                block.members[kept] = chosen
                kept += 1
                break
    return kept


@inner
def _log_add(a: float, b: float) -> float:
    """log(e^a + e^b), to within 1e-5."""
    distance = min(abs(a - b), _FAR) * _STEPS
    step = np.uint32(distance)
    low, high = _LOG_ONE_PLUS[step], _LOG_ONE_PLUS[step + np.uint32(1)]
    return float(max(a, b) + low + (high - low) * (distance - step))


@inner
def _sum_sets(lists: SetLists, block: MovingBlock, member: int, size: int, power: float) -> None:
    sums, subsets, child = block.sums[member], 1 << size - 1, block.members[member]
    for subset in range(subsets):
        sums[subset] = IMPOSSIBLE
    first = lists.first_set[child]
    for place in range(first, lists.first_set[child + 1]):
        needs = 0
        for i in range(lists.first_member[place], lists.first_member[place + 1]):
            needs |= block.descent[lists.members[np.uint64(i)]]
        block.needs[member, place - first] = needs
        if not needs >> member & 1:
            index = np.uint64(squeezed(needs, member))
            sums[index] = _log_add(sums[index], power * lists.weight[place])
    for other in range(size - 1):
        for rest in range(subsets // 2):
            low = np.uint64(rest + (rest >> other << other))
            high = low + np.uint64(1 << other)
            sums[high] = _log_add(sums[high], sums[low])


@inner
def _sum_orders(sums: Floats, totals: Floats, size: int) -> None:
    totals[0] = 0.0
    for subset in range(1, 1 << size):
        total = IMPOSSIBLE
        for last in range(size):
            if subset >> last & 1:
                total = _log_add(total, totals[subset ^ 1 << last] + sums[last, squeezed(subset, last)])
        totals[subset] = total


@inner
def _count_orders(graph: Ints, size: int, orders: Floats) -> float:
    for subset in range(1 << size):
        orders[subset] = subset == 0
    for subset in range(1 << size):
        if orders[subset]:
            for following in range(size):
                if not (subset >> following & 1 or graph[following] & ~subset):
                    orders[subset | 1 << following] += orders[subset]
    return float(orders[(1 << size) - 1])


@inner
def _propose(lists: SetLists, block: MovingBlock, size: int, power: float, random: Words) -> bool:
    """Draw an order from its end, with a set for each member. Rounding can, very rarely, leave nothing drawn."""
    subset = (1 << size) - 1
    while subset:
        left, last, total = uniform(random), -1, 0.0
        while left > 0:
            last += 1
            if last == size:
                return False
            if subset >> last & 1:
                total = block.sums[last, squeezed(subset, last)]
                left -= math.exp(block.totals[subset ^ 1 << last] + total - block.totals[subset])
        subset ^= 1 << last
        first, stop = lists.first_set[block.members[last]], lists.first_set[block.members[last] + 1]
        left, place = uniform(random), first - 1
        while left > 0:
            place += 1
            if place == stop:
                return False
            share = power * lists.weight[place] - total
            if (share > -_FAR) & (block.needs[last, place - first] & ~subset == 0):
                left -= math.exp(share)
        block.drawn[last], block.graph[last] = place, block.needs[last, place - first]
    return True
