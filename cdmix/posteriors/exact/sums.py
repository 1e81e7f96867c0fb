"""The sum over all DAGs, by inclusion and exclusion over their sources (Tian & He 2009).

Call a set of variables U *closed* in a DAG if it holds the parents of all its members. Let A(v, U) be the weight of v's
parent sets inside U, and R(U) the weight of all the ways to give parents to the variables outside U. Then

    R(U) = sum over the non-empty sets T outside U of (-1)^(|T| + 1) R(U + T) prod(A(v, U) for v in T).

Divided by R(U), a term's size is a probability: that all of T have their parents in U, given that U is closed. So no
term exceeds its sum, and cancellation costs absolute precision near 1e-16 a term, however large the scores are. Numbers
are held as a mantissa and a power of two, so a term takes no log or exp.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np

from cdmix.posteriors.exact.parent_sets import share_outside
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import compiled, inner
from cdmix.runtime.progress import Progress
from cdmix.runtime.threads import in_threads
from cdmix.scores.parent_masks import set_sizes, squeezed

_POWERS: Floats = np.ldexp(1.0, np.arange(-400, 64))
_ONE = 2.0**62  # Probabilities are added as integers, so that the order of the threads cannot change a sum.
_TERMS_PER_CALL = 2**23
_TERMS_PER_SET = 100  # What the rest of the work on one set costs.


class Lattice(NamedTuple):
    """What is known of each set U."""

    within: Floats  # log2 A, indexed [v, U without v's bit].
    rest: Floats  # R, as [U, (mantissa, exponent)].
    free: Ints  # The variables that can follow U with a probability that is not negligible.
    powers: Floats

    @classmethod
    def of(cls, within: Floats) -> Self:
        """The lattice with its exponents set. `sum_graphs` finds the mantissas."""
        count = len(within)
        lattice = cls(within, np.zeros((2**count, 2)), np.zeros(2**count, np.int64), _POWERS)
        # Written out in full, the sum has under count! 2**count products. None exceeds the weight of an order of the
        # variables that passes through the same sets, and no order outweighs the sum. So leaving out the steps that lie
        # only on orders this far below the best one changes the sum by less than rounding does.
        margin = 53 + count + math.log2(math.factorial(count))
        _plan(lattice, np.zeros(2**count), np.zeros(2**count), margin)
        return lattice


class Summands(NamedTuple):
    """One thread's list of the terms of one R(U), indexed by subsets of `free[U]`."""

    value: Floats
    exponent: Ints
    union: Ints  # U + T
    members: Ints  # The variable that each bit of the index stands for.

    @classmethod
    def of(cls, count: int) -> Self:
        return cls(
            np.empty(2**count), np.empty(2**count, np.int64), np.empty(2**count, np.int64), np.empty(count, np.int64)
        )


def sum_graphs(lattice: Lattice, threads: int, progress: Progress) -> None:
    """Fill in R, from the largest sets down."""
    lanes = [Summands.of(len(lattice.within)) for _ in range(threads)]
    sizes = reversed(range(len(lattice.within)))
    _sweep(lattice, sizes, lambda sets, lane: _sum_terms(lattice, lanes[lane], sets), threads, progress)


def arc_probabilities(lattice: Lattice, threads: int, progress: Progress) -> Floats:
    """Equation 1 for each [parent, child]. The probability that a set is closed flows along the terms of R."""
    count = len(lattice.within)
    lanes = [Summands.of(count) for _ in range(threads)]
    closed, arcs = np.zeros((threads, 2**count), np.int64), np.zeros((threads, count, count), np.int64)
    closed[0, 0] = _ONE

    def flow(sets: Ints, lane: int) -> None:
        _flow(lattice, lanes[lane], sets, closed[:, sets].sum(axis=0) / _ONE, closed[lane], arcs[lane])

    _sweep(lattice, range(count), flow, threads, progress)
    probabilities: Floats = np.clip(arcs.sum(axis=0) / _ONE, 0, 1)
    return probabilities


def in_calls(costs: Ints) -> list[slice]:
    """Cut a list of jobs, each of so many terms, into calls of a fraction of a second."""
    starts = np.flatnonzero(np.diff(np.cumsum(costs) // _TERMS_PER_CALL, prepend=-1)).tolist()
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(costs)], strict=False)]


