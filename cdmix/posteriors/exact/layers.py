"""Exact draws of a DAG's layers (after Talvitie, Vuoksenmaa & Koivisto 2019).

The first layer is the variables with no parents. Each later one is those whose parents all lie in earlier layers, with
at least one in the latest. Draws that have placed the same variables share the work of listing what can come next.
"""

import numpy as np

from cdmix.posteriors.exact.parent_sets import share_outside
from cdmix.posteriors.exact.sums import Lattice, Summands, in_calls, list_terms
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import compiled, inner
from cdmix.runtime.progress import Progress
from cdmix.runtime.threads import in_threads
from cdmix.scores.parent_masks import set_sizes, squeezed


def draw_layers(
    lattice: Lattice, draws: int, seed: np.random.SeedSequence, threads: int, progress: Progress
) -> tuple[Ints, Ints]:
    """For each [variable, graph], the variables in all earlier layers, and those in the one just before its own."""
    count, random = len(lattice.within), np.random.default_rng(seed)
    size_of = set_sizes(count)
    placed, newest = np.zeros((2, draws), np.int64)
    earlier, latest = np.zeros((2, count, draws), np.int64)
    lanes = [(Summands.of(count), np.empty(2**count)) for _ in range(threads)]

    def advance(job: tuple[Ints, Floats], lane: int) -> None:
        _advance(lattice, *lanes[lane], *job, placed, newest, earlier, latest)

    for size in range(count):
        graphs = np.flatnonzero(size_of[placed] == size)
        states = placed[graphs] << count | newest[graphs]
        order = np.argsort(states, kind="stable")
        graphs, chances = graphs[order], random.random(len(graphs))
        costs = (np.diff(states[order], prepend=-1) != 0) * (
            4 << size_of[lattice.free[placed[graphs]]].astype(np.int64)
        )
        in_threads(advance, [(graphs[call], chances[call]) for call in in_calls(costs)], threads)
        progress(size + 1, count)
    # Rounding can leave a trace of probability on a layer that nothing can follow. Such a draw is no DAG.
    whole = placed == 2**count - 1
    return earlier.compress(whole, axis=1), latest.compress(whole, axis=1)


@compiled
def _advance(
    lattice: Lattice,
    terms: Summands,
    totals: Floats,
    graphs: Ints,
    chances: Floats,
    placed: Ints,
    newest: Ints,
    earlier: Ints,
    latest: Ints,
) -> None:
    """Add a layer to each graph. They come sorted by what they have placed, and then by their newest layer."""
    closed, last, bits = -1, -1, 0
    for i in range(len(graphs)):
        graph = graphs[i]
        if placed[graph] != closed:
            closed, last = placed[graph], -1
            bits = _list_sources(lattice, terms, closed)
        if newest[graph] != last:
            last = newest[graph]
            _accumulate(lattice, terms, bits, closed, last, totals)
        target, chosen = chances[i] * totals[(1 << bits) - 1], 0
        if not target < totals[(1 << bits) - 1]:
            continue
        for bit in range(bits - 1, -1, -1):
            chosen += (totals[chosen + (1 << bit) - 1] <= target) << bit
        placed[graph], newest[graph] = terms.union[chosen], terms.union[chosen] ^ closed
        for bit in range(bits):
            if chosen >> bit & 1:
                earlier[terms.members[bit], graph], latest[terms.members[bit], graph] = closed, last


@inner
def _list_sources(lattice: Lattice, terms: Summands, closed: int) -> int:
    """Weigh each set T by the chance that it is exactly the variables whose parents are all in `closed`."""
    bits, value = list_terms(lattice, terms, closed, np.float64(1)), terms.value
    # A term is the signed chance of "at least T", so a sum over supersets gives that of "exactly T".
    for bit in range(bits):
        half = np.uint64(1 << bit)
        for start in range(0, 1 << bits, 2 << bit):
            for i in range(np.uint64(start), np.uint64(start) + half):
                value[i] += value[half + i]
    value[0] = 0
    return bits


@inner
def _accumulate(lattice: Lattice, terms: Summands, bits: int, closed: int, last: int, totals: Floats) -> None:
    """Running totals of those weights, each times the chance that all of T have a parent in the last layer."""
    totals[0] = -1
    for bit in range(bits):
        v, half = terms.members[bit], np.uint64(1 << bit)
        share = share_outside(lattice.within[v], squeezed(closed, v), squeezed(last, v)) if last else 1.0
        for i in range(half):
            totals[half + i] = -share * totals[i]
    total = 0.0
    for i in range(1 << bits):
        total += max(totals[i] * terms.value[i], 0.0)
        totals[i] = total
