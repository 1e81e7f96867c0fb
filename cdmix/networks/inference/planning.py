"""The order in which to sum out each model's variables: always the one that makes the smallest table."""

import math

import numpy as np

from cdmix.networks.inference.models import ABSENT, FREE, Choices, Conditional, Models
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.jit import compiled, inner

_MOST_NODES = 2**14  # Planning needs their square in memory and time.


def plan(sizes: Ints, models: Models, query: Conditional, cells: Floats, limit: float) -> tuple[Choices, Floats]:
    """Each model's order, ended by ABSENT, and the cells of all its tables. It gives up once those pass `limit`."""
    order, most = np.full_like(models.choice, ABSENT), min(len(sizes), _MOST_NODES)
    work = np.append(cells, 0)[models.choice].sum(axis=1)
    scratch = np.empty((most, most), dtype=bool), np.empty((3, len(sizes)), dtype=np.int64), np.empty(most)
    _plan(sizes, models, query, float(limit), order, work, *scratch)
    return order, work


@compiled
def _plan(
    sizes: Ints,
    models: Models,
    query: Conditional,
    limit: float,
    order: Choices,
    work: Floats,
    tied: Mask,
    lists: Ints,
    cost: Floats,
) -> None:
    nodes, place, near = lists[0], lists[1], lists[2]
    for model in range(len(order)):
        count = 0
        for node in range(len(sizes)):
            if query.fixed[node] == FREE and (models.choice[model, node] != ABSENT or node == query.across):
                nodes[count], place[node] = node, count
                count += 1
        if count > len(tied) or work[model] > limit:
            work[model] = math.inf
            continue
        for a in range(count):
            cost[a] = math.inf if nodes[a] == query.target or nodes[a] == query.across else sizes[nodes[a]]
            for b in range(count):
                tied[a, b] = a == b
        for family in models.choice[model]:
            if family != ABSENT:
                length = 0
                for i in range(models.start[family], models.start[family + 1]):
                    if query.fixed[models.members[i]] == FREE:
                        near[length] = place[models.members[i]]
                        length += 1
                _tie(sizes, nodes, near, length, tied, cost)
        for step in range(count - 1 - (query.across != ABSENT)):
            best = length = 0
            for a in range(count):
                if cost[a] < cost[best]:
                    best = a
            work[model] += cost[best]
            if work[model] > limit:
                break
            order[model, step], cost[best] = nodes[best], math.inf
            for a in range(count):
                if tied[best, a] and a != best:
                    tied[a, best], near[length] = False, a
                    cost[a] /= sizes[nodes[best]]
                    length += 1
            _tie(sizes, nodes, near, length, tied, cost)


@inner
def _tie(sizes: Ints, nodes: Ints, near: Ints, length: int, tied: Mask, cost: Floats) -> None:
    for i in range(length):
        for j in range(length):
            if not tied[near[i], near[j]]:
                tied[near[i], near[j]] = True
                cost[near[i]] *= sizes[nodes[near[j]]]