def _sweep(
    lattice: Lattice, sizes: Iterable[int], work: Callable[[Ints, int], None], threads: int, progress: Progress
) -> None:
    """Work on the sets that matter, one size at a time, since sets of one size do not depend on each other."""
    size_of, live = set_sizes(len(lattice.within)), np.flatnonzero(lattice.free)
    costs, live_sizes, done = 2 ** size_of[lattice.free[live]].astype(np.int64) + _TERMS_PER_SET, size_of[live], 0
    for size in sizes:
        sets, their_costs = live[live_sizes == size], costs[live_sizes == size]
        in_threads(work, [sets[call] for call in in_calls(their_costs)], threads)
        done += int(their_costs.sum())
        progress(done, int(costs.sum()))


@compiled
def _plan(lattice: Lattice, before: Floats, after: Floats, margin: float) -> None:
    """Find the best order of the variables inside and outside each set, which bounds its terms and sets its scale."""
    within, everything = lattice.within, len(before) - 1
    lattice.rest[everything, 0] = 1
    for closed in range(everything - 1, -1, -1):
        best = -np.inf
        for v in range(len(within)):
            if not closed >> v & 1:
                best = max(best, within[v, squeezed(closed, v)] + after[closed | 1 << v])
        after[closed], lattice.rest[closed, 1], before[closed + 1] = best, np.floor(best), -np.inf
    least = after[0] - margin
    for closed in range(everything):
        if before[closed] + after[closed] < least:
            continue
        for v in range(len(within)):
            if not closed >> v & 1:
                reached = before[closed] + within[v, squeezed(closed, v)]
                before[closed | 1 << v] = max(before[closed | 1 << v], reached)
                if reached + after[closed | 1 << v] >= least:
                    lattice.free[closed] |= 1 << v


@inner
def list_terms(lattice: Lattice, terms: Summands, closed: int, factor: float) -> int:
    """List `factor` times the terms of R(closed), in units of its power of two. Returns the size of its free set."""
    value, exponent, union, rest, bits = terms.value, terms.exponent, terms.union, lattice.rest, 0
    value[0], exponent[0], union[0] = -factor, 400 - np.int64(rest[closed, 1]), closed
    for v in range(len(lattice.within)):
        if lattice.free[closed] >> v & 1:
            weight = lattice.within[v, squeezed(closed, v)]
            mantissa, power, half = (
                -np.exp2(weight - np.floor(weight)),
                np.int64(np.floor(weight)),
                np.uint64(1 << bits),
            )
            for i in range(half):
                value[half + i], exponent[half + i], union[half + i] = (
                    value[i] * mantissa,
                    exponent[i] + power,
                    union[i] | 1 << v,
                )
            terms.members[bits] = v
            bits += 1
    value[0] = 0
    for i in range(np.uint64(1), np.uint64(1 << bits)):
        target = np.uint64(union[i])
        value[i] *= rest[target, 0] * lattice.powers[np.uint64(max(exponent[i] + np.int64(rest[target, 1]), 0))]
    return bits


@inner
def _fold(values: Floats, bit: int) -> None:
    """Sum out the highest bit of the index. Adding in pairs keeps rounding small."""
    half = np.uint64(1 << bit)
    for i in range(half):
        values[i] += values[half + i]


@compiled
def _sum_terms(lattice: Lattice, terms: Summands, sets: Ints) -> None:
    for closed in sets:
        for bit in range(list_terms(lattice, terms, closed, np.float64(1)) - 1, -1, -1):
            _fold(terms.value, bit)
        lattice.rest[closed, 0] = terms.value[0]


@compiled
def _flow(lattice: Lattice, terms: Summands, sets: Ints, chances: Floats, inflow: Ints, arcs: Ints) -> None:
    value = terms.value
    for place in range(len(sets)):
        closed = sets[place]
        if chances[place] == 0:
            continue
        bits = list_terms(lattice, terms, closed, chances[place] * _ONE / lattice.rest[closed, 0])
        for i in range(np.uint64(1), np.uint64(1 << bits)):
            inflow[np.uint64(terms.union[i])] += np.int64(value[i])
        for bit in range(bits - 1, -1, -1):
            # The terms that hold a child add up to the probability that this set is exactly its non-descendants.
            child, chance = terms.members[bit], 0.0
            for i in range(np.uint64(1 << bit), np.uint64(2 << bit)):
                chance += value[i]
            _fold(value, bit)
            sums, mask = lattice.within[child], squeezed(closed, child)
            for parent in range(len(arcs) if abs(chance) >= 1 else 0):
                if closed >> parent & 1:
                    arcs[parent, child] += np.int64(chance * share_outside(sums, mask, squeezed(1 << parent, child)))
