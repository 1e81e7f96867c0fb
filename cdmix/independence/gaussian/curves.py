"""Which measurements act through curves, judged from each pair of variables on a subsample."""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.subsample import Subsample, unit_rows
from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Mask

_FEWEST_CASES = 40
_FEW_VARIABLES = 20  # Among so few, a spline for every measurement costs little.
_MOST_CURVED = 400
_CELLS_CONSULTED, _CASES_CONSULTED = 3 * 10**6, 2000
_BLOCK = 256
_CLIPPED = 2.5  # Standard deviations, beyond which the powers of a value would be all outliers.


class Curves(NamedTuple):
    curved: Mask  # By variable: whether to condition on its spline.
    bent: Mask  # By [x, y]: whether a line in x would miss most of what x says about y.

    @classmethod
    def of(cls, data: Dataset, features: list[Floats]) -> Self:
        size, counts = len(features), working_scale(data).counts  # A curve in a count would bring back its noise.
        measured = np.array([name in data.values and name not in counts for name in data.variables]) & data.varies
        evidence, bent = np.zeros(size), np.zeros((size, size), bool)
        if data.cases < _FEWEST_CASES or not measured.any():
            return cls(evidence > 0, bent)
        sample = Subsample.of(data, max(_CASES_CONSULTED, _CELLS_CONSULTED // size))
        starts = np.cumsum([0, *map(len, features[:-1])])
        values = np.vstack([own[:, sample.rows] for own in features])
        lines = unit_rows(sample.centred(values)).astype(np.float32)
        squares = lines * lines
        for block in np.array_split(np.flatnonzero(measured), size // _BLOCK + 1):
            basis = _bends(values[starts[block]], lines[starts[block]], sample)
            explained = sum((one @ lines.T) ** 2 for one in basis)
            # A chi-square that allows for uneven variance.
            chance = np.maximum(sum(one * one for one in basis) @ squares.T / len(basis), 1 / len(sample.rows))
            statistic = explained / chance
            plain = (statistic > _critical(size**2 * 100)) & (explained > (lines[starts[block]] @ lines.T) ** 2)
            evidence[block], bent[block] = statistic.max(axis=1), np.logical_or.reduceat(plain, starts, axis=1)
        curved = measured & ((evidence > _critical(size * 20)) | (size <= _FEW_VARIABLES))
        curved[np.argsort(-evidence, kind="stable")[_MOST_CURVED:]] = False
        return cls(curved, bent & curved[:, None])


def _bends(values: Floats, lines: Floats, sample: Subsample) -> list[Floats]:
    """For each variable, an orthonormal basis of what its second to fourth powers add to a line."""
    scaled = unit_rows(values - values.mean(axis=1, keepdims=True)) * math.sqrt(values.shape[1])
    power = clipped = np.clip(scaled, -_CLIPPED, _CLIPPED)
    basis = [lines]
    for _ in range(3):
        power = power * clipped
        rest = sample.centred(power).astype(np.float32)
        for earlier in basis:
            rest -= earlier * np.einsum("ij,ij->i", earlier, rest)[:, None]
        length = np.sqrt(np.einsum("ij,ij->i", rest, rest))
        basis.append(rest / np.where(length > 1e-3 * math.sqrt(rest.shape[1]), length, np.inf)[:, None])
    return basis[1:]


def _critical(odds: float) -> float:
    """About the value that a chi-square with three degrees of freedom passes once in so many times."""
    return 2 * math.log(odds) + math.log(2 * math.log(odds))
