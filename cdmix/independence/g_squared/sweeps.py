"""Testing one variable against many, given one variable, and then given it with each member of a pool in turn.

Most of a test's work is splitting the rows by the conditioning set, and a sweep does that once for all the variables
still in play. `sweep_by_tests` defines it for any test, and `SweepingGSquared` is its compiled form.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.independence.g_squared.statistic import log_p_against
from cdmix.independence.g_squared.test import GSquared
from cdmix.independence.g_squared.workspace import WORK, Workspace
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import compiled, inner, word
from cdmix.runtime.threads import in_threads

_SLICE = 100_000_000  # The work of one call.
_WORTH_THREADS = 1000  # Variables in a round's sweeps.
_X, _NEWEST, _POOL, _FIXED, _START = range(5)  # The columns of `_Batch.sweeps`.
_SWEEP, _OTHER = range(2)  # Places in `_Batch.cursor`. The other member of the set is at -1 while there is none.
_CLOSED = -1  # In `_Batch.barred`: the variable takes no more tests.


class Sweep(NamedTuple):
    """Test x against `variables[fixed:]`, given `newest` alone, and then with each of `variables[:pool]`.

    Once a variable is separated from x, it is neither tested nor conditioned on. Where there are too few cases for a
    set, there are too few for those that hold it. So a variable that cannot be tested given `newest` is left at that,
    and `barred` has for each variable a bit for each place in the pool to pass over. The pool must be under 63.
    """

    x: int
    newest: int
    pool: int
    fixed: int
    variables: list[int]
    barred: list[int]


class Swept(NamedTuple):
    """For each variable of a sweep."""

    highest: list[float]  # Of its log p-values, or -inf where no test was made.
    untestable: list[bool]  # Whether it met a set that there were too few cases for.


def run_sweeps(test: IndependenceTest, sweeps: Sequence[Sweep], alpha: float) -> list[Swept]:
    if isinstance(test, SweepingGSquared):
        return test.sweep(sweeps, alpha)
    return [sweep_by_tests(test, sweep, alpha) for sweep in sweeps]


def sweep_by_tests(test: IndependenceTest, sweep: Sweep, alpha: float) -> Swept:
    x, newest, pool, fixed, variables, barred = sweep
    log_alpha, highest, untestable = math.log(alpha), [-math.inf] * len(variables), [False] * len(variables)

    def test_given(given: list[int], places: Sequence[int]) -> None:
        for i, log_p in zip(places, test.log_ps(x, [variables[i] for i in places], given).tolist(), strict=True):
            highest[i] = max(highest[i], log_p)  # Which passes over NaN.
            untestable[i] |= math.isnan(log_p)

    test_given([newest], range(fixed, len(variables)))
    playing = [i for i in range(fixed, len(variables)) if not untestable[i]]
    for other in range(pool):
        if highest[other] <= log_alpha:
            places = [i for i in playing if i != other and highest[i] <= log_alpha and not barred[i] >> other & 1]
            test_given([variables[other], newest], places)
    return Swept(highest, untestable)


class _Batch(NamedTuple):
    sweeps: Ints  # A last row holds the end of the last sweep's variables.
    variables: Ints
    barred: Ints
    highest: Floats
    untestable: NDArray[np.bool_]
    cursor: Ints
    scratch: Ints  # Rows for the variables under test, their places, and the conditioning set.
    log_ps: Floats

    @classmethod
    def of(cls, sweeps: Sequence[Sweep]) -> Self:
        table: list[int] = []
        variables: list[int] = []
        barred: list[int] = []
        for sweep in sweeps:
            table += (sweep.x, sweep.newest, sweep.pool, sweep.fixed, len(variables))
            variables += sweep.variables
            barred += sweep.barred
        size = len(variables)
        rows = np.array(table + [size] * (_START + 1), np.int64).reshape(-1, _START + 1)
        state = np.array(barred, np.int64), np.full(size, -math.inf), np.zeros(size, bool), np.array([0, -1], np.int64)
        scratch = np.empty((3, size + 2), np.int64), np.empty(size)
        return cls(rows, np.array(variables, np.int64), *state, *scratch)


class SweepingGSquared(GSquared):
    """`observed_first` applies to its sweeps too: a clear log p-value from the observed cases stands for the test."""

    def sweep(self, sweeps: Sequence[Sweep], alpha: float) -> list[Swept]:
        shared = self._threads > 1 and sum(len(sweep.variables) for sweep in sweeps) > _WORTH_THREADS
        step = max(1, -(-len(sweeps) // (4 * self._threads if shared else 1)))
        batches = [_Batch.of(sweeps[start : start + step]) for start in range(0, len(sweeps), step)]
        spaces, log_alpha = self._lanes(len(batches)), math.log(alpha)
        observed, clear = self._observed_lanes(len(batches), log_alpha)

        def work(batch: _Batch, lane: int) -> None:
            _advance(spaces[lane], observed[lane], batch, log_alpha, clear)

        while waiting := [batch for batch in batches if batch.cursor[_SWEEP] < len(batch.sweeps) - 1]:
            in_threads(work, waiting, self._threads)
        answers = []
        for batch in batches:
            highest, untestable = batch.highest.tolist(), batch.untestable.tolist()
            answers += [Swept(highest[a:b], untestable[a:b]) for a, b in pairwise(batch.sweeps[:, _START].tolist())]
        return answers


@compiled
def _advance(space: Workspace, observed: Workspace, batch: _Batch, log_alpha: float, clear: float) -> None:
    """Carry the sweeps on for a fraction of a second."""
    cursor, limit = batch.cursor, space.notes[WORK] + observed.notes[WORK] + _SLICE
    while cursor[_SWEEP] < len(batch.sweeps) - 1 and space.notes[WORK] + observed.notes[WORK] < limit:
        sweep, other = batch.sweeps[cursor[_SWEEP]], cursor[_OTHER]
        if other < 0 or batch.highest[sweep[_START] + other] <= log_alpha:
            given = batch.scratch[2, : 1 + (other >= 0)]
            given[0] = batch.variables[sweep[_START] + max(other, 0)]
            given[-1], count = sweep[_NEWEST], _gather(batch, sweep, other)
            space.notes[WORK] += 20 + count
            # The test is called from here alone, since each function that calls it takes a second to compile.
            for trial in range(0 if clear > -math.inf else 1, 2):
                cases = space if trial else observed
                step = _at_once(cases, sweep[_X], given, count)
                for i in range(0, count, step):
                    ys, log_ps = batch.scratch[0, i : i + step], batch.log_ps[i : i + step]
                    log_p_against(cases, sweep[_X], ys, given, np.float64(0), log_ps)
                count = count if trial else _set_aside(batch, count, clear)
            _record(batch, count, other < 0, log_alpha)
        cursor[_OTHER] += 1
        if cursor[_OTHER] == sweep[_POOL]:
            cursor[_SWEEP], cursor[_OTHER] = cursor[_SWEEP] + 1, -1


@inner
def _gather(batch: _Batch, sweep: Ints, other: int) -> int:
    """Put the variables to be tested, and their places, in the scratch space. Returns their number."""
    start, bit, count = sweep[_START], 1 << other if other >= 0 else 0, word(0)
    for place in range(start + sweep[_FIXED], batch.sweeps[batch.cursor[_SWEEP] + 1, _START]):
        if place != start + other and batch.barred[place] != _CLOSED and not batch.barred[place] & bit:
            batch.scratch[0, count], batch.scratch[1, count] = batch.variables[place], place
            count += 1
    return count


@inner
def _at_once(space: Workspace, x: int, given: Ints, count: int) -> int:
    """Sharing a split pays while its cells are bit sets. Past that, a table for each variable is quicker."""
    cells = space.data.sizes[x]
    for member in given:
        cells *= space.data.sizes[member]
    return 1 if cells > space.data.most_bit_cells else max(count, 1)


@inner
def _set_aside(batch: _Batch, count: int, clear: float) -> int:
    """Record the log p-values that are below `clear`, and gather the other variables. Returns their number."""
    left = word(0)
    for i in range(count):
        place = batch.scratch[1, i]
        if batch.log_ps[i] < clear:
            batch.highest[place] = max(batch.highest[place], batch.log_ps[i])
        else:
            batch.scratch[0, left], batch.scratch[1, left] = batch.variables[place], place
            left += 1
    return left


@inner
def _record(batch: _Batch, count: int, alone: bool, log_alpha: float) -> None:
    for i in range(count):
        place, log_p = batch.scratch[1, i], batch.log_ps[i]
        batch.untestable[place] |= math.isnan(log_p)
        if log_p > batch.highest[place]:
            batch.highest[place] = log_p
        if log_p > log_alpha or (math.isnan(log_p) and alone):
            batch.barred[place] = _CLOSED
