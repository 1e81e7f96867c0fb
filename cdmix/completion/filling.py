"""The cases with their gaps filled, in the form in which the filling is changed."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.data.selection import ArcCosts, Selection
from cdmix.runtime.arrays import Floats, mean_and_sd
from cdmix.runtime.errors import InputError

_MOST_CELLS = 2 * 10**8
_MOST_VARIABLES = 5000
_FURTHEST = 10  # Standard deviations past the measured values. It stops a runaway, and no plausible draw.


class Filling:
    """`columns[i]` holds a variable's codes, or its working values, standardised. It starts with random donors' values.

    Each case with a gap has a row of its own in `data`, since each is filled in its own way.
    """

    def __init__(self, data: Dataset, rng: Generator) -> None:
        self.data = data = _with_a_row_for_each_gap(data)
        self.weights: Floats = data.row_cases
        self.sizes = [len(data.states.get(name, ())) for name in data.variables]
        self.gaps = {data.index[name]: rows for name, rows in data.gaps.items()}
        cells = {name: data.recorded(name).copy() for name in data.variables}
        for name, rows in data.gaps.items():
            if not (donors := self.weights * ~rows).any():
                raise InputError(f"'{name}' has no values. Leave it out with `ignore='{name}'`.")
            cells[name][rows] = rng.choice(cells[name], rows.sum(), p=donors / donors.sum())
        first = data.changed(codes=cells, gaps=None, selection=Selection())
        self._scale = working_scale(first)
        self.columns: list[NDArray[Any]] = []
        self._units: dict[int, tuple[Any, float, float, float]] = {}
        for i, name in enumerate(data.variables):
            self.columns.append(cells[name] if self.sizes[i] else self._standardised(first, name))

    def completed(self, arc_costs: ArcCosts | None = None) -> Dataset:
        """The cases as they are now filled, taken for a random sample."""
        cells = {name: self.data.recorded(name) for name in self.data.gaps}
        for i, rows in self.gaps.items():
            name = self.data.variables[i]
            cells[name] = self.columns[i] if self.sizes[i] else np.where(rows, self._in_file_units(i), cells[name])
        costs = arc_costs or self.data.arc_costs
        completed = self.data.changed(codes=cells, gaps=None, selection=Selection(), arc_costs=costs)
        completed.memo["working_scale"] = self._scale  # So that every completion is modelled on one scale.
        return completed

    def _standardised(self, first: Dataset, name: str) -> Floats:
        working = self._scale.column(first, name)
        centre, spread = mean_and_sd(working)
        unit = spread or 1.0
        depth = self._scale.transforms[name].forward(first.column(name)) - working if self._scale.depth else 0
        values = (working - centre) / unit
        self._units[first.index[name]] = centre + depth, unit, values.min() - _FURTHEST, values.max() + _FURTHEST
        return np.asarray(values)

    def _in_file_units(self, variable: int) -> Floats:
        centre, unit, low, high = self._units[variable]
        transform = self._scale.transforms[self.data.variables[variable]]
        values = transform.back(centre + unit * self.columns[variable].clip(low, high))
        # Rounding must not carry a value onto the origin, where it has no logarithm.
        inside = np.nextafter(transform.origin, transform.side * np.inf) if transform.side else np.nan
        return np.where((values == transform.origin) & bool(transform.side), inside, values)


def _with_a_row_for_each_gap(data: Dataset) -> Dataset:
    if len(data.variables) > _MOST_VARIABLES:
        raise InputError(
            f"gaps are filled among at most {_MOST_VARIABLES:,} variables. Choose `columns=`, or give `gaps='drop'`."
        )
    if len(data.gaps) == len(data.variables) and not (is_blank := np.all(list(data.gaps.values()), axis=0)).all():
        data = data.take(~is_blank)  # To fill those would add nothing but noise.
    if data.weights is None or not data.gaps:
        return data
    has_gap = data.rows_with_gaps
    copies = np.where(has_gap, data.weights, data.weights > 0)
    if copies.sum(dtype=float) * len(data.variables) > _MOST_CELLS:
        raise InputError(f"{data.weights[has_gap].sum():,} cases with gaps are too many to fill. Give `gaps='drop'`.")
    weights = np.where(has_gap, 1, data.weights)
    return data.changed(weights=weights).take(np.repeat(np.arange(data.rows), copies))
