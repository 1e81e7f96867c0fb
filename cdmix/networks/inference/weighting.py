"""Approximate answers, by likelihood weighting, for models too dense to solve.

No table is made. Only the parent states that some particle reaches are counted, so a family may be of any size.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.networks.inference.models import ABSENT, FREE, Conditional, Models
from cdmix.networks.inference.tables import LEAST, Cases, estimate_row, seed_draws
from cdmix.runtime.arrays import Floats, Ints, Words
from cdmix.runtime.jit import compiled, inner
from cdmix.runtime.random_bits import scrambled


class Particles(NamedTuple):
    """A workspace. Parent states are known by 64-bit fingerprints, which a hash table numbers as they appear."""

    codes: NDArray[Any]  # [variable, particle]
    log_weights: Floats
    keys: Words
    group: Ints  # Each particle's parent state.
    slot_keys: Words
    slot_groups: Ints
    table: Floats
    row: Floats
    order: Ints
    children: Ints

    @classmethod
    def of(cls, cases: Cases, count: int) -> Self:
        (variables, rows), slots, states = cases.codes.shape, 4 << count.bit_length(), cases.sizes.max()
        return cls(
            np.empty((variables, count), dtype=cases.codes.dtype),
            np.empty(count),
            np.empty(max(rows, count), dtype=np.uint64),
            np.empty(count, dtype=np.int64),
            np.empty(slots, dtype=np.uint64),
            np.empty(slots, dtype=np.int64),
            np.empty(count * states),
            np.empty(states),
            *np.empty((2, variables), dtype=np.int64),
        )


@compiled
def weigh(
    cases: Cases,
    models: Models,
    query: Conditional,
    model: int,
    drawing: bool,
    seed: int,
    space: Particles,
    out: Floats,
) -> float:
    """Add the particles' weights to `out[across, target]`. Returns their effective number."""
    seed_draws(seed)
    count, rows = len(space.group), len(out)
    for node in range(len(cases.sizes)):
        if query.fixed[node] != FREE or node == query.across:
            for particle in range(count):
                space.codes[node, particle] = particle % rows if node == query.across else query.fixed[node]
    for particle in range(count):
        space.log_weights[particle] = 0
    for step in range(_effects_first(models, model, space) - 1, -1, -1):
        node = space.order[step]
        _tabulate(cases, models, models.choice[model, node], drawing, space)
        states, codes, seen = cases.sizes[node], space.codes[node], query.fixed[node] != FREE or node == query.across
        for particle in range(count):
            start = space.group[particle] * states
            if seen:
                space.log_weights[particle] += math.log(space.table[start + codes[particle]])
            else:
                left, state = np.random.random(), 0  # noqa: NPY002
                for cell in range(start, start + states - 1):
                    left -= space.table[cell]
                    state += left >= 0
                codes[particle] = state
    largest, total, squares = -math.inf, 0.0, 0.0
    for particle in range(count):
        largest = max(largest, space.log_weights[particle])
    for particle in range(count):
        weight = math.exp(max(space.log_weights[particle] - largest, -600))
        out[particle % rows, space.codes[query.target, particle]] += weight
        total += weight
        squares += weight * weight
    return total * total / squares


@inner
def _effects_first(models: Models, model: int, space: Particles) -> int:
    """Order the model's variables, each before its parents. Returns their number."""
    choice, found, done = models.choice[model], 0, 0
    for node in range(len(choice)):
        space.children[node] = 0
    for family in choice:
        if family != ABSENT:
            for i in range(models.start[family], models.start[family + 1] - 1):
                space.children[models.members[i]] += 1
    for node in range(len(choice)):
        if choice[node] != ABSENT and not space.children[node]:
            space.order[found] = node
            found += 1
    while done < found:
        family = choice[space.order[done]]
        done += 1
        for i in range(models.start[family], models.start[family + 1] - 1):
            parent = models.members[i]
            space.children[parent] -= 1
            if choice[parent] != ABSENT and not space.children[parent]:
                space.order[found] = parent
                found += 1
    return found


@inner
def _tabulate(cases: Cases, models: Models, family: int, drawing: bool, space: Particles) -> None:
    """Group the particles by their parents' state, and give each group its row of probabilities."""
    child, groups = models.members[models.start[family + 1] - 1], 0
    states, prior = cases.sizes[child], cases.ess
    for i in range(models.start[family], models.start[family + 1]):
        prior /= cases.sizes[models.members[i]]
    for slot in range(len(space.slot_groups)):
        space.slot_groups[slot] = ABSENT
    _fingerprint(space.codes, models, family, space.keys)
    for particle in range(len(space.group)):
        slot = _slot(space, space.keys[particle])
        if space.slot_groups[slot] == ABSENT:
            space.slot_groups[slot], space.slot_keys[slot] = groups, space.keys[particle]
            groups += 1
        space.group[particle] = space.slot_groups[slot]
    for cell in range(groups * states):
        space.table[cell] = 0
    _fingerprint(cases.codes, models, family, space.keys)
    for row in range(len(cases.regime)):
        group = space.slot_groups[_slot(space, space.keys[row])]
        if group != ABSENT and not cases.left_out[child, cases.regime[row]]:
            space.table[group * states + cases.codes[child, row]] += cases.weights[row] if len(cases.weights) else 1
    for start in range(0, groups * states, states):
        for state in range(states):
            centred = cases.ess * cases.margins[child, state] if len(cases.margins) else prior
            space.table[start + state] += max(centred, LEAST)
        estimate_row(space.table, start, drawing, space.row, states)
        for state in range(states):
            space.table[start + state] = space.row[state]


@inner
def _fingerprint(codes: NDArray[Any], models: Models, family: int, keys: Words) -> None:
    for row in range(codes.shape[1]):
        keys[row] = 0
    for i in range(models.start[family], models.start[family + 1] - 1):
        column, factor = codes[models.members[i]], np.uint64(scrambled(models.members[i]))
        for row in range(len(column)):
            keys[row] += column[row] * factor


@inner
def _slot(space: Particles, key: np.uint64) -> int:
    last = len(space.slot_keys) - 1
    slot = int(np.int64(key >> np.uint64(32))) & last
    while space.slot_groups[slot] != ABSENT and space.slot_keys[slot] != key:
        slot = (slot + 1) & last
    return slot
