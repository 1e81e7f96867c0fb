"""One order in which to sum out a whole network's variables, which bounds the memory of every query at once."""

import math
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import combinations

from cdmix.networks.network import Network

# No memory holds a table of this size, and finishing the order of so dense a network would be slow.
_HOPELESS = 2**40


def most_cells(network: Network, kept: Iterable[str]) -> int:
    """A bound on the tables that `bounded_path` makes. Keeping a variable adds at most its own axis to each."""
    return _least_fill_order(network)[1] * _cells(network, kept)


def bounded_path(network: Network, axes: Iterable[Collection[str]], kept: Collection[str]) -> list[tuple[int, ...]]:
    """A path for opt_einsum through tables with these axes, each within a family of the network.

    A step takes out the tables at some places, and puts last their product, summed over what no other table has.
    """
    tables, path = list(map(set, axes)), list[tuple[int, ...]]()
    for name in (name for name in _least_fill_order(network)[0] if name not in kept):
        while len(places := [i for i, own in enumerate(tables) if name in own]) > 1:
            first, second = sorted(sorted(places, key=lambda i: _cells(network, tables[i]))[:2])
            path.append((first, second))
            tables.append(tables.pop(second) | tables.pop(first))
        if places:
            path.append((places[0],))
            tables.append(tables.pop(places[0]) - {name})
    return [*path, tuple(range(len(tables)))]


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
