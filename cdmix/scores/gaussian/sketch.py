"""A quick likeness of the Gaussian score, from which a search can start."""

import numpy as np

from cdmix.counting.moments import Moments
from cdmix.runtime.arrays import Ints, Mask
from cdmix.scores.gaussian.algebra import RIDGE
from cdmix.scores.gaussian.fraction import Fraction
from cdmix.scores.gaussian.plain import Plain
from cdmix.scores.local_score import Likelihood, LocalScore
from cdmix.scores.structure_prior import StructurePrior

_MOST_COVARIANCES = 3 * 10**7


class Sketch(LocalScore):
    """Each variable is one column, and is taken within regimes, so that no shift can pass for an arc.

    A child's own experiments are left out, where there is room for the matrices that this needs. For single columns in
    one population, this is the score itself.
    """

    def __init__(self, moments: Moments, columns: Ints, target: Mask, prior: StructurePrior) -> None:
        super().__init__(prior, int(moments.cases.sum()), 10)
        left_out, matrix_of = np.unique(np.packbits(target, axis=1), axis=0, return_inverse=True)
        if len(left_out) * len(columns) ** 2 > _MOST_COVARIANCES:
            left_out, matrix_of = np.zeros_like(left_out[:1]), np.zeros_like(matrix_of)
        left_out = np.unpackbits(left_out, axis=1, count=target.shape[1])
        self.pooled = moments.products.sum(axis=0)[np.ix_(columns, columns)]
        covariances = np.repeat(self.pooled[None], len(left_out), axis=0)
        cases = np.maximum((1 - left_out) @ (moments.cases - 1) + 1, 1)
        for covariance, regimes, count in zip(covariances, left_out, cases, strict=True):
            for regime in np.flatnonzero(regimes).tolist():
                rows = moments.rows_of(regime)[columns]
                covariance -= rows @ rows.T
            covariance /= count
            covariance.flat[:: len(columns) + 1] += RIDGE
        self._parts = covariances, matrix_of.ravel().astype(np.int64), cases, Fraction.of(self.cases)

    @property
    def toggle_work(self) -> float:
        return 20 + 1000 / self.variables

    def likelihood(self) -> Likelihood:
        return Plain.of(*self._parts)

    def likely_order(self) -> Ints:
        """From the closest pair, each next variable is the one that those before it explain best, as in FLOP.

        Neighbours then stand near each other, and a search has less to undo (Wienöbst, Henckel and Weichwald 2025).
        """
        spread = np.sqrt(self.pooled.diagonal()) + 1e-100
        correlation, size = self.pooled / spread / spread[:, None], self.variables
        factor, left, order = np.zeros((size, size)), np.ones(size), np.zeros(size, np.int64)
        variable = np.abs(correlation - np.eye(size)).max(axis=1).round(9).argmax()
        for place in range(size):
            order[place] = variable
            if left[variable] > 1e-6:
                factor[place] = (correlation[variable] - factor[:place, variable] @ factor[:place]) / left[
                    variable
                ] ** 0.5
            left -= factor[place] ** 2
            left[variable] = np.inf
            variable = left.round(9).argmin()
        return order
