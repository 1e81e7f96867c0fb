"""Splitting beliefs into doubts: groups of pairs whose states depend on each other, and little on any other pair's.

No sample of whole DAGs covers a large posterior, so none can measure its entropy. It does cover each group's.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdmix.effects.planning.beliefs import BACKWARD, FORWARD, NEITHER, STATES, Beliefs, entropy
from cdmix.graphs.traversal import reachable
from cdmix.runtime.arrays import Floats, Ints

_LINKED = 0.005  # Bits of mutual information. Less may be the sample's noise.
_FEW_VARIABLES = 5  # So few are cheap to keep together, linked or not.
_MOST_VARIABLES = 24
_HYPOTHESES_PER_DRAW = 0.1  # The most that a group may have in effect, for the sample to cover them.

Family = tuple[int, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Doubt:
    """Rival DAGs on a few `variables`, which its families number from 0.

    A hypothesis lists its families' places in `families`, causes first. The `given` variables have none: they are
    drawn as they occur in the data. `answers[hypothesis, question, state]` is a probability, and each of the
    `questions` is a pair of the data's variables. Information is about the hypotheses, or else the one `relation`.
    """

    variables: tuple[int, ...]
    given: tuple[int, ...]
    families: tuple[Family, ...]
    hypotheses: Ints
    prior: Floats
    questions: list[tuple[int, int]]
    answers: Floats
    relation: bool


def graph_doubts(beliefs: Beliefs) -> list[Doubt]:
    """Join the most closely linked pairs first, as far as a group can be simulated and its hypotheses counted."""
    open_pairs = _open_pairs(beliefs)
    group = {pair: _Group.of(beliefs, pair) for pair in open_pairs}
    refused = set()
    for information, first, second in sorted(_links(beliefs, open_pairs), reverse=True):
        one, other = group[first], group[second]
        if one is other or (one, other) in refused:
            continue
        if (information > _LINKED or len(one.ends | other.ends) <= _FEW_VARIABLES) and (joined := one.joined(other)):
            group |= dict.fromkeys(joined.pairs, joined)
        else:
            refused.add((one, other))
    certain = _certain_parents(beliefs)
    return [_doubt(beliefs, certain, sorted(each.pairs)) for each in dict.fromkeys(group.values())]


def relation_doubts(beliefs: Beliefs, x: int, y: int) -> list[Doubt]:
    """One doubt, of the pairs that say most about whether X causes Y. None, if no pair says anything."""
    relation, open_pairs = beliefs.relation(x, y), _open_pairs(beliefs)
    telling = _mutual_information(beliefs.states[:, open_pairs], relation[:, None])[:, 0]
    group = None
    for place in np.argsort(-telling, kind="stable") if relation.min() < relation.max() else ():
        single = _Group.of(beliefs, open_pairs[place])
        if group is None:
            group = single
        elif telling[place] > _LINKED or len(group.ends | single.ends) <= _FEW_VARIABLES:
            group = group.joined(single) or group
    return [_doubt(beliefs, _certain_parents(beliefs), sorted(group.pairs), (x, y), relation)] if group else []


@dataclass(frozen=True, eq=False)
class _Group:
    pairs: tuple[int, ...]
    ends: frozenset[int]
    hypothesis: NDArray[Any]  # Numbers each DAG's states of the pairs.

    @classmethod
    def of(cls, beliefs: Beliefs, pair: int) -> _Group:
        return cls((pair,), frozenset(beliefs.pairs[pair].tolist()), beliefs.states[:, pair].astype(np.int64))

    def joined(self, other: _Group) -> _Group | None:
        if len(ends := self.ends | other.ends) > _MOST_VARIABLES:
            return None
        both = self.hypothesis * (other.hypothesis.max() + 1) + other.hypothesis
        _, hypothesis, counts = np.unique(both, return_inverse=True, return_counts=True)
        covered = 2 ** entropy(counts / len(both)) <= _HYPOTHESES_PER_DRAW * len(both)
        return _Group(self.pairs + other.pairs, ends, hypothesis) if covered else None


def _open_pairs(beliefs: Beliefs) -> list[int]:
    return [int(pair) for pair in np.flatnonzero(beliefs.shares.max(axis=1) < beliefs.certain)]


def _links(beliefs: Beliefs, pairs: Sequence[int]) -> Iterator[tuple[float, int, int]]:
    """The mutual information of each two pairs that share a variable."""
    meeting = defaultdict(list)
    for pair in pairs:
        for end in beliefs.pairs[pair].tolist():
            meeting[end].append(pair)
    for met in meeting.values():
        information = _mutual_information(beliefs.states[:, met], beliefs.states[:, met]).tolist()
        yield from ((information[i][j], met[i], met[j]) for i, j in combinations(range(len(met)), 2))


def _mutual_information(first: NDArray[np.int8], second: NDArray[np.int8]) -> Floats:
    """Between each column of states in the first and each in the second."""
    marks = [[(columns == state).astype(np.float32) for state in STATES] for columns in (first, second)]
    joint = np.stack([one.T @ other for one in marks[0] for other in marks[1]], axis=-1, dtype=float) / len(first)
    table = joint.reshape(*joint.shape[:2], 3, 3)
    return np.asarray(entropy(table.sum(axis=2)) + entropy(table.sum(axis=3)) - entropy(joint)).round(9)


def _certain_parents(beliefs: Beliefs) -> list[dict[int, int]]:
    """For each variable, the parents that are beyond doubt, each with the place of its pair."""
    parents: list[dict[int, int]] = [{} for _ in range(beliefs.variables)]
    for pair, state in np.argwhere(beliefs.shares >= beliefs.certain).tolist():
        if state != NEITHER:
            parent, child = _arc(beliefs, pair, state)
            parents[child][parent] = pair
    return parents


def _arc(beliefs: Beliefs, pair: int, state: int) -> tuple[int, int]:
    a, b = beliefs.pairs[pair].tolist()
    return (a, b) if state == FORWARD else (b, a)


def _doubt(
    beliefs: Beliefs,
    certain: list[dict[int, int]],
    pairs: list[int],
    asked: tuple[int, int] | None = None,
    relation: NDArray[np.int8] | None = None,
) -> Doubt:
    """Other doubts' arcs are left out. Fixing them one way would make colliders that tell equivalent DAGs apart."""
    arcs = [
        _arc(beliefs, pair, state) for pair in pairs for state in (FORWARD, BACKWARD) if beliefs.shares[pair, state]
    ]
    children = {child for _, child in arcs}
    variables = sorted({end for arc in arcs for end in arc}.union(*(certain[child] for child in children)))
    place = {variable: i for i, variable in enumerate(variables)}
    modelled = reachable(children, lambda parent: [child for child in variables if parent in certain[child]])
    fixed = {child: [parent for parent in certain[child] if parent in place] for child in sorted(modelled)}
    # Only DAGs with all the fixed arcs are used, so that no hypothesis has a cycle.
    kept = [certain[child][parent] for child in fixed for parent in fixed[child]]
    usable = (beliefs.states[:, kept] == beliefs.shares[kept].argmax(axis=1)).all(axis=1)
    states, which, counts = np.unique(beliefs.states[:, pairs][usable], axis=0, return_inverse=True, return_counts=True)
    families: dict[Family, int] = {}
    hypotheses = []
    for row in states.tolist():
        parents = {place[child]: {place[parent] for parent in fixed[child]} for child in fixed}
        for parent, child in (_arc(beliefs, pair, state) for pair, state in zip(pairs, row, strict=True) if state):
            parents[place[child]].add(place[parent])
        hypotheses.append([families.setdefault(family, len(families)) for family in _causes_first(parents)])
    answers = np.eye(3)[states]
    if relation is not None:
        together = np.bincount(3 * which + relation[usable], minlength=3 * len(states))
        answers = together.reshape(-1, 1, 3) / counts[:, None, None]
    given = tuple(place[variable] for variable in variables if variable not in modelled)
    questions = [asked] if asked else [(a, b) for a, b in beliefs.pairs[pairs].tolist()]
    prior = counts / counts.sum()
    return Doubt(tuple(variables), given, tuple(families), np.array(hypotheses), prior, questions, answers, bool(asked))


def _causes_first(parents: dict[int, set[int]]) -> Iterator[Family]:
    order = TopologicalSorter(parents).static_order()
    return ((child, tuple(sorted(parents[child]))) for child in order if child in parents)
