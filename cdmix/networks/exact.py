"""Exact distributions of pairs of variables, by contracting their ancestors' tables."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import opt_einsum

from cdmix.networks.elimination_order import bounded_path, most_cells
from cdmix.networks.network import Network
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError

# A step holds its two inputs, a transposed copy and its result, so this keeps a process to about 1 GB.
LARGEST_TABLE = 2**25
_BYTES_PER_CELL = 4 * 8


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
    # Planning every pair of a large network takes minutes. Within this bound, a poor plan can be replaced.
    if most_cells(network, (x, y)) <= LARGEST_TABLE:
        return
    for query in _queries(network, x, y, randomised):
        _, cells = _plan(network, query)
        if min(cells, most_cells(network, query.variables)) > LARGEST_TABLE:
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


def _factors(network: Network, query: _Marginal) -> Iterator[tuple[Floats, tuple[str, ...]]]:
    """Each table, with the names of its axes."""
    for name in network.ancestry(query.variables, query.randomised):
        if name in query.randomised:
            states = len(network.states[name])
            yield np.full(states, 1 / states), (name,)
        else:
            yield network.tables[name], (*network.parents[name], name)


def _operands(network: Network, query: _Marginal) -> list[Any]:
    """Tables and the names of their axes in turn, then the axes to keep."""
    return [*(part for factor in _factors(network, query) for part in factor), query.variables]


@lru_cache(maxsize=4096)
def _plan(network: Network, query: _Marginal) -> tuple[Any, int]:
    path, costs = opt_einsum.contract_path(*_operands(network, query), optimize="greedy")
    return path, int(costs.largest_intermediate)


@lru_cache(maxsize=4096)
def _answer(network: Network, query: _Marginal) -> Floats:
    path, cells = _plan(network, query)
    if cells > LARGEST_TABLE >= most_cells(network, query.variables):
        path = bounded_path(network, (axes for _, axes in _factors(network, query)), query.variables)
    table = np.array(opt_einsum.contract(*_operands(network, query), optimize=path))
    table.flags.writeable = False
    return table
