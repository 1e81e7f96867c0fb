"""Some of a data set's rows, with what each counts for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.data.dataset import Dataset
from cdmix.effects.estimation.contrast import Contrast
from cdmix.runtime.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Sample:
    """The `rows`, in order. Each stands for `count` cases with a sampling `weight`, gathered as its `stratum` was."""

    data: Dataset
    rows: Ints
    count: Floats
    weight: Floats
    stratum: Ints

    @classmethod
    def of(cls, data: Dataset, weights: Floats | None = None) -> Self:
        count = data.row_cases
        weight = np.ones(data.rows) if weights is None else np.asarray(weights, dtype=float)
        return cls(data, np.arange(data.rows), count, weight, data.regime.astype(np.int64)).where(count * weight > 0)

    @cached_property
    def cases(self) -> int:
        return round(float(self.count.sum()))

    @cached_property
    def mass(self) -> Floats:
        """Each row's weight in a fit. They add up to Kish's effective number of cases."""
        mass = self.count * self.weight
        return mass * (mass.sum() / (mass @ self.weight)) if len(mass) else mass

    def where(self, kept: Mask | Ints) -> Self:
        if kept.dtype == bool and kept.all():
            return self
        return type(self)(self.data, self.rows[kept], self.count[kept], self.weight[kept], self.stratum[kept])

    def within(self, strata: Mask) -> Self:
        return self.where(strata[self.stratum])

    def stratified(self, stratum: Ints) -> Self:
        return type(self)(self.data, self.rows, self.count, self.weight, stratum)

    def joined(self, other: Self) -> Self:
        """Both samples' rows, as one stratum."""
        rows, count, weight = (
            np.r_[self.rows, other.rows],
            np.r_[self.count, other.count],
            np.r_[self.weight, other.weight],
        )
        order = np.argsort(rows)
        return type(self)(self.data, rows[order], count[order], weight[order], np.zeros_like(rows))

    def own(self, every_row: NDArray[Any]) -> NDArray[Any]:
        """This sample's part of an array that has an entry for each row of the data."""
        return every_row if len(self.rows) == len(every_row) else every_row[self.rows]

    def column(self, name: str) -> NDArray[Any]:
        return self.own(self.data.column(name))

    def outcome(self, contrast: Contrast) -> Floats:
        y = self.column(contrast.y)
        return np.asarray(y if contrast.outcome is None else y == contrast.outcome, dtype=float)

    def dose(self, contrast: Contrast) -> Floats:
        """X on a scale on which the contrast is a step from 0 to 1."""
        x: Floats = self.column(contrast.x).astype(float)
        if contrast.settings is None:
            return x
        a, b = contrast.settings
        return (x - a) / (b - a) if contrast.x in self.data.values else (x == b).astype(float)

    def mean(self, values: NDArray[Any]) -> Floats:
        """Along the last axis."""
        return np.asarray(values @ self.mass / self.mass.sum())

    def covariance(self, influence: Floats) -> Floats:
        """The sandwich covariance of some estimates, from each row's influence on each of them."""
        return np.asarray((influence * (self.mass**2 / self.count)) @ influence.T / self.mass.sum() ** 2)
