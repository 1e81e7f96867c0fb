"""Sums over each child's sets of parents, and draws from them. Weights are logs to base 2."""

import math

import numpy as np

from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import compiled, inner
from cdmix.runtime.threads import in_threads
from cdmix.scores.parent_masks import squeezed

_MOST_LANES = 4  # Each holds a table as large as all the scores.


def sums_within(weights: Floats, threads: int) -> Floats:
    """For each [child, mask], the total weight of the parent sets inside the mask."""
    sums = weights.copy()

    def add_up(row: Floats, lane: int) -> None:
        for bit in range(len(weights) - 1):
            _free_bit(row, row, bit)

    in_threads(add_up, list(sums), threads)
    return sums


def draw_parents(weights: Floats, earlier: Ints, latest: Ints, seed: np.random.SeedSequence, threads: int) -> Ints:
    """For each [child, graph], a parent set inside `earlier` that meets `latest`, unless that is empty."""
    count, lanes = len(weights), min(threads, _MOST_LANES)
    parents, tables, seeds = np.empty_like(earlier), np.empty((lanes, *weights.shape)), seed.spawn(count)

    def draw(child: int, lane: int) -> None:
        partial = tables[lane]
        partial[0] = weights[child]
        for bit in range(count - 1):
            _free_bit(partial[bit], partial[bit + 1], bit)
        chances = np.random.default_rng(seeds[child]).random(earlier.shape[1:])
        _draw(partial, child, earlier[child], latest[child], chances, parents[child])

    in_threads(draw, range(count), lanes)
    return parents


@inner
def share_outside(sums: Floats, mask: int, members: int) -> float:
    """The share of `sums[mask]` that is lost without these members."""
    gap = sums[mask & ~members] - sums[mask]
    return 1.0 if gap < -60 else abs(math.expm1(gap * math.log(2)))


@compiled
def _free_bit(old: Floats, new: Floats, bit: int) -> None:
    """Add to each mask that has the bit the weight of its twin that lacks it."""
    for i in range(len(old) // 2):
        lacks = i + (i >> bit << bit)
        a, b = old[lacks], old[lacks + (1 << bit)]
        larger, gap = max(a, b), -abs(a - b)
        new[lacks], new[lacks + (1 << bit)] = a, larger + math.log2(1 + np.exp2(gap)) if gap > -54 else larger


@compiled
def _draw(partial: Floats, child: int, earlier: Ints, latest: Ints, chances: Floats, parents: Ints) -> None:
    """Decide the members from last to first. `partial[k, mask]` sums over the choices for the mask's first k bits."""
    for graph in range(len(parents)):
        mask, needed, chance = squeezed(earlier[graph], child), squeezed(latest[graph], child), chances[graph]
        for bit in range(len(partial) - 2, -1, -1):
            if not mask >> bit & 1:
                continue
            sums, without = partial[bit], mask ^ 1 << bit
            larger = max(sums[mask], sums[without])
            keep, drop = np.exp2(max(sums[mask] - larger, -1100.0)), np.exp2(max(sums[without] - larger, -1100.0))
            if needed and drop:
                drop *= share_outside(sums, without, needed)
            if needed and keep and not needed >> bit & 1:
                keep *= share_outside(sums, mask, needed)
            chance *= keep + drop  # What is left of one random number serves for the next choice.
            if keep and (chance < keep or not drop):
                chance, needed = chance / keep, 0 if needed >> bit & 1 else needed
            else:
                chance, mask = (chance - keep) / drop, without
        parents[graph] = mask + (mask >> child << child)
