"""The compiled form of `IndependenceTest.sweep`.

Most of a test's work is splitting the rows by the conditioning set, and a sweep does that once for all its variables.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.independence.compiled.kernel import WORK, AnyWorkspace, better_together, log_p_against
from cdmix.independence.protocol import Sweep, Swept
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import WORK_IN_A_CALL, compiled, inner, word

_X, _NEWEST, _POOL, _FIXED, _START = range(5)  # The columns of `SweepBatch.sweeps`.
_SWEEP, _OTHER = range(2)  # Places in `SweepBatch.cursor`. The other member of the set is at -1 while there is none.
_CLOSED = -1  # In `SweepBatch.barred`: the variable takes no more tests.


class SweepBatch(NamedTuple):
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

    @property
    def finished(self) -> bool:
        return bool(self.cursor[_SWEEP] == len(self.sweeps) - 1)

    def answers(self) -> list[Swept]:
        highest, untestable = self.highest.tolist(), self.untestable.tolist()
        return [Swept(highest[a:b], untestable[a:b]) for a, b in pairwise(self.sweeps[:, _START].tolist())]


@compiled
def advance_sweeps(
    space: AnyWorkspace, observed: AnyWorkspace, batch: SweepBatch, log_alpha: float, clear: float
) -> None:
    """Carry the sweeps on for a fraction of a second."""
    cursor, limit = batch.cursor, space.notes[WORK] + observed.notes[WORK] + WORK_IN_A_CALL
    while cursor[_SWEEP] < len(batch.sweeps) - 1 and space.notes[WORK] + observed.notes[WORK] < limit:
        sweep, other = batch.sweeps[cursor[_SWEEP]], cursor[_OTHER]
        if other < 0 or batch.highest[sweep[_START] + other] <= log_alpha:
            given = batch.scratch[2, : 1 + (other >= 0)]
            given[0] = batch.variables[sweep[_START] + max(other, 0)]
            given[-1], count = sweep[_NEWEST], _gather(batch, sweep, other)
            space.notes[WORK] += 20 + count
            for trial in range(0 if clear > -math.inf else 1, 2):
                cases = space if trial else observed
                step = max(count, 1) if better_together(cases, sweep[_X], given) else 1
                for i in range(0, count, step):
                    ys, log_ps = batch.scratch[0, i : i + step], batch.log_ps[i : i + step]
                    log_p_against(cases, sweep[_X], ys, given, np.float64(0), log_ps)
                count = count if trial else _set_aside(batch, count, clear)
            _record(batch, count, other < 0, log_alpha)
        cursor[_OTHER] += 1
        if cursor[_OTHER] == sweep[_POOL]:
            cursor[_SWEEP], cursor[_OTHER] = cursor[_SWEEP] + 1, -1


@inner
def _gather(batch: SweepBatch, sweep: Ints, other: int) -> int:
    """Put the variables to be tested, and their places, in the scratch space. Returns their number."""
    start, bit, count = sweep[_START], 1 << other if other >= 0 else 0, word(0)
    for place in range(start + sweep[_FIXED], batch.sweeps[batch.cursor[_SWEEP] + 1, _START]):
        if place != start + other and batch.barred[place] != _CLOSED and not batch.barred[place] & bit:
            batch.scratch[0, count], batch.scratch[1, count] = batch.variables[place], place
            count += 1
    return count


@inner
def _set_aside(batch: SweepBatch, count: int, clear: float) -> int:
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
def _record(batch: SweepBatch, count: int, alone: bool, log_alpha: float) -> None:
    for i in range(count):
        place, log_p = batch.scratch[1, i], batch.log_ps[i]
        batch.untestable[place] |= math.isnan(log_p)
        if log_p > batch.highest[place]:
            batch.highest[place] = log_p
        if log_p > log_alpha or (math.isnan(log_p) and alone):
            batch.barred[place] = _CLOSED
