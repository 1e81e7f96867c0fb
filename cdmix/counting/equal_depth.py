"""Read counts as they would be at the usual depth, for answers that are given in counts and not in their logs."""

from functools import partial
from typing import cast

import numpy as np

from cdmix.counting.depth import MOST_GAUGES, Depth
from cdmix.data.dataset import Dataset
from cdmix.regression.fitting import LIGHT, POISSON, ridge_fit
from cdmix.regression.least_squares import least_squares
from cdmix.runtime.arrays import Floats

AT_EQUAL_DEPTH = "Read counts are scaled to the usual depth of a row."
_FEWEST_ROWS = 20  # For a regime's own medians.


def at_equal_depth(data: Dataset, *about: str) -> Dataset:
    """Each count over its row's size factor. The same data if none of the variables asked `about` is a read count."""
    if not (depth := _depth(data)) or depth.names.isdisjoint(about):
        return data
    return data.remembered("at_equal_depth", partial(_scaled, depth))


def _scaled(depth: Depth, data: Dataset) -> Dataset:
    sizes = _size_factors(data, depth)
    codes = {name: (data.column(name) / sizes).astype(np.float32) for name in depth.names}
    scaled = data.changed(codes=codes, depths=None)
    scaled.memo["read_counts"], scaled.memo["size_factors"] = depth.names, sizes
    return scaled


def is_read_count(scaled: Dataset, name: str) -> bool:
    """For data from `at_equal_depth`."""
    return name in scaled.memo.get("read_counts", ())


def counting_variance(scaled: Dataset, name: str) -> Floats:
    """An unbiased estimate of the Poisson variance in each row of a scaled read count."""
    return np.asarray(scaled.column(name) / scaled.memo["size_factors"])


def _depth(data: Dataset) -> Depth | None:
    """The working scale's, without the cost of choosing its other transforms."""
    if scale := data.memo.get("working_scale"):
        return cast(Depth | None, scale.depth)
    return data.remembered("depth", Depth.of) if data.continuous else None


def _size_factors(data: Dataset, depth: Depth) -> Floats:
    largest = sorted(depth.names, key=lambda name: (-data.values[name].mean(), name))[:MOST_GAUGES]
    counts = [data.values[name] for name in largest]
    total = sum((own / own.mean() for own in counts), np.zeros(data.rows))
    sizes: Floats = np.exp((depth.shares * _log_linear_slopes(total, depth.trend)) @ depth.trend)
    if data.depths is not None:
        return sizes
    # The depth is measured from these genes, so a knockdown of one would seem to raise the rest. Medians ignore it.
    rows = np.bincount(data.regime)
    means = np.array([np.bincount(data.regime, own / sizes) / rows / (own / sizes).mean() for own in counts])
    medians = np.median(means, axis=0)
    return np.asarray(sizes * np.where((rows >= _FEWEST_ROWS) & (medians > 0), medians, 1)[data.regime])


def _log_linear_slopes(total: Floats, trend: Floats) -> Floats:
    """Poisson regression, which unlike a fit to logs takes counts of 0 as they are."""
    mass, root, total = np.ones(len(total)), len(total) ** 0.5, total / total.mean()
    design = np.vstack([mass, trend * root])
    start, _ = least_squares(design, np.log(total + 0.01), None, LIGHT)
    return np.asarray(ridge_fit(design, total, mass, LIGHT, POISSON, start).coefficients[1:] * root)
