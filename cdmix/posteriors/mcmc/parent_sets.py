"""Lists of each child's plausible parent sets, for block moves to choose among.

A set is plausible if its weight is not far below that of its best subset, which any graph could use in its place. The
lists only guide the chains: arc moves reach the sets that are left out.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.posteriors.mcmc.chain import IMPOSSIBLE, Target
from cdmix.posteriors.mcmc.effort import ChainEffort
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import WORK_IN_A_CALL, compiled
from cdmix.scores.local_score import Scorer, score_toggles

NEGLIGIBLE = -7.0  # A set's weight, less that of its best subset.
_LARGEST = 12  # Parents in a listed set, beside the required ones.
_MOST_LEADERS = 500  # Of one size. A leader outweighs all its subsets.


class ParentSets(NamedTuple):
    """One child's parent sets."""

    members: NDArray[np.bool_]  # (sets, variables)
    weight: Floats
    key: Ints

    def take(self, places: NDArray[np.intp]) -> ParentSets:
        return ParentSets(self.members[places], self.weight[places], self.key[places])


def join(parts: Sequence[ParentSets]) -> ParentSets:
    return ParentSets(*map(np.concatenate, zip(*parts, strict=True)))


class SetLists(NamedTuple):
    """Every child's sets, end to end."""

    first_set: Ints  # By child, with one more for the end.
    first_member: Ints  # By set, likewise.
    members: NDArray[np.uint16]
    weight: Floats
    key: Ints

    @classmethod
    def of(cls, by_child: Sequence[ParentSets]) -> Self:
        sets = join(by_child)
        owner, members = np.divmod(np.flatnonzero(sets.members), sets.members.shape[1])
        first_set = np.cumsum([0, *(len(families.key) for families in by_child)])
        first_member = np.append(0, np.bincount(owner, minlength=len(sets.key)).cumsum())
        return cls(first_set, first_member, members.astype(np.uint16), sets.weight, sets.key)


def plausible_families(scorer: Scorer, target: Target, child: int, effort: ChainEffort) -> ParentSets:
    """A beam search that grows the required parents, one at a time. They come first, and the rest follow by size.

    It goes on through implausible sizes. With few cases, a large set can by chance leave each cell with one state of
    the child, and so outweigh all the sets between it and the small ones. No chain would find that by itself.
    """
    required = np.flatnonzero(target.required[child])
    candidates = np.flatnonzero(target.allowed[child] & ~target.required[child])
    score = score_toggles(scorer, child, required, candidates[:0], np.empty(0))
    key = np.bitwise_xor.reduce(target.parent_tags[required], initial=target.child_tags[child], keepdims=True)
    frontier = leaders = ParentSets(target.required[child][None], np.array([score]), key)
    found, gaps = [frontier], [np.array([np.inf])]
    for extra in range(1, 1 + min(target.most_parents - len(required), len(candidates), _LARGEST)):
        work = scorer.work[0]
        weight, rival = _extensions(scorer, child, frontier, candidates, SetLists.of([leaders]))
        work_each = (scorer.work[0] - work) // len(frontier.key) + 100 * len(candidates)
        beam = max(effort.beam >> max(0, extra - 3), effort.beam_work // work_each, 1)
        weight, gap = weight.ravel(), (weight - rival).ravel()
        keys = (frontier.key[:, None] ^ target.parent_tags[candidates]).ravel()
        # Parents may matter only together, so the smallest sets are extended whatever their weight.
        places = np.flatnonzero(gap > (IMPOSSIBLE / 2 if extra <= 2 else -effort.valley))
        if not len(places):
            break
        places = places[np.unique(keys[places], return_index=True)[1]]
        places = places[np.argsort(-gap[places], kind="stable")[: max(beam, effort.listed)]]
        members = frontier.members[places // len(candidates)]
        members[np.arange(len(places)), candidates[places % len(candidates)]] = True
        level, gap = ParentSets(members, weight[places], keys[places]), gap[places]
        found.append(level)
        gaps.append(gap)
        frontier = level.take(np.arange(min(beam, len(gap))))
        leaders = join([leaders, level.take(np.flatnonzero(gap[:_MOST_LEADERS] > 0))])
    gap = np.concatenate(gaps)
    best = np.argsort(-gap, kind="stable")[: effort.listed]
    return join(found).take(np.sort(best[gap[best] > NEGLIGIBLE]))


def _extensions(
    scorer: Scorer, child: int, sets: ParentSets, candidates: Ints, leaders: SetLists
) -> tuple[Floats, Floats]:
    """For each [set, candidate] together: the score, and the best weight of a leader that they contain."""
    parents = np.nonzero(sets.members)[1].reshape(len(sets.key), -1).copy()
    scores, rivals = np.empty((len(parents), len(candidates))), np.full(sets.members.shape, IMPOSSIBLE)
    done = 0
    while done < len(parents):
        done = _extend(scorer, child, parents, sets.members, candidates, leaders, done, scores, rivals)
    scores[sets.members[:, candidates]] = IMPOSSIBLE
    return scores, rivals[:, candidates]


@compiled
def _extend(
    scorer: Scorer,
    child: int,
    parents: Ints,
    members: NDArray[np.bool_],
    candidates: Ints,
    leaders: SetLists,
    start: int,
    scores: Floats,
    rivals: Floats,
) -> int:
    deadline = scorer.work[0] + WORK_IN_A_CALL
    for row in range(start, len(parents)):
        score = score_toggles(scorer, child, parents[row], candidates, scores[row])
        inside = IMPOSSIBLE
        for leader in range(len(leaders.key)):
            missing = last = 0
            for i in range(leaders.first_member[leader], leaders.first_member[leader + 1]):
                absent = not members[row, leaders.members[i]]
                missing += absent
                last += absent * int(leaders.members[i])
            if missing == 0:
                inside = max(inside, leaders.weight[leader])
            elif missing == 1:
                rivals[row, last] = max(rivals[row, last], leaders.weight[leader])
        for i in range(len(candidates)):
            scores[row, i] += score
            rivals[row, candidates[i]] = max(rivals[row, candidates[i]], inside)
        if scorer.work[0] > deadline:
            return row + 1
    return len(parents)
