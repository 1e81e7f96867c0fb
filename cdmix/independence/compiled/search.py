"""The compiled search through subsets of a pool for the set that best separates two nodes."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from cdmix.independence.compiled.kernel import WORK, AnyWorkspace, better_first, log_p_against
from cdmix.independence.protocol import MOST_GIVEN, MOST_UNTESTABLE, Sepset, SepsetQuery
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import WORK_IN_A_CALL, compiled, inner
from cdmix.runtime.lists import insert_sorted

_X, _Y, _POOL, _OTHER_POOL, _FORCED, _SMALLEST, _LARGEST = range(7)  # The columns of `Batch.queries`.
_QUERY, _SIZE, _SIDE, _UNDER_WAY, _TRIED, _TESTED, _UNTESTABLE, _PICKS = range(8)  # Places in `Batch.cursor`.


class Batch(NamedTuple):
    """Queries, their answers so far, and where the search has got to."""

    queries: Ints  # Their sets are places in `sets`.
    sets: Ints  # Each set's length, and then its members.
    log_p: Floats
    best: Ints  # For each query, the length of its set, and then the members.
    cursor: Ints
    scratch: Ints  # Rows for the pool, the set under test, and the other end.
    in_pool: Ints  # For each variable, the last query that had it in its first pool.
    untestable: Ints  # Sets of this query that had too few cases. Each row has the length, and then the members.

    @classmethod
    def of(cls, queries: Sequence[SepsetQuery], variables: int, nodes: int) -> Self:
        sets: list[int] = []
        places: dict[int, int] = {}
        rows: list[int] = []
        for x, y, pool, other_pool, forced, smallest, largest in queries:
            for members in pool, other_pool, forced:
                if id(members) not in places:
                    places[id(members)] = len(sets)
                    sets.append(len(members))
                    sets.extend(members)
            rows += x, y, places[id(pool)], places[id(other_pool)], places[id(forced)], smallest, largest
        table, flat = np.fromiter(rows, np.int64, len(rows)).reshape(-1, 7), np.fromiter(sets, np.int64, len(sets))
        width = _prepare(table, flat, variables, nodes)
        if width < 0:
            raise IndexError("a test needs a variable at one end, and can condition on variables only")
        cursor = np.zeros(_PICKS + MOST_GIVEN, np.int64)
        cursor[_SIZE] = table[0, _SMALLEST]
        best, scratch = np.zeros((len(table), width + 1), np.int64), np.empty((3, len(flat)), np.int64)
        in_pool, untestable = np.full(variables, -1, np.int64), np.empty((MOST_UNTESTABLE, width + 1), np.int64)
        return cls(table, flat, np.full(len(table), math.nan), best, cursor, scratch, in_pool, untestable)

    @property
    def done(self) -> int:
        """The number of queries that have their answer."""
        return int(self.cursor[_QUERY])

    def found(self) -> list[Sepset]:
        pairs = zip(self.log_p.tolist(), self.best.tolist(), strict=True)
        return [Sepset(log_p, tuple(row[1 : row[0] + 1])) for log_p, row in pairs]


@compiled
def _prepare(queries: Ints, sets: Ints, variables: int, nodes: int) -> int:
    """Cap each query's largest size. Returns the most members that an answer can have, or -1 for a bad node."""
    place = width = 0
    while place < len(sets):
        for i in range(place + 1, place + 1 + sets[place]):
            if not 0 <= sets[i] < variables:
                return -1
        place += 1 + sets[place]
    for i in range(len(queries)):
        x, y, forced = queries[i, _X], queries[i, _Y], sets[queries[i, _FORCED]]
        if not 0 <= min(x, y) < variables or max(x, y) >= nodes:
            return -1
        longest = max(sets[queries[i, _POOL]], sets[queries[i, _OTHER_POOL]])
        queries[i, _LARGEST] = min(queries[i, _LARGEST], longest, MOST_GIVEN - forced)
        width = max(width, queries[i, _LARGEST] + forced)
    return width


@compiled
def advance(
    space: AnyWorkspace, observed: AnyWorkspace, batch: Batch, log_alpha: float, clear: float, first: bool
) -> None:
    """Carry the search on for a fraction of a second.

    A log p-value below `clear` from the `observed` cases alone stands for the test on all cases, which is far slower.
    """
    cursor, limit = batch.cursor, space.notes[WORK] + WORK_IN_A_CALL
    while cursor[_QUERY] < len(batch.queries):
        query = cursor[_QUERY]
        finished = cursor[_SIZE] > batch.queries[query, _LARGEST]
        if not finished:
            if not _try_subsets(space, observed, batch, log_alpha if first else math.inf, clear, limit):
                return
            separated = batch.log_p[query] > log_alpha
            if cursor[_SIDE] == 0 and cursor[_SIZE] > 0 and not (first and separated):
                cursor[_SIDE] = 1
                continue
            finished = separated or cursor[_TESTED] < cursor[_TRIED]
        cursor[_SIDE] = cursor[_TRIED] = cursor[_TESTED] = 0
        cursor[_SIZE] += 1
        if finished:
            cursor[_QUERY], cursor[_UNTESTABLE] = cursor[_QUERY] + 1, 0
            cursor[_SIZE] = batch.queries[min(query + 1, len(batch.queries) - 1), _SMALLEST]


