"""One variable's equation, fitted while the rest of the network is held as it is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cdmix.feedback.rows import Rows
from cdmix.runtime.arrays import Floats

_RIDGE = 1e-6  # Of a variable's sum of squares. It lets copies and constants be fitted.


class Fit(NamedTuple):
    weights: Floats  # Of the parents.
    gains: Floats  # For each variable, the log likelihood that its arc adds, or would add.


class Equation:
    """The sums of products in the rows that did not set the `child`, with an intercept for each batch.

    `means` are every variable's in those rows, and `cases` is their number, less the intercepts.
    """

    def __init__(self, rows: Rows, child: int) -> None:
        self.rows, self.child, self._removed = rows, child, rows.rows_setting(child)
        means = self._removed[rows.root[self._removed] > 0]
        batches, batch = np.unique(rows.batch[means], return_inverse=True)
        roots = (batch[:, None] == np.arange(len(batches))) * rows.root[means, None]
        left = rows.batch_cases[batches] - (roots**2).sum(axis=0)
        # Taking rows out moves their batches' means, which is the same as taking out one more row for each.
        self._recentring = rows.values[:, means] @ roots / np.sqrt(np.where(left > 0.5, left, np.inf))
        self.means = -rows.values[:, means] @ rows.root[means] / max(rows.batch_cases.sum() - (roots**2).sum(), 1)
        intercepts = np.count_nonzero(rows.batch_cases) - np.count_nonzero(left < 0.5)
        self.cases = max(round(rows.cases.sum() - rows.cases[self._removed].sum()) - int(intercepts), 0)
        self._ridge = _RIDGE * np.maximum(rows.gram.diagonal(), 1)
        self.squares = rows.gram.diagonal() - (self._taken_out() ** 2).sum(axis=1) + self._ridge
        self.varies = self.squares > 2 * self._ridge
        self._products: dict[int, Floats] = {}

    def products(self, members: Sequence[int]) -> Floats:
        """[member, variable]."""
        if new := [i for i in members if i not in self._products]:
            taken = self._taken_out()
            found = self.rows.gram[new] - taken[new] @ taken.T
            found[range(len(new)), new] += self._ridge[new]
            self._products.update(zip(new, found, strict=True))
        return np.array([self._products[i] for i in members])

    def noise(self, parents: Sequence[int], weights: Floats) -> float:
        """The variance of what these weights leave unexplained."""
        family, contrast = [self.child, *parents], np.append(1, -weights)
        return float(contrast @ self.products(family)[:, family] @ contrast / max(self.cases - len(parents), 1))

    def log_likelihood(self, parents: Sequence[int], weights: Floats) -> float:
        free = max(self.cases - len(parents), 1)
        return -self.cases / 2 * math.log(self.noise(parents, weights) * free)

    def fit(self, parents: Sequence[int], response: Floats) -> Fit:
        """The most likely weights, where `response` is how far each variable moves when the child is moved by 1.

        For a contrast a = (1, -weights) the likelihood rises with (a·response)² / a'Ga, so the best a is G⁻¹ response
        (Drton, Fox & Wang 2019). With no loop through the child, that is least squares.
        """
        family = [self.child, *parents]
        products = self.products(family)
        inverse = np.linalg.inv(products[:, family])
        contrast = inverse @ response[family]
        best, left = contrast @ response[family], self.squares - ((inverse @ products) * products).sum(axis=0)
        gains = np.log1p((response - contrast @ products) ** 2 / np.maximum(left, self._ridge) / best)
        gains[family] = -np.log(np.maximum(1 - contrast**2 / inverse.diagonal() / best, 1e-300))
        return Fit(-contrast[1:] / contrast[0], gains * max(self.cases - len(parents) - 1, 0) / 2)

    def _taken_out(self) -> Floats:
        return np.hstack([self.rows.values.take(self._removed, axis=1), self._recentring])
