"""The marginal likelihood of `confounded`, by the cheapest method that is accurate enough for the posterior."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, gammaln

from cdmix.posteriors.pair.confounded.exact import Convolution
from cdmix.posteriors.pair.confounded.saddle import Margins, approximate, fitted_joint, saddle_rates
from cdmix.posteriors.pair.confounded.sampler import sample
from cdmix.runtime.arrays import Floats, Ints

MOST_CELLS = 2_500
_MOST_EXACT = 20_000_000  # About half a second and 150 MB.
_CHUNK_VALUES = 500_000
_STANDARD_ERRORS = 3


class Confounded:
    """A batch of tables under `confounded`: X-by-Y counts of observed cases, and counts of X alone and of Y alone.

    `log_evidence` starts as an approximation, good to about `error`, and `refine` improves one table's.
    `joint` estimates P(X, Y).
    """

    def __init__(self, observed: Ints, x_alone: Ints, y_alone: Ints, ess: float) -> None:
        tables, rows, columns = observed.shape
        prior, cases = ess / (rows * columns), observed.sum(axis=(1, 2)) + x_alone.sum(axis=1) + y_alone.sum(axis=1)
        self._margins = Margins(observed + prior, x_alone.astype(float), y_alone.astype(float))
        self._constant = gammaln(ess) - gammaln(ess + cases) - rows * columns * gammaln(prior)
        self._rates = np.empty((tables, rows * columns + rows + columns))
        self.log_evidence, self.error, self.joint = np.empty(tables), np.zeros(tables), np.empty(observed.shape)

        closed = ~x_alone.any(axis=1) | ~y_alone.any(axis=1) | (min(rows, columns) == 1)
        self.log_evidence[closed], self.joint[closed] = _closed_form(self._part(closed))
        others, size = np.flatnonzero(~closed), max(1, _CHUNK_VALUES // self._rates.shape[1] ** 2)
        for start in range(0, len(others), size):
            chunk = others[start : start + size]
            margins = self._part(chunk)
            self._rates[chunk], self.joint[chunk] = saddle_rates(margins), fitted_joint(margins)
            self.log_evidence[chunk], self.error[chunk] = approximate(margins, self._rates[chunk])
        self.log_evidence += self._constant

    def refine(self, table: int, rivals: float, tolerance: float) -> None:
        """Work until the probability of `confounded`, against a log evidence of `rivals`, is within the tolerance."""
        constant = self._constant[table]
        log_integral, self.error[table] = _refined(
            self._part(table),
            self._rates[table],
            lambda estimate, error: bool(doubt(estimate + constant - rivals, _STANDARD_ERRORS * error) <= tolerance),
        )
        self.log_evidence[table] = log_integral + constant

    def _part(self, index: int | np.ndarray) -> Margins:
        return Margins(*(terms[index] for terms in self._margins))


def doubt(log_odds: Floats | float, error: Floats | float) -> Floats:
    """How far a probability could be from the one with these log odds, if they may be out by `error`."""
    against = -np.abs(log_odds)
    return np.asarray(expit(against + error) - expit(against))


def _closed_form(margins: Margins) -> tuple[Floats, Floats]:
    """log I and the mean table, where one margin has no cases or one state. The Dirichlet prior is then conjugate."""
    cells, log_integral = margins.cells, gammaln(margins.cells).sum(axis=(1, 2))
    for axis, cases in (2, margins.rows), (1, margins.columns):
        sums = cells.sum(axis=axis)
        log_integral += (gammaln(sums + cases) - gammaln(sums)).sum(axis=1)
        cells = cells * np.expand_dims(1 + cases / sums, axis)
    return log_integral, cells / cells.sum(axis=(1, 2), keepdims=True)


def _refined(margins: Margins, rates: Floats, enough: Callable[[float, float], bool]) -> tuple[float, float]:
    rows, columns = margins.cells.shape
    cells, row_rates, column_rates = np.split(rates, [rows * columns, rows * columns + rows])
    flipped_rates = Margins(cells.reshape(rows, columns), row_rates, column_rates).transposed().edges(0)
    # A table and its transpose are worked the same way up, so that swapping X and Y changes nothing.
    ways_up = [(margins, rates), (margins.transposed(), flipped_rates)]
    ways_up.sort(key=lambda way: (len(way[0].rows), way[0].edges(0).tolist()))
    convolution = min((Convolution(*way) for way in ways_up), key=lambda candidate: candidate.cost)
    if convolution.cost <= _MOST_EXACT:
        return convolution.log_integral(), 0
    estimate, error = sample(*ways_up[0], enough)
    return estimate, _STANDARD_ERRORS * error
