"""Hashes and random numbers for compiled code."""

import numpy as np

from cdmix.runtime.arrays import Words
from cdmix.runtime.jit import inner, word


@inner
def scrambled(number: int) -> int:
    """63 bits that look random, by SplitMix64. XORed over a set's members, they make its fingerprint."""
    bits = (np.uint64(number) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)))


@inner
def random_below(state: Words, limit: int) -> int:
    """The next draw from range(limit). `state` has one word, which should start out random."""
    state[0] += np.uint64(1)
    return scrambled(word(state[0])) % limit