@inner
def _try_subsets(
    space: AnyWorkspace, observed: AnyWorkspace, batch: Batch, enough: float, clear: float, limit: int
) -> bool:
    """Test the subsets of one size from one pool, until a log p-value passes `enough`. False if time ran out."""
    cursor, pool, picks = batch.cursor, batch.scratch[0], batch.cursor[_PICKS:]
    query, size = cursor[_QUERY], cursor[_SIZE]
    place = batch.queries[query, _FORCED]
    forced = batch.sets[place + 1 : place + 1 + batch.sets[place]]
    given, members = batch.scratch[1, : size + len(forced)], _gather(batch, forced)
    if members < size:
        return True
    x, y = (
        min(batch.queries[query, _X], batch.queries[query, _Y]),
        max(batch.queries[query, _X], batch.queries[query, _Y]),
    )
    if y >= space.variables or better_first(space, y, x):  # An indicator has to come first.
        x, y = y, x
    batch.scratch[2, 0] = y
    if not cursor[_UNDER_WAY]:
        for i in range(size):
            picks[i] = i
    cursor[_UNDER_WAY] = 1
    while cursor[_UNDER_WAY]:
        if space.notes[WORK] > limit:
            return False
        space.notes[WORK] += 20 + 5 * cursor[_UNTESTABLE]
        repeated = cursor[_SIDE] == 1
        for i in range(size):
            repeated &= batch.in_pool[pool[picks[i]]] == query
        if not repeated:
            for i in range(len(given)):
                insert_sorted(given, i, pool[picks[i]] if i < size else forced[i - size])
            cursor[_TRIED] = 1
            if not _holds_untestable(batch, given):
                best, batch.log_p[query] = batch.log_p[query], math.nan
                if clear > -math.inf and x < space.variables:
                    log_p_against(observed, x, batch.scratch[2, :1], given, np.float64(0), batch.log_p[query:])
                    space.notes[WORK] += observed.notes[WORK]
                    observed.notes[WORK] = 0
                if not batch.log_p[query] < clear:
                    log_p_against(space, x, batch.scratch[2, :1], given, np.float64(0), batch.log_p[query:])
                log_p, batch.log_p[query] = batch.log_p[query], best
                _record(batch, given, log_p)
        cursor[_UNDER_WAY] = not batch.log_p[query] > enough and _next_subset(picks, size, members)
    return True


@inner
def _gather(batch: Batch, forced: Ints) -> int:
    """Copy the current pool to the scratch space, without the ends and the forced members. Returns its length."""
    query, side, length = batch.cursor[_QUERY], batch.cursor[_SIDE], 0
    place = batch.queries[query, _POOL + side]
    for member in batch.sets[place + 1 : place + 1 + batch.sets[place]]:
        usable = member != batch.queries[query, _X] and member != batch.queries[query, _Y]
        for other in forced:
            usable &= member != other
        if usable:
            batch.scratch[0, length] = member
            length += 1
            if side == 0:
                batch.in_pool[member] = query
    return length


@inner
def _holds_untestable(batch: Batch, given: Ints) -> bool:
    for row in range(batch.cursor[_UNTESTABLE]):
        length, matched = batch.untestable[row, 0], 0
        for member in given:  # Both are sorted.
            matched += matched < length and batch.untestable[row, matched + 1] == member
        if matched == length:
            return True
    return False


@inner
def _record(batch: Batch, given: Ints, log_p: float) -> None:
    """Keep the set if it is the best so far, or if it could not be tested and larger ones are to come."""
    cursor, query = batch.cursor, batch.cursor[_QUERY]
    if math.isnan(log_p):
        if cursor[_SIZE] < batch.queries[query, _LARGEST] and cursor[_UNTESTABLE] < MOST_UNTESTABLE:
            _store(batch.untestable[cursor[_UNTESTABLE]], given)
            cursor[_UNTESTABLE] += 1
        return
    cursor[_TESTED] = 1
    best, better = batch.best[query], not log_p <= batch.log_p[query]
    if log_p == batch.log_p[query] and best[0] == len(given):
        for i in range(len(given) - 1, -1, -1):
            if given[i] != best[i + 1]:
                better = given[i] < best[i + 1]
    if better:
        batch.log_p[query] = log_p
        _store(best, given)


@inner
def _store(row: Ints, members: Ints) -> None:
    row[0] = len(members)
    for i in range(len(members)):
        row[i + 1] = members[i]


@inner
def _next_subset(picks: Ints, size: int, members: int) -> bool:
    """Move on so that every subset of the first members comes before any that has a later one."""
    for i in range(size):
        if picks[i] + 1 < (picks[i + 1] if i + 1 < size else members):
            picks[i] += 1
            return True
        picks[i] = i
    return False
