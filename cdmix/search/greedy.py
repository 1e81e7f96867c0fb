"""Hill climbing and tabu search: add, delete or reverse the arc that raises the score most.

The change in score from each arc is kept, and only those of a variable whose parents changed are worked out again. Of
equal moves, the one whose parent and then child come first by name is taken.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from cdmix.graphs.settings import Settings
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import WORK_IN_A_CALL, compiled, inner
from cdmix.runtime.random_bits import scrambled
from cdmix.runtime.threads import in_threads
from cdmix.scores.local_score import LocalScore, Scorer, Toggles, score_toggles
from cdmix.search.dag import Dag, can_reverse, is_ancestor, toggle
from cdmix.search.space import Parents, ScoredDag, Space, entry_of

# Tabu search avoids this many of the latest graphs, and ends after this many moves without a new best.
TABU_LENGTH = 20

_SHARES_CUT = 0.1, 0.2, 0.3, 0.4, 0.15, 0.25
# Rows times candidates, from which sharing a family between threads saves more than starting them costs.
_WORTH_THREADS = 2 * 10**7


class _Climb(NamedTuple):
    gains: Floats  # By entry: the change in score from adding or removing the arc.
    largest_gain: Floats  # By child.
    scores: Floats  # By child.
    recent: Ints  # Fingerprints of the tabu graphs.
    since_best: Ints  # (moves, 3): the parent, child and whether reversed, of each move since the best graph.
    moves: Ints  # How many those are, and how many there have been in all.
    behind: Floats  # How far the score is below the best.

    @classmethod
    def of(cls, space: Space, tabu: int) -> Self:
        size = len(space.start) - 1
        history = np.zeros(tabu, np.int64), np.zeros((tabu + 1, 3), np.int64), np.zeros(2, np.int64)
        return cls(np.zeros(len(space.candidates)), np.zeros(size), np.zeros(size), *history, np.zeros(1))


def greedy_search(
    score: LocalScore, space: Space, settings: Settings, tabu: int = 0, budget: float = np.inf
) -> ScoredDag:
    """Climb from the score's start, or the required arcs. A restart changes a fifth of the best graph's arcs.

    No restart begins once the first thread has done `budget` of the scorer's units of work.
    """
    scorers, rng = score.scorers(settings.threads), np.random.default_rng(settings.seed)
    dag, climb = _at_start(score, space, settings, tabu)
    best = ScoredDag([], -np.inf)
    for restart in range(settings.restarts + 1):
        if restart:
            _perturb(dag, space, best.parents, rng)
        _climb_to_top(dag, space, climb, scorers, partial(settings.progress, restart, settings.restarts + 1))
        if climb.scores.sum() > best.log_score:
            best = ScoredDag(dag.lists(), float(climb.scores.sum()))
        settings.progress(restart + 1, settings.restarts + 1)
        if scorers[0].work[0] >= budget or not any(best.parents):  # With no arc to change, a restart only repeats.
            break
    return best


def climb_start(score: LocalScore, space: Space, settings: Settings) -> Parents:
    """Move the score's start to the top of its hill."""
    dag, climb = _at_start(score, space, settings, 0)
    _climb_to_top(dag, space, climb, score.scorers(settings.threads), lambda: None)
    score.start, score.at_start = dag.lists(), Toggles(space.candidates, climb.scores, climb.gains)
    return score.start


def _at_start(score: LocalScore, space: Space, settings: Settings, tabu: int) -> tuple[Dag, _Climb]:
    dag, climb = Dag.empty(space), _Climb.of(space, tabu)
    arcs = sorted(_arcs(score.start)) if score.start else settings.constraints.required
    _change(dag, space, np.array([(*arc, False) for arc in arcs], np.int64).reshape(-1, 3))
    if (known := score.at_start) and known.candidates is space.candidates:
        climb.scores[:], climb.gains[:], dag.changed[:] = known.scores, known.gains, np.isnan(known.scores)
        climb.largest_gain[:] = np.maximum.reduceat(np.append(known.gains, -np.inf), space.start[:-1])
    return dag, climb


