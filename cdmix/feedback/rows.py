"""The cases as rows of numbers in which each variable's equation can be fitted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csc_array

from cdmix.counting.working_scale import WorkingScale
from cdmix.data.dataset import Dataset
from cdmix.data.regime import Regime
from cdmix.feedback.soundness import keep_sound
from cdmix.runtime.arrays import Floats, Ints, Mask, mean_and_sd
from cdmix.runtime.errors import InputError


@dataclass(frozen=True)
class Rows:
    """`values` [variable, row] has each case less its regime's mean, and then one row for each regime's mean.

    The two are kept apart since an experiment may be sound in one and not the other. A mean is taken from its batch's,
    and multiplied by its `root`, the root of its number of cases, so that it is as noisy as one case. Each row is worth
    `cases`, and belongs to a `regime`, whose targets are `held` [variable, regime]. A `root` is 0
    for the other rows. Each variable is measured from its `centre`, in units of its `spread`.
    """

    values: Floats
    root: Floats
    cases: Floats
    batch: Ints
    regime: Ints
    held: Mask
    centre: Floats
    spread: Floats
    soft: tuple[Regime, ...]  # Those whose targets still follow their causes.
    apart: tuple[Regime, ...]  # Those whose means differ in a way that their targets do not explain.

    @classmethod
    def of(cls, data: Dataset, scale: WorkingScale, drift: float = 0) -> Self:
        """`drift` is the variance by which each regime's intercepts stray, as a share of the noise's."""
        if not data.cases:
            raise InputError("there are no cases to fit weights to. Add some.")
        order, count = np.argsort(data.regime, kind="stable"), len(data.regimes)
        regime, weights = data.regime[order], data.row_cases[order]
        sizes, roots = np.bincount(regime, weights, count), np.sqrt(weights)
        values, spread = np.zeros((len(data.variables), data.rows + count)), np.ones(len(data.variables))
        centre = np.zeros(len(data.variables))
        within, means = values[:, : data.rows], values[:, data.rows :]
        for i, name in enumerate(data.variables):
            column = (scale.column(data, name) if name in data.values else numbers(data, name))[order]
            centre[i], sd = mean_and_sd(column, weights)
            if not data.varies[i]:
                continue
            column, spread[i] = column - centre[i], sd
            means[i] = np.bincount(regime, weights * column / spread[i], count) / np.maximum(sizes, 1)
            within[i] = roots * (column / spread[i] - means[i, regime])
        batch = data.regime_batches
        soft, apart = keep_sound(data, np.split(within, np.searchsorted(regime, np.arange(1, count)), axis=1), means)
        counted = np.where(apart, 0, sizes / (1 + drift * sizes))
        centre += spread * (means @ counted) / max(counted.sum(), 1)
        for mean in means:
            mean -= (np.bincount(batch, counted * mean) / np.maximum(np.bincount(batch, counted), 1))[batch]
            mean *= np.sqrt(counted)
        return cls(
            values,
            np.concatenate([np.zeros(data.rows), np.sqrt(counted)]),
            np.concatenate([weights * np.where(soft, 0, 1 - 1 / np.maximum(sizes, 1))[regime], counted > 0]),
            np.concatenate([batch[regime], batch]),
            np.concatenate([regime, np.arange(count)]),
            data.set_in,
            centre,
            spread,
            *(tuple(data.regimes[r] for r in np.flatnonzero(marked)) for marked in (soft, apart)),
        )

    @cached_property
    def gram(self) -> Floats:
        return self.values @ self.values.T

    @cached_property
    def setting(self) -> csc_array:
        """Whether each [row, variable] is set."""
        return csc_array(csc_array(self.held.T).tocsr()[self.regime])

    def rows_setting(self, variable: int) -> Ints:
        return np.asarray(self.setting.indices[self.setting.indptr[variable] : self.setting.indptr[variable + 1]])

    @cached_property
    def batch_cases(self) -> Floats:
        return np.asarray(np.bincount(self.batch, self.root**2), float)


def numbers(data: Dataset, name: str) -> Floats:
    """A discrete variable's states as numbers. Two that are not numbers are 0 and 1."""
    states = data.states[name]
    try:
        levels = np.array(states, dtype=float)
    except ValueError:
        levels = np.full(len(states), np.nan)
    if np.isfinite(levels).all() and len(set(levels)) == len(levels):
        return np.asarray(levels[data.column(name)])
    if len(states) > 2:
        raise InputError(
            f"a linear model needs numbers, and '{name}' has {len(states):,} states that are not. Leave it out with "
            "`columns=`, or use `method='ccd'`."
        )
    return data.column(name).astype(float)
