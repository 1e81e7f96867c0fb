"""The distribution that chains sample, and the state of one chain.

A family's weight is the log of its marginal likelihood times its prior. A graph's weight is the sum of its families'.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.graphs.knowledge import Constraints
from cdmix.runtime.arrays import Floats, Ints, Words
from cdmix.runtime.errors import InputError
from cdmix.runtime.jit import inner, word
from cdmix.runtime.random_bits import random_below

IMPOSSIBLE = -1e300  # A weight. It is finite so that differences are never NaN.


class Target(NamedTuple):
    """Which families may occur. Matrices are [child, parent]."""

    allowed: NDArray[np.bool_]
    required: NDArray[np.bool_]
    most_parents: int
    # A family's key is the exclusive or of random words: one for its child and one for each parent.
    child_tags: Ints
    parent_tags: Ints

    @classmethod
    def of(cls, constraints: Constraints, most_parents: int) -> Self:
        allowed, required = constraints.allowed_matrix().T.copy(), constraints.required_matrix().T.copy()
        if required.sum(axis=1).max() > most_parents:
            raise InputError(f"a variable has over {most_parents} required parents, the limit. Require fewer.")
        tags = np.random.PCG64(0).random_raw((2, len(allowed))).view(np.int64)
        return cls(allowed, required, most_parents, tags[0], tags[1])


class Chain(NamedTuple):
    """A DAG, and the random stream that moves it."""

    parents: Ints  # Each child's are `parents[child, :size[child]]`, in no order.
    size: Ints
    weight: Floats
    key: Ints
    random: Words

    @classmethod
    def of(cls, target: Target, weights: Floats, seed: np.random.SeedSequence) -> Self:
        """The graph of the required arcs alone, whose families have these weights."""
        count = target.required.sum(axis=1, dtype=np.int64)
        parents = np.zeros((len(count), target.most_parents + 1), np.int64)
        parents[np.arange(parents.shape[1]) < count[:, None]] = np.nonzero(target.required)[1]
        key = target.child_tags ^ np.bitwise_xor.reduce(target.required * target.parent_tags, axis=1)
        return cls(parents, count, weights.copy(), key, np.random.PCG64(seed).random_raw(1))


@inner
def uniform(random: Words) -> float:
    """A draw from between 0 and 1, exclusive."""
    return (random_below(random, word(2**52)) + 0.5) / 2**52


@inner
def trace_descent(chain: Chain, sources: Ints, length: int, descent: Ints, stack: Ints) -> None:
    """Set bit i of `descent[v]` if v is `sources[i]` or descends from it, with the arcs into the sources cut."""
    for variable in range(len(chain.size)):
        descent[variable] = -1
    for i in range(length):
        descent[sources[i]] = 1 << i
    for root in range(len(chain.size)):
        stack[0], depth = root, int(descent[root] < 0)
        while depth:
            variable, found = stack[depth - 1], 0
            for i in range(chain.size[variable]):
                found |= descent[chain.parents[variable, i]]
                if found < 0:  # This parent must be traced first.
                    stack[depth] = chain.parents[variable, i]
                    break
            descent[variable] = found
            depth += 1 if found < 0 else -1