def without_weak_arcs(score: LocalScore, space: Space, best: ScoredDag) -> ScoredDag:
    """A graph at least as good as `best`, from climbs that start without its weakest arcs.

    A chance arc can close a long path, and so bar a much stronger arc far away, which would now make a cycle.
    """
    scorers, dag, climb = score.scorers(1), Dag.empty(space), _Climb.of(space, TABU_LENGTH)
    for share in _SHARES_CUT:
        _restore(dag, space, best.parents)
        _rescore_in_threads(dag, space, climb, scorers)
        arcs = np.flatnonzero(dag.present)
        weakest = arcs[np.argsort(-climb.gains[arcs], kind="stable")[: int(share * len(arcs))]]
        children = space.start.searchsorted(weakest, "right") - 1
        _change(dag, space, np.stack([space.candidates[weakest], children, np.zeros_like(children)], axis=1))
        _climb_to_top(dag, space, climb, scorers, lambda: None)
        if climb.scores.sum() > best.log_score:
            best = ScoredDag(dag.lists(), float(climb.scores.sum()))
    return best


def _climb_to_top(dag: Dag, space: Space, climb: _Climb, scorers: list[Scorer], report: Callable[[], None]) -> None:
    work_of_family = scorers[0].cost * len(space.candidates) // len(dag.length)
    shared = len(scorers) > 1 and work_of_family > _WORTH_THREADS
    climb.moves[:], climb.behind[:], climb.recent[:] = 0, 0, dag.fingerprint[0]
    while True:
        if shared or (len(scorers) > 1 and work_of_family * dag.changed.sum() > _WORTH_THREADS):
            _rescore_in_threads(dag, space, climb, scorers)
        if _climb(dag, space, climb, scorers[0], 0 if shared else WORK_IN_A_CALL):
            break
        report()
    # Tabu search ends past its best graph, so it walks back.
    undo = [
        (child, parent, 1) if turned else (parent, child, 0)
        for parent, child, turned in climb.since_best[: climb.moves[0]]
    ]
    if undo:
        _change(dag, space, np.array(undo[::-1], np.int64))
        _rescore_in_threads(dag, space, climb, scorers[:1])


