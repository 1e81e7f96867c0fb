"""The saddle-point approximation to I, on a batch of tables.

Every factor of I is a gamma kernel: one for each cell, row sum and column sum, which are called edges here. So I is the
density with which independent gamma variables, one an edge, happen to add up as a table does. Adding to the margins'
rates what is taken from their cells' rates leaves I unchanged, and the saddle point is the choice at which the means
add up. That is why a margin that conflicts with the observed cases costs no accuracy.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from cdmix.runtime.arrays import Floats

_MOST_STEPS = 200


class Margins(NamedTuple):
    """The terms of I. There may be one leading axis, for separate tables."""

    cells: Floats  # w
    rows: Floats  # b
    columns: Floats  # a

    def transposed(self) -> Margins:
        return Margins(self.cells.mT, self.columns, self.rows)

    def edges(self, extra: float) -> Floats:
        """The cells, then the rows and the columns with `extra` added."""
        cells = self.cells.reshape(*self.cells.shape[:-2], -1)
        return np.concatenate([cells, self.rows + extra, self.columns + extra], axis=-1)


def incidence(rows: int, columns: int) -> Floats:
    """A matrix from the edges' values to the amounts by which each row and column fails to add up."""
    cells = np.hstack([np.repeat(np.eye(rows), columns, axis=0), np.tile(np.eye(columns), (rows, 1))])
    return np.vstack([cells, -np.eye(rows + columns)])


def saddle_rates(margins: Margins, extra: float = 1) -> Floats:
    """Each edge's rate at the saddle point, where its shape is `margins.edges(extra)`.

    Newton's method on means and rates together, as in interior-point methods, takes about ten steps even where an empty
    cell must come to hold a million cases.
    """
    tables, rows, columns = margins.cells.shape
    links, shapes = incidence(rows, columns), margins.edges(extra)
    rates = np.full(shapes.shape, 1 / 3)
    means = np.ones_like(shapes) * shapes.sum(axis=1, keepdims=True)
    active = np.arange(tables)
    for _ in range(_MOST_STEPS):
        mean, rate, shape = means[active], rates[active], shapes[active]
        # Aiming at a tenth of the present products at least keeps an edge from reaching zero too early.
        aim = np.maximum(shape, 0.1 * mean * rate)
        curvature = (links.T * (mean / rate)[:, None]) @ links
        rate_change = (links @ np.linalg.solve(curvature, links.T @ (aim / rate)[..., None]))[..., 0] / rate
        mean_change = aim / (mean * rate) - 1 - rate_change
        for values, old, change in (rates, rate, rate_change), (means, mean, mean_change):
            values[active] = old * (1 + change / np.maximum(1, -change.min(axis=1, keepdims=True) / 0.9))
        active = active[np.maximum(np.abs(rate_change), np.abs(mean_change)).max(axis=1) > 1e-4]
        if not active.size:
            break
    return rates


def fitted_joint(margins: Margins) -> Floats:
    """Equation 9 for the joint table, with each experimental case shared out among the cells that it could be in."""
    rates = saddle_rates(margins, extra=1e-6)[:, : margins.cells[0].size]
    means = margins.cells / rates.reshape(margins.cells.shape)
    joint: Floats = means / means.sum(axis=(1, 2), keepdims=True)
    return joint


def approximate(margins: Margins, rates: Floats) -> tuple[Floats, Floats]:
    """log I to second order, and a generous estimate of its error."""
    links, shapes = incidence(*margins.cells.shape[1:]), margins.edges(1)
    scaled = links * (np.sqrt(shapes) / rates)[..., None]
    basis, triangle = np.linalg.qr(scaled)
    spread = np.log(np.abs(np.diagonal(triangle, axis1=1, axis2=2)) * np.sqrt(2 * np.pi)).sum(axis=1)
    first_order = (gammaln(shapes) - shapes * np.log(rates)).sum(axis=1) - spread

    # An edge's leverage is how far the sums decide its value. A skewed edge matters only if it has some.
    projection, leverage, skew = basis @ basis.swapaxes(1, 2), (basis**2).sum(axis=2), shapes**-0.5
    kurtosis = (leverage * skew) ** 2
    correction = (
        0.75 * kurtosis.sum(axis=1)
        - 0.5 * (((leverage * skew)[:, None] @ basis) ** 2).sum(axis=(1, 2))
        - (skew[:, None] @ (projection * projection * projection) @ skew[..., None])[:, 0, 0] / 3
    )
    # The next order, with a factor measured against exact sums. Stirling's series is the case of full leverage.
    error = 1.5 * (kurtosis * leverage / shapes * (1.02 - leverage)).sum(axis=1)
    return first_order + correction, error
