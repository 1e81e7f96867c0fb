"""Read counts as they would be at the usual depth, for answers that are given in counts and not in their logs."""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.depth import FEWEST_COUNTS, MOST_GAUGES, Depth
from cdmix.counting.subsample import Subsample, unit_rows
from cdmix.data.dataset import Dataset
from cdmix.regression.fitting import LIGHT, POISSON, ridge_fit
from cdmix.regression.least_squares import least_squares
from cdmix.runtime.arrays import Floats

AT_EQUAL_DEPTH = "Read counts are scaled to the usual depth of a row."
_FEWEST_ROWS = 20  # For a regime's own medians.
_MOST_COMPARED, _CASES_CONSULTED = 40, 40_000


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
    scaled.memo["gauges"] = max(len(depth.names), FEWEST_COUNTS) if data.depths is None else np.inf
    return scaled


def is_read_count(scaled: Dataset, name: str) -> bool:
    """For data from `at_equal_depth`."""
    return name in scaled.memo.get("read_counts", ())


def size_factors(scaled: Dataset) -> Floats:
    """What each row's read counts were divided by."""
    return np.asarray(scaled.memo["size_factors"])


def depth_leverage(scaled: Dataset) -> float:
    """About the share of a chance link between two genes that goes into the depth, and so is not seen in residuals."""
    return float(2 / scaled.memo["gauges"])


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
    sizes **= _unlinking_power(data, counts[:_MOST_COMPARED], sizes, depth.shares[0])
    # The depth is measured from these genes, so a knockdown of one would seem to raise the rest. Medians ignore it.
    rows = np.bincount(data.regime)
    means = np.array([np.bincount(data.regime, own / sizes) / rows / (own / sizes).mean() for own in counts])
    medians = np.median(means, axis=0)
    return np.asarray(sizes * np.where((rows >= _FEWEST_ROWS) & (medians > 0), medians, 1)[data.regime])


def _unlinking_power(data: Dataset, counts: Sequence[NDArray[Any]], sizes: Floats, share: float) -> float:
    """The power of the sizes that leaves the median pair of genes with no direct link.

    The depth's `share` does that for logs. Counts are swayed more by the shallow rows, whose depth errs most.
    """
    if len(counts) < FEWEST_COUNTS or share <= 0:
        return 1
    sample, powers = Subsample.of(data, _CASES_CONSULTED), np.linspace(1, (1 + 1 / share) / 2, 4)
    reads, links = np.array([own[sample.rows] for own in counts]), []
    for power in powers:
        scaled = unit_rows(sample.centred(reads / sizes[sample.rows] ** power))
        precision = np.linalg.inv(scaled @ scaled.T + np.eye(len(reads)) * len(reads) / len(sample.rows))
        links.append(np.median(precision[np.triu_indices(len(reads), 1)]))
    return float(np.interp(0, links, powers))


def _log_linear_slopes(total: Floats, trend: Floats) -> Floats:
    """Poisson regression, which unlike a fit to logs takes counts of 0 as they are."""
    mass, root, total = np.ones(len(total)), len(total) ** 0.5, total / total.mean()
    design = np.vstack([mass, trend * root])
    start, _ = least_squares(design, np.log(total + 0.01), None, LIGHT)
    return np.asarray(ridge_fit(design, total, mass, LIGHT, POISSON, start).coefficients[1:] * root)