def _rescore_in_threads(dag: Dag, space: Space, climb: _Climb, scorers: list[Scorer]) -> None:
    def rescore(piece: tuple[int, int, int], lane: int) -> None:
        child, start, stop = piece
        parents, entries = dag.parents[child, : dag.length[child]], slice(start, stop)
        climb.scores[child] = score_toggles(
            scorers[lane], child, parents, space.candidates[entries], climb.gains[entries]
        )

    children = np.flatnonzero(dag.changed).tolist()
    pieces = []
    for child in children:
        shares = -(-len(scorers) // len(children))
        cuts = np.linspace(space.start[child], space.start[child + 1], shares + 1).astype(int).tolist()
        pieces += [(child, start, stop) for start, stop in pairwise(cuts)]
    in_threads(rescore, pieces, len(scorers))
    for child in children:
        climb.largest_gain[child] = climb.gains[space.start[child] : space.start[child + 1]].max(initial=-np.inf)
    dag.changed[:] = False


def _perturb(dag: Dag, space: Space, best: Parents, rng: np.random.Generator) -> None:
    """Go back to the best graph, and reverse or remove some of its arcs."""
    _restore(dag, space, best)
    arcs = sorted(_arcs(best))
    moves = [(*arc, 1) for arc in rng.permutation(arcs)[: max(3, len(arcs) // 5)]]
    _change(dag, space, np.array(moves, np.int64).reshape(-1, 3))


def _restore(dag: Dag, space: Space, parents: Parents) -> None:
    now, wanted = _arcs(dag.lists()), _arcs(parents)
    moves = [(*arc, 0) for arc in (*sorted(now - wanted), *sorted(wanted - now))]
    _change(dag, space, np.array(moves, np.int64).reshape(-1, 3))


def _arcs(parents: Parents) -> set[tuple[int, int]]:
    return {(parent, child) for child, row in enumerate(parents) for parent in row}


@compiled
def _change(dag: Dag, space: Space, moves: Ints) -> None:
    """Toggle the arc of each (parent, child, reverse), but keep required arcs. Reverse it too, if asked and allowed."""
    for i in range(len(moves)):
        parent, child = moves[i, 0], moves[i, 1]
        entry = entry_of(space, parent, child)
        if not (space.required[entry] and dag.present[entry]):
            _move(dag, space, parent, child, moves[i, 2] > 0 and _reversal(dag, space, parent, child) >= 0)


@inner
def _move(dag: Dag, space: Space, parent: int, child: int, reverse: bool) -> None:
    for _ in range(1 + reverse):
        toggle(dag, space, parent, child)
        parent, child = child, parent


@inner
def _reversal(dag: Dag, space: Space, parent: int, child: int) -> int:
    """The entry of the reversed arc, or -1 if the arc cannot be reversed."""
    room = dag.length[parent] < space.most_parents
    return entry_of(space, child, parent) if room and can_reverse(dag, parent, child) else -1


@compiled
def _climb(dag: Dag, space: Space, climb: _Climb, scorer: Scorer, work: int) -> bool:
    """Make moves until the search ends, which returns True, or until a rescoring would exceed this much work."""
    limit, tabu = scorer.work[0] + work, len(climb.recent)
    while True:
        for child in range(len(dag.length)):
            if dag.changed[child]:
                if scorer.work[0] >= limit:
                    return False
                start, stop, largest = space.start[child], space.start[child + 1], -np.inf
                parents, gains = dag.parents[child, : dag.length[child]], climb.gains[start:stop]
                climb.scores[child] = score_toggles(scorer, child, parents, space.candidates[start:stop], gains)
                for entry in range(start, stop):
                    largest = max(largest, climb.gains[entry])
                climb.largest_gain[child], dag.changed[child] = largest, False
        gain, parent, child, reverse = _best_move(dag, space, climb)
        scorer.work[0] += 20 * len(dag.length)
        improves = gain - climb.behind[0] > 0
        if parent < 0 or (not improves and climb.moves[0] == tabu):
            return True
        _move(dag, space, parent, child, reverse)
        past = climb.moves[0]
        climb.since_best[past, 0], climb.since_best[past, 1], climb.since_best[past, 2] = parent, child, reverse
        climb.moves[0], climb.behind[0] = (0, 0.0) if improves else (past + 1, climb.behind[0] - gain)
        climb.moves[1] += 1
        if tabu:
            climb.recent[climb.moves[1] % tabu] = dag.fingerprint[0]


@inner
def _best_move(dag: Dag, space: Space, climb: _Climb) -> tuple[float, int, int, bool]:
    """The best move's gain, parent and child, and whether it reverses the arc. The parent is -1 if there is no move."""
    best, best_parent, best_child, reverse = -np.inf, -1, -1, False
    for child in range(len(dag.length)):
        for i in range(dag.length[child]):
            parent = dag.parents[child, i]
            if climb.largest_gain[child] + climb.largest_gain[parent] < best:
                continue
            entry, opposite = entry_of(space, parent, child), _reversal(dag, space, parent, child)
            if opposite >= 0:  # Never for a required arc, whose opposite is forbidden.
                gain = climb.gains[entry] + climb.gains[opposite]
                better = gain > best or (gain == best and parent < best_parent)
                if better and not _is_tabu(dag, climb, scrambled(entry) ^ scrambled(opposite)):
                    best, best_parent, best_child, reverse = gain, parent, child, True
        if climb.largest_gain[child] < best:
            continue
        for entry in range(space.start[child], space.start[child + 1]):
            gain, parent = climb.gains[entry], space.candidates[entry]
            if gain > best or (gain == best and parent < best_parent):
                if dag.present[entry]:
                    allowed = not space.required[entry]
                else:
                    allowed = dag.length[child] < space.most_parents and not is_ancestor(dag, child, parent)
                if allowed and not _is_tabu(dag, climb, scrambled(entry)):
                    best, best_parent, best_child, reverse = gain, parent, child, False
    return best, best_parent, best_child, reverse


@inner
def _is_tabu(dag: Dag, climb: _Climb, change: int) -> bool:
    visits = 0
    for i in range(len(climb.recent)):
        visits += climb.recent[i] == dag.fingerprint[0] ^ change
    return visits > 0
