"""I as a sum over the rows in which the cases of each column could lie.

The columns interact only through the rows' totals, so the sum is a convolution over those totals, done by FFT. It suits
a table with up to four rows and some hundreds of experimental cases, or with two rows and many more.
"""

import math
from functools import reduce

import numpy as np
from scipy.special import gammaln

from cdmix.posteriors.pair.confounded.saddle import Margins
from cdmix.runtime.arrays import Floats

_SMALL_GRID = 30_000  # Not worth trimming.
_MOST_TRIMMED_CASES = 3_000
_NEGLIGIBLE = 1e-8
# In natural logs. The margin is wide because one row alone understates what wraps. More damping magnifies rounding.
_WRAP_MARGIN, _MOST_DAMPING = 24, 16


class Convolution:
    """The sum for one table. `cost` is the number of values that `log_integral` would transform."""

    def __init__(self, margins: Margins, rates: Floats) -> None:
        self._margins, self._cases = margins, int(margins.columns.sum())
        rows, columns = margins.cells.shape
        # Tilting to the saddle point makes the terms that matter the largest, so that rounding does not swamp them.
        self._row_tilt = np.log(rates[: rows * columns : columns] + rates[-columns])[:, None]
        self._column_tilt = np.log(rates[-columns:])
        self._lengths = np.full(rows, self._cases + 1)
        if self._cases <= _MOST_TRIMMED_CASES and (self._cases + 1) ** (rows - 1) > _SMALL_GRID:
            self._trim()
        # The longest row needs no axis, because it takes what the others leave.
        self._order = np.argsort(self._lengths, kind="stable")
        self._grid = self._lengths[self._order[:-1]].tolist()
        self.cost: int = math.prod(self._grid) * (columns + 1)

    def log_integral(self) -> float:
        from scipy import fft

        columns, grid = self._margins.columns, [fft.next_fast_len(length, real=True) for length in self._grid]
        log_scale, spectrum = float(gammaln(columns + 1).sum() - columns @ self._column_tilt), np.ones(1)
        for column in range(len(columns)):
            terms, scale = self._shares(self._column_logs(column))
            # Axis by axis, so that the padding is not transformed.
            terms = fft.rfft(terms, grid[-1])
            for axis, length in enumerate(grid[:-1]):
                terms = fft.fft(terms, length, axis, overwrite_x=True)
            terms *= spectrum
            log_scale, spectrum = log_scale + scale, terms
        terms, scale = self._shares(self._row_logs())
        ways = fft.irfftn(spectrum, grid)[tuple(map(slice, terms.shape))]
        return log_scale + scale + math.log((ways * terms).sum())

    def _column_logs(self, column: int) -> Floats:
        """The log of each cell's factor when it holds n of the column's cases, shaped (rows, n)."""
        n, prior = np.arange(self._margins.columns[column] + 1), self._margins.cells[:, column, None]
        return np.asarray(gammaln(prior + n) - gammaln(n + 1) + (self._column_tilt[column] - self._row_tilt) * n)

    def _row_logs(self) -> Floats:
        """The log of each row's factor when it holds n of all the columns' cases."""
        n = np.arange(self._cases + 1)
        totals = self._margins.cells.sum(axis=1, keepdims=True) + n
        return np.asarray(gammaln(totals + self._margins.rows[:, None]) - gammaln(totals) + self._row_tilt * n)

    def _trim(self) -> None:
        """Stop each row's axis where its terms become negligible, and tilt further to damp what then wraps around."""
        # A row taken alone would leave cells with a small prior empty, but the columns' cases must lie somewhere.
        logs = map(self._column_logs, np.flatnonzero(self._margins.columns).tolist())
        columns = [_scaled(np.minimum(cells, cells[:, 1:].max(axis=1, keepdims=True))) for cells in logs]
        for row, factors in enumerate(_scaled(self._row_logs())):
            ways = reduce(np.convolve, [column[row] for column in columns])
            terms = ways * factors
            self._lengths[row] = length = 2 + np.flatnonzero(terms[:-1] >= _NEGLIGIBLE * terms[:-1].max())[-1]
            if wrapped := ways[length:] @ factors[: len(ways) - length] / terms.sum():
                self._row_tilt[row] += np.clip(math.log(wrapped) + _WRAP_MARGIN, 0, _MOST_DAMPING) / length

    def _shares(self, logs: Floats) -> tuple[Floats, float]:
        """The product of exp(logs[i, n_i]) for each way to share the largest n among the rows, and its log scale."""
        *others, last = _scaled(logs)[self._order]
        free = [factors[:length] for factors, length in zip(others, self._grid, strict=True)]
        shape = [len(factors) for factors in free]
        # Indexed by the sum of the other rows' shares, through a view that steps by one along every axis.
        rest = np.concatenate([last[::-1], np.zeros(sum(shape))])
        left = np.ndarray(shape, buffer=rest, strides=rest.strides * len(free))
        return reduce(np.multiply.outer, free) * left, float(logs.max(axis=1).sum())


def _scaled(logs: Floats) -> Floats:
    return np.asarray(np.exp(logs - logs.max(axis=1, keepdims=True)))
