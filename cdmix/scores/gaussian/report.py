"""Reading off a fitted family the regimes in which its child works differently."""

from collections.abc import Iterator, Sequence

import numpy as np

from cdmix.scores.gaussian.families import GaussianFamilies, fit_column
from cdmix.scores.gaussian.shifts import COMMON, LEFT_OUT


def shifted_regimes(families: GaussianFamilies, child: int, parents: Sequence[int]) -> list[int]:
    """Numbered as in the moments. A batch that differs as a whole is stood for by its largest regime."""
    moments, parts, fit, start = families.moments, families.parts, families.fit, families.layout.start
    shifted = np.zeros(len(moments.cases), bool)
    for column in range(start[child + 1] - start[child]):
        size = fit_column(families, child, np.array(parents, np.int64), column)
        if size > len(fit.columns):
            continue
        shifted |= fit.own_mean
        for part in np.flatnonzero((fit.state > COMMON) & (fit.state < LEFT_OUT)):
            shifted[np.where(parts.part_of == part, moments.cases, 0).argmax()] |= part < parts.used[0]
        shifted[list(_odd_batches(families, size))] = True
    return list(np.flatnonzero(shifted & ~families.design.target[child]).tolist())


def _odd_batches(families: GaussianFamilies, size: int) -> Iterator[int]:
    """Every batch has its own intercept. These are the ones that clearly differ from the largest."""
    moments, fit, starts = families.moments, families.fit, families.moments.batch_start
    if len(starts) == 2 or not (mass := np.add.reduceat(fit.mass, starts[:-1])).any():
        return
    centres = np.add.reduceat(moments.means[fit.columns[:size]] * fit.mass, starts[:-1], axis=1) / (mass + 1e-300)
    usual, factor = mass.argmax(), np.tril(fit.factor[:size, :size])
    standardised = np.linalg.solve(factor, centres - centres[:, [usual]])
    variance = 1 / (mass + 1e-300) + 1 / mass[usual] + (standardised[:-1] ** 2).sum(axis=0) / mass.sum()
    price = np.log(len(families.design.target) * len(mass)) + np.log(mass + 1) / 2
    for batch in np.flatnonzero(standardised[-1] ** 2 / variance / 2 > price):
        yield int(starts[batch] + fit.mass[starts[batch] : starts[batch + 1]].argmax())
