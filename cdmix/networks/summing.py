"""Variable elimination in one order for a whole network, which bounds the memory of every query at once."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cdmix.networks.network import Network
from cdmix.runtime.arrays import Floats

# No memory holds a table of this size, and finishing the order of so dense a network would be slow.
_HOPELESS = 2**40


class Factor(NamedTuple):
    table: Floats
    axes: tuple[str, ...]


def most_cells(network: Network, kept: Iterable[str]) -> int:
    """A bound on the tables that `sum_out` makes. Keeping a variable adds at most its own axis to each."""
    return _least_fill_order(network)[1] * _cells(network, kept)


def sum_out(network: Network, factors: Iterable[Factor], kept: Sequence[str]) -> Floats:
    """The product of factors, each within a family of the network, summed over all but `kept`."""
    order = [name for name in _least_fill_order(network)[0] if name not in kept]
    # Every table has its axes in this order, and waits for the first one's turn, or for the end if that one is kept.
    rank = {name: i for i, name in enumerate([*order, *kept])}
    waiting: dict[int, list[Factor]] = {}

    def put(factor: Factor) -> None:
        waiting.setdefault(min([len(order), *map(rank.__getitem__, factor.axes)]), []).append(factor)

    def product(turn: int) -> Factor:
        due = sorted(waiting.pop(turn), key=lambda factor: factor.table.size)
        axes = sorted({name for factor in due for name in factor.axes}, key=rank.__getitem__)
        table = np.ones(())
        for factor in due:
            table = table * factor.table.reshape([len(network.states[a]) if a in factor.axes else 1 for a in axes])
        return Factor(table, tuple(axes))

    for table, axes in factors:
        ranked = tuple(sorted(axes, key=rank.__getitem__))
        put(Factor(table.transpose([axes.index(name) for name in ranked]), ranked))
    for turn in range(len(order)):
        if turn in waiting:
            table, axes = product(turn)
            put(Factor(table.sum(axis=0), axes[1:]))
    return product(len(order)).table


def _cells(network: Network, variables: Iterable[str]) -> int:
    return math.prod(len(network.states[name]) for name in variables)


@lru_cache(maxsize=16)
def _least_fill_order(network: Network) -> tuple[list[str], int]:
    """The order that always sums out the variable that ties the fewest others together, and its largest table."""
    neighbours: dict[str, set[str]] = {name: set() for name in network.variables}

    def tie(names: Collection[str]) -> None:
        for name in names:
            neighbours[name].update(names)
            neighbours[name].remove(name)

    def cost(name: str) -> tuple[int, int, str]:
        fill = sum(b not in neighbours[a] for a, b in combinations(neighbours[name], 2))
        return fill, _cells(network, [name, *neighbours[name]]), name

    for name in network.variables:
        tie((*network.parents[name], name))
    costs = {name: cost(name) for name in neighbours}
    order, largest = [], 1
    while costs:
        fill, cells, name = min(costs.values())
        order.append(name)
        largest = max(largest, cells)
        if largest > _HOPELESS:
            break
        del costs[name]
        near = neighbours.pop(name)
        for other in near:
            neighbours[other].remove(name)
        tie(near)
        changed = near.union(*(neighbours[other] for other in near)) if fill else near
        costs.update({other: cost(other) for other in changed})
    return order, largest
