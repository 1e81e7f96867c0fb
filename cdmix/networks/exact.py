"""Exact distributions of pairs of variables, by summing out their ancestors."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cdmix.networks.network import Network
from cdmix.networks.summing import EliminationOrder, Factor, least_fill_order, sum_out
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError

# A step holds its two inputs, a transposed copy and its result, so this keeps a process to about 1 GB.
LARGEST_TABLE = 2**25
_BYTES_PER_CELL = 4 * 8
_NOT_WORTH_PLANNING = 2**21


class _Marginal(NamedTuple):
    variables: tuple[str, ...]
    randomised: frozenset[str]


def joint_distribution(network: Network, x: str, y: str, randomised: str | None = None) -> Floats:
    """P(X, Y), a row for each state of X, with the arcs into `randomised` cut and its states equally likely."""
    parts = [_answer(network, query) for query in _queries(network, x, y, randomised)]
    if len(parts) == 2:
        return np.outer(*parts)
    return parts[0] if x < y else parts[0].T


def check_memory(network: Network, x: str, y: str, randomised: str | None = None) -> None:
    """Refuse a pair for which `joint_distribution` would not fit in memory, without working it out."""
    if _shared_order(network, (x, y)).cells <= LARGEST_TABLE:  # Planning every pair of a large network takes minutes.
        return
    for query in _queries(network, x, y, randomised):
        if (cells := _order(network, query).cells) > LARGEST_TABLE:
            raise InputError(
                f"exact inference for {x} and {y} needs about {cells * _BYTES_PER_CELL / 2**30:,.1f} GB of memory, "
                f"and the limit is {LARGEST_TABLE * _BYTES_PER_CELL / 2**30:.0f} GB for each process. "
                "List pairs with fewer ancestors under 'pairs'."
            )


def _queries(network: Network, x: str, y: str, randomised: str | None) -> list[_Marginal]:
    """One query, or two where the variables are independent. Each has a single spelling, so that pairs share them."""
    cut = frozenset(() if randomised is None else (randomised,))
    above_x, above_y = set(network.ancestry([x], cut)), set(network.ancestry([y], cut))
    if above_x.isdisjoint(above_y):
        return [_Marginal((x,), cut & above_x), _Marginal((y,), cut & above_y)]
    return [_Marginal((min(x, y), max(x, y)), cut & (above_x | above_y))]


def _factors(network: Network, query: _Marginal) -> Iterator[Factor]:
    for name in network.ancestry(query.variables, query.randomised):
        if name in query.randomised:
            states = len(network.states[name])
            yield Factor(np.full(states, 1 / states), (name,))
        else:
            yield Factor(network.tables[name], (*network.parents[name], name))


@lru_cache(maxsize=16)
def _whole_order(network: Network) -> EliminationOrder:
    return least_fill_order(_factors(network, _Marginal(network.variables, frozenset())))


def _shared_order(network: Network, kept: tuple[str, ...]) -> EliminationOrder:
    """The whole network's order serves any query. Keeping a variable adds at most its own axis to each table."""
    variables, cells = _whole_order(network)
    return EliminationOrder(variables, cells * math.prod(len(network.states[name]) for name in kept))


@lru_cache(maxsize=4096)
def _order(network: Network, query: _Marginal) -> EliminationOrder:
    shared = _shared_order(network, query.variables)
    if shared.cells <= _NOT_WORTH_PLANNING:
        return shared
    return min(shared, least_fill_order(_factors(network, query), query.variables), key=lambda order: order.cells)


@lru_cache(maxsize=4096)
def _answer(network: Network, query: _Marginal) -> Floats:
    table = sum_out(_factors(network, query), _order(network, query).variables, query.variables)
    table.flags.writeable = False
    return table
