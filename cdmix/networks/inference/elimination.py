"""Exact answers, by bucket elimination. A factor waits in the bucket of the first of its variables to be summed out."""

from typing import NamedTuple, Self

import numpy as np

from cdmix.networks.inference.models import ABSENT, FREE, Choices, Conditional, Models
from cdmix.networks.inference.tables import estimate_row, seed_draws
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import compiled, inner, word

_MOST_AXES = 64


class Buckets(NamedTuple):
    """A workspace. Factor f has `axes[f, : width[f]]`, and its cells begin at `values[start[f]]`."""

    values: Floats
    start: Ints
    axes: Ints
    width: Ints
    following: Ints  # The next factor in the same bucket.
    bucket: Ints  # The first factor in each.
    turn: Ints  # Each variable's bucket.
    counter: Ints
    stride: Ints
    row: Floats

    @classmethod
    def of(cls, sizes: Ints, cells: int) -> Self:
        start, width, following, bucket, turn = np.zeros((5, 2 * len(sizes) + 2), dtype=np.int64)
        axes, (counter, stride) = np.empty((len(start), _MOST_AXES), np.int64), np.empty((2, _MOST_AXES), np.int64)
        return cls(np.empty(cells), start, axes, width, following, bucket, turn, counter, stride, np.empty(sizes.max()))


@compiled
def eliminate(
    sizes: Ints,
    models: Models,
    query: Conditional,
    order: Choices,
    offset: Ints,
    shapes: Floats,
    runs: Ints,
    drawing: bool,
    seed: int,
    space: Buckets,
    out: Floats,
) -> None:
    """For each model in `runs`, fill a row of `out` in proportion to the joint of `across` and the target."""
    seed_draws(seed)
    for run in range(len(runs)):
        model, steps, made = runs[run], 0, word(0)
        while order[model, steps] != ABSENT:
            space.turn[order[model, steps]], space.bucket[steps] = steps, ABSENT
            steps += 1
        space.turn[query.target], space.bucket[steps] = steps, ABSENT
        if query.across != ABSENT:
            space.turn[query.across] = steps
        for family in models.choice[model]:
            if family != ABSENT:
                _load(sizes, models, query, family, offset, shapes, drawing, space, made)
                _shelve(space, made, steps)
                made += 1
        for step in range(steps):
            if space.bucket[step] != ABSENT:
                _sum_out(sizes, space, step, order[model, step], made)
                _shelve(space, made, steps)
                made += 1
        space.width[made] = 0
        if query.across != ABSENT:
            _add_axis(sizes, space, made, query.across)
        _add_axis(sizes, space, made, query.target)
        for cell in range(_multiply(sizes, space, steps, made)):
            out[run, cell] = space.values[space.start[made] + cell]


@inner
def _load(
    sizes: Ints,
    models: Models,
    query: Conditional,
    family: int,
    offset: Ints,
    shapes: Floats,
    drawing: bool,
    space: Buckets,
    made: int,
) -> None:
    space.width[made] = 0
    for i in range(models.start[family], models.start[family + 1]):
        if query.fixed[models.members[i]] == FREE:
            _add_axis(sizes, space, made, models.members[i])
    child, end = models.members[models.start[family + 1] - 1], space.start[made]
    states, seen = sizes[child], query.fixed[child]
    for start in range(offset[family], offset[family + 1], states):
        estimate_row(shapes, start, drawing, space.row, states)
        for state in range(states):
            if seen in (FREE, state):
                space.values[end] = space.row[state]
                end += 1
    space.start[made + 1] = end


@inner
def _add_axis(sizes: Ints, space: Buckets, factor: int, node: int) -> None:
    """A variable with one state needs no axis, so no table that fits in memory has too many."""
    for i in range(space.width[factor]):
        if space.axes[factor, i] == node:
            return
    if sizes[node] > 1:
        space.axes[factor, space.width[factor]] = node
        space.width[factor] += 1


@inner
def _shelve(space: Buckets, factor: int, turn: int) -> None:
    for i in range(space.width[factor]):
        turn = min(turn, space.turn[space.axes[factor, i]])
    space.following[factor], space.bucket[turn] = space.bucket[turn], factor


@inner
def _sum_out(sizes: Ints, space: Buckets, step: int, node: int, made: int) -> None:
    space.width[made], factor = 0, space.bucket[step]
    while factor != ABSENT:
        for i in range(space.width[factor]):
            if space.axes[factor, i] != node:
                _add_axis(sizes, space, made, space.axes[factor, i])
        factor = space.following[factor]
    _add_axis(sizes, space, made, node)
    start, states = space.start[made], sizes[node]
    cells = _multiply(sizes, space, step, made) // states
    for cell in range(cells):
        total = 0.0
        for state in range(states):
            total += space.values[start + cell * states + state]
        space.values[start + cell] = total
    space.width[made] -= 1
    space.start[made + 1] = start + cells


@inner
def _multiply(sizes: Ints, space: Buckets, step: int, made: int) -> int:
    """Fill factor `made`, whose axes are set, with the product of a bucket. Returns its number of cells."""
    values, start, width, cells = space.values, space.start[made], space.width[made], 1
    for axis in range(width):
        cells *= sizes[space.axes[made, axis]]
    for cell in range(start, start + cells):
        values[cell] = 1
    factor, scale = space.bucket[step], 1.0
    while factor != ABSENT:
        for axis in range(width):
            space.counter[axis], space.stride[axis], stride = 0, 0, 1
            for i in range(space.width[factor] - 1, -1, -1):
                if space.axes[factor, i] == space.axes[made, axis]:
                    space.stride[axis] = stride
                stride *= sizes[space.axes[factor, i]]
        source, largest = space.start[factor], 0.0
        run, stride = (sizes[space.axes[made, width - 1]], space.stride[width - 1]) if width else (1, 0)
        for first in range(start, start + cells, run):
            for i in range(run):  # Unsigned places spare numba its test for negative ones.
                product = values[np.uint64(first + i)] * (values[np.uint64(source + i * stride)] * scale)
                values[np.uint64(first + i)], largest = product, max(largest, product)
            for axis in range(width - 2, -1, -1):  # Count on, like an odometer.
                source += space.stride[axis]
                space.counter[axis] += 1
                if space.counter[axis] < sizes[space.axes[made, axis]]:
                    break
                source -= space.stride[axis] * space.counter[axis]
                space.counter[axis] = 0
        factor, scale = space.following[factor], 1 / largest  # Rescaled, so that much evidence cannot underflow.
    for cell in range(start, start + cells):
        values[cell] *= scale
    return cells
