"""Parent sets that a search has met, each with its score and the single changes that would raise it."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import inner, kernel, word
from cdmix.runtime.random_bits import scrambled
from cdmix.scores.local_score import MOST_PARENTS, Scorer, score_toggles
from cdmix.search.space import Parents, Space

_MEMBERS_OF_EACH = 32  # On average.


class FamilyCache(NamedTuple):
    """Family f has the parents `members[ends[2f] : ends[2f + 1]]`. Its improving toggles follow, best first."""

    slots: NDArray[np.int32]  # A hash table of family numbers plus one.
    keys: Ints
    scores: Floats
    ends: Ints
    members: NDArray[np.int32]
    used: Ints  # The number of families.
    full: NDArray[np.bool_]  # Whether one did not fit.
    parents: Ints
    gains: Floats

    @classmethod
    def of(cls, space: Space, families: int) -> Self:
        size = len(space.start) - 1
        slots = np.zeros(2 ** (2 * families).bit_length(), np.int32)
        stored = np.empty(families, np.int64), np.empty(families), np.zeros(2 * families + 1, np.int64)
        members = np.empty(families * _MEMBERS_OF_EACH + 4 * len(space.candidates) + size * MOST_PARENTS, np.int32)
        scratch = np.empty(MOST_PARENTS + 1, np.int64), np.empty(len(space.candidates))
        return cls(slots, *stored, members, np.zeros(1, np.int64), np.zeros(1, bool), *scratch)

    def parents_of(self, family: int) -> list[int]:
        return sorted(self.members[self.ends[2 * family] : self.ends[2 * family + 1]].tolist())


def families_of(cache: FamilyCache, space: Space, scorer: Scorer, dag: Parents) -> Ints:
    """`family_of` for each variable."""
    rows = (np.array(row, np.int64) for row in dag)
    return np.array([family_of(cache, space, scorer, child, row, len(row)) for child, row in enumerate(rows)])


@inner
def is_parent(cache: FamilyCache, family: int, variable: int) -> bool:
    found = False
    for i in range(cache.ends[2 * family], cache.ends[2 * family + 1]):
        found |= cache.members[i] == variable
    return found


@inner
def would_improve(cache: FamilyCache, family: int, variable: int) -> bool:
    found = False
    for i in range(cache.ends[2 * family + 1], cache.ends[2 * family + 2]):
        found |= cache.members[i] == variable
    return found


@inner
def toggled(cache: FamilyCache, space: Space, scorer: Scorer, child: int, family: int, parent: int) -> int:
    """The family with the parent added or removed. If the cache is full, that is flagged and `family` comes back."""
    key = cache.keys[family] ^ scrambled(parent)
    known = cache.slots[_slot(cache, key)] - 1
    scorer.work[0] += 20
    if known >= 0:
        return int(known)
    length = 0
    for i in range(cache.ends[2 * family], cache.ends[2 * family + 1]):
        cache.parents[length] = cache.members[i]
        length += cache.members[i] != parent
    if not is_parent(cache, family, parent):
        cache.parents[length] = parent
        length += 1
    found = family_of(cache, space, scorer, child, cache.parents, word(length))
    return found if found >= 0 else family


@kernel
def family_of(cache: FamilyCache, space: Space, scorer: Scorer, child: int, parents: Ints, length: int) -> int:
    """The number of the child's family with `parents[:length]`, which is scored if it is new. -1 if it does not fit."""
    key = scrambled(-2 - child)
    for i in range(length):
        key ^= scrambled(parents[i])
    slot, family = _slot(cache, key), cache.used[0]
    if cache.slots[slot]:
        return int(cache.slots[slot] - 1)
    start, stop, first = space.start[child], space.start[child + 1], cache.ends[2 * family] + length
    if family == len(cache.keys) or first + stop - start > len(cache.members):
        cache.full[0] = True
        return -1
    cache.slots[slot], cache.keys[family], cache.used[0] = family + 1, key, family + 1
    candidates, gains = space.candidates[start:stop], cache.gains[start:stop]
    cache.scores[family] = score_toggles(scorer, child, parents[:length], candidates, gains)
    for i in range(length):
        cache.members[first - length + i] = parents[i]
    cache.ends[2 * family + 1] = end = first
    for entry in range(start, stop):
        gain = cache.gains[entry]
        if gain <= 0 or space.required[entry]:
            continue
        if length < space.most_parents or is_parent(cache, family, space.candidates[entry]):
            place = end  # An insertion sort, of entries for now.
            while place > first and cache.gains[cache.members[place - 1]] < gain:
                cache.members[place] = cache.members[place - 1]
                place -= 1
            cache.members[place] = entry
            end += 1
    for i in range(first, end):
        cache.members[i] = space.candidates[cache.members[i]]
    cache.ends[2 * family + 2] = end
    return int(family)


@inner
def _slot(cache: FamilyCache, key: int) -> int:
    slot = key & (len(cache.slots) - 1)
    while cache.slots[slot] and cache.keys[cache.slots[slot] - 1] != key:
        slot = (slot + 1) & (len(cache.slots) - 1)
    return slot
