"""Variable elimination in NumPy, for one network whose tables are known. It compiles nothing."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cdmix.runtime.arrays import Floats

# No memory holds a table of this size, and finishing the order of so dense a network would be slow.
_HOPELESS = 2**40


class Factor(NamedTuple):
    table: Floats
    axes: tuple[str, ...]


class EliminationOrder(NamedTuple):
    variables: list[str]
    cells: int  # In the largest table that it makes.


def sum_out(factors: Iterable[Factor], order: Sequence[str], kept: Sequence[str]) -> Floats:
    """The product of the factors, summed over all but `kept`."""
    order = [name for name in order if name not in kept]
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
            table = table * np.expand_dims(factor.table, [i for i, name in enumerate(axes) if name not in factor.axes])
        return Factor(table, tuple(axes))

    for table, axes in factors:
        ranked = tuple(sorted(axes, key=rank.__getitem__))
        put(Factor(table.transpose([axes.index(name) for name in ranked]), ranked))
    for turn in range(len(order)):
        if turn in waiting:
            table, axes = product(turn)
            put(Factor(table.sum(axis=0), axes[1:]))
    return product(len(order)).table


def least_fill_order(factors: Iterable[Factor], kept: Collection[str] = ()) -> EliminationOrder:
    """The order that always sums out the variable that ties the fewest others together."""
    neighbours: dict[str, set[str]] = {}
    sizes: dict[str, int] = {}

    def tie(names: Collection[str]) -> None:
        for name in names:
            neighbours.setdefault(name, set()).update(names)
            neighbours[name].remove(name)

    def cost(name: str) -> tuple[int, int, str]:
        fill = sum(b not in neighbours[a] for a, b in combinations(neighbours[name], 2))
        return fill, math.prod(map(sizes.__getitem__, neighbours[name]), start=sizes[name]), name

    for table, axes in factors:
        tie(axes)
        sizes.update(zip(axes, table.shape, strict=True))
    costs = {name: cost(name) for name in neighbours if name not in kept}
    order, largest = [], math.prod(sizes[name] for name in kept)
    while costs and largest <= _HOPELESS:
        fill, cells, name = min(costs.values())
        order.append(name)
        largest = max(largest, cells)
        del costs[name]
        near = neighbours.pop(name)
        for other in near:
            neighbours[other].remove(name)
        tie(near)
        changed = near.union(*(neighbours[other] for other in near)) if fill else near
        costs.update({other: cost(other) for other in changed if other not in kept})
    return EliminationOrder(order, largest)
