"""A test of whether a variable has the same conditional distribution in one regime as in all the others."""

import math
from collections.abc import Sequence

import numpy as np

from cdmix.counting.cells import MOST_STATES, Cells, Index, cross, split
from cdmix.data.dataset import Dataset
from cdmix.independence.chi_square import log_tail
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import compiled, inner

_PER_COLUMN = MOST_STATES - 1  # Regimes in one column of the index. The state after them is for all other regimes.
_MOST_INFLATION = 1.4  # Of G² over its degrees of freedom in a sparse table, once scaled by (n - 1) / n.
_TIE = 1 - 1e-9  # Two regimes differ from each other equally. The later is named, since observed cases come first.


class RegimeTest:
    """Compares each regime with the rest, among the cases that did not manipulate the variable."""

    def __init__(self, data: Dataset) -> None:
        starts = np.arange(0, len(data.regimes), _PER_COLUMN)[:, None]
        places = np.arange(len(data.regimes)) - starts
        columns = np.where((places >= 0) & (places < _PER_COLUMN), places, _PER_COLUMN).astype(np.uint8)
        self._index = Index.of(data, columns.take(data.regime, axis=1))
        self._cells = Cells.of(self._index)
        self._columns = len(data.variables) + np.arange(len(starts))
        self._sums = np.empty((2, len(data.regimes)))

    def worst(self, child: int, given: Sequence[int]) -> tuple[float, int]:
        """The least log p-value of any regime, and that regime."""
        return self._run(child, given, child, 0, self._sums.shape[1])

    def log_p(self, variable: int, given: Sequence[int], regime: int, child: int) -> float:
        """One regime's test of a variable, on the cases that did not manipulate `child`."""
        return self._run(variable, given, child, regime, regime + 1)[0]

    def _run(self, variable: int, given: Sequence[int], child: int, low: int, high: int) -> tuple[float, int]:
        family, mask = np.array([*given, variable]), self._index.mask_of[child]
        return _worst(self._index, self._cells, mask, family, self._columns, low, high, self._sums)


@compiled
def _worst(
    index: Index, cells: Cells, mask: int, family: Ints, columns: Ints, low: int, high: int, sums: Floats
) -> tuple[float, int]:
    count = split(index, cells, mask, family, len(family))
    for regime in range(low, high):
        sums[0, regime] = sums[1, regime] = 0
    for column in range(low // _PER_COLUMN, (high - 1) // _PER_COLUMN + 1):
        cross(index, cells, count, columns, column, column + 1)
        first, start = column * _PER_COLUMN, 0
        for stop in range(1, count + 1):
            if stop < count and cells.group[stop] == cells.group[start]:
                continue
            if stop - start > 1:
                for slot in range(max(0, low - first), min(_PER_COLUMN, high - first)):
                    statistic = _statistic(cells.size, cells.counts, slot * count, start, stop)
                    if statistic >= 0:
                        sums[0, first + slot] += statistic
                        sums[1, first + slot] += stop - start - 1
            start = stop
    least, worst = 0.0, 0
    for regime in range(low, high):
        log_p = log_tail(sums[0, regime], int(sums[1, regime])) if sums[1, regime] else 0.0
        if log_p < least * _TIE:
            least, worst = log_p, regime
    return least, worst


@inner
def _statistic(totals: Ints, counts: Ints, offset: int, start: int, stop: int) -> float:
    """G² for one state of the parents, with Williams's correction. It is -1 if there is nothing to compare."""
    cases = inside = reciprocals = 0.0
    for cell in range(start, stop):
        cases += totals[cell]
        inside += counts[offset + cell]
    if inside == 0 or inside == cases:
        return -1.0
    share, half = inside / cases, 0.0
    for cell in range(start, stop):
        here, total = counts[offset + cell], totals[cell]
        reciprocals += 1 / total
        if here:
            half += here * math.log(here / (total * share))
        if here < total:
            half += (total - here) * math.log((total - here) / (total * (1 - share)))
    williams = 1 + (1 / share + 1 / (1 - share) - 1) * (cases * reciprocals - 1) / (6 * cases * (stop - start - 1))
    # Uncapped, the correction would let one rare state hide a shift among the common ones.
    return max(0.0, 2 * half * (cases - 1) / cases / min(williams, _MOST_INFLATION))
