"""A pair's rows, sorted by how they were gathered, with each variable as columns of numbers."""

from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.features import features
from cdmix.counting.subsample import unit_rows
from cdmix.data.dataset import Dataset
from cdmix.data.regime import Regime
from cdmix.posteriors.pair.samples import MIRRORED, Gathering, gatherings, in_strata
from cdmix.regression.least_squares import centred, whitening
from cdmix.regression.terms import bends
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.errors import InputError

_BENDS = 3
_BETWEEN = 0.01  # Of the whole variance, added to that within samples, where a variable may be constant.
_MOST_CELLS = 10**8


class Columns(NamedTuple):
    """One variable in one sample, in units of its spread within the stratum's samples."""

    mean: Floats
    deviations: Floats  # By [column, row].
    curves: Floats  # The deviations of its spline, if it is a measurement.
    values: Floats  # As in the file, or codes.
    measured: bool

    @property
    def held(self) -> bool:
        return bool(self.values.min() == self.values.max())


class Sample(NamedTuple):
    """Cases from one population, gathered in one way."""

    kind: str
    regimes: tuple[Regime, ...]
    rows: Ints
    weights: Floats
    x: Columns
    y: Columns
    arms: Floats  # The deviations of the intent's indicators, in the assigned kinds.

    @property
    def cases(self) -> float:
        return float(self.weights.sum())

    def mirrored(self) -> Self:
        """With X and Y exchanged."""
        return self._replace(kind=MIRRORED[self.kind], x=self.y, y=self.x)


def measured_samples(data: Dataset, x: str, y: str) -> dict[tuple[str, ...], list[Sample]]:
    """As `pair_samples`."""
    for name in {x, y} & data.states.keys():
        if len(data.states[name]) * data.rows > _MOST_CELLS:
            raise InputError(f"'{name}' has too many states for so many rows. Merge some of them.")
    marked, ways = gatherings(data, x, y)
    weights = data.row_cases
    used = np.flatnonzero(weights)
    used = used[np.argsort(marked.regime[used], kind="stable")]
    rows = np.split(used, marked.regime[used].searchsorted(np.arange(1, len(marked.regimes))))

    def is_arm(way: Gathering) -> bool:
        name = {"x_manipulated": x, "y_manipulated": y}.get(way.kind, way.intent)
        return bool(name and np.ptp(data.column(name)[rows[way.place]]) == 0)

    numbers = {name: features(data, name) for name in {x, y, *(way.intent for way in ways if way.intent)}}
    strata = {}
    for others, joined in in_strata(ways, is_arm).items():
        members = [np.concatenate([rows[way.place] for way in group]) for group in joined]
        xs, ys = (_columns(data, name, numbers[name], members, weights) for name in (x, y))
        strata[others] = [
            Sample(
                group[0].kind,
                tuple(way.regime for way in group),
                own,
                weights[own],
                own_x,
                own_y,
                centred(numbers[group[0].intent][:, own], weights[own]) if group[0].intent else np.zeros((0, len(own))),
            )
            for group, own, own_x, own_y in zip(joined, members, xs, ys, strict=True)
        ]
    return strata


def _columns(data: Dataset, name: str, numbers: Floats, members: list[Ints], weights: Floats) -> list[Columns]:
    if not members:
        return []
    every, measured = np.concatenate(members), name in data.values
    ends, weights = np.cumsum([*map(len, members)])[:-1], weights[every]
    whole, own_weights = unit_rows(centred(numbers[:, every], weights)), np.split(weights, ends)

    def within(columns: Floats) -> list[Floats]:
        return list(map(centred, np.split(columns, ends, axis=1), own_weights, strict=True))

    inside = np.hstack(within(whole))
    whole = whitening(((inside * weights) @ inside.T + _BETWEEN * (whole * weights) @ whole.T) / weights.sum()) @ whole
    curved = np.vstack([whole, bends(whole[0], _BENDS)]) if measured and len(whole) else whole
    parts = zip(np.split(whole, ends, axis=1), own_weights, within(whole), within(curved), members, strict=True)
    return [
        Columns(own @ counts / counts.sum(), deviations, curves, data.column(name)[rows].astype(float), measured)
        for own, counts, deviations, curves, rows in parts
    ]
