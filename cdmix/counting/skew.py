"""Choosing which skewed measurements to put on a log scale.

Skew alone is no reason: where effects add up in the file's units and only the noise is skewed, a log would bend
straight relations. So a variable keeps its units if a straight line in them says more about its closest relative.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cdmix.counting.subsample import Subsample, unit_rows
from cdmix.data.dataset import Dataset
from cdmix.data.transforms import Transform
from cdmix.runtime.arrays import Floats, Mask

_SKEWED = 0.5
_CLEAR = 3  # Standard errors, roughly.
_LOPSIDED = 2


def chosen_transforms(data: Dataset, names: Sequence[str], sample: Subsample) -> dict[str, Transform]:
    transforms = {name: _symmetrising(data, name, sample) for name in names}
    candidates = {name: transform.side for name, transform in transforms.items() if transform.side}
    transforms |= dict.fromkeys(_merely_heavy(data, candidates, sample), Transform())
    if len(names) < 2 or not (skewed := [name for name in names if transforms[name].side]):
        return transforms
    logged = np.array([transforms[name].forward(data.values[name][sample.rows]) for name in names])
    logged = unit_rows(sample.centred(logged))
    jitter, for_units = np.random.default_rng(0).random((2, len(sample.rows))), {}
    for name in skewed:
        closeness = np.abs(logged @ logged[place := names.index(name)])
        closeness[place] = -1
        pair = name, names[int(closeness.round(9).argmax())]
        own, other = (_scales(data, one, transforms[one], sample, u) for one, u in zip(pair, jitter, strict=True))
        plain, bent = (max(_information(x, y) for y in other) for x in own)
        for_units[name] = (plain - bent) * math.sqrt(len(sample.rows))
    # Scales must match for a relation to be straight, so those in doubt go with the rest.
    usual = np.clip(list(for_units.values()), -2 * _CLEAR, 2 * _CLEAR).sum() > math.sqrt(len(skewed))
    kept = [name for name, evidence in for_units.items() if evidence > (-_CLEAR if usual else _CLEAR)]
    return transforms | dict.fromkeys(kept, Transform())


def _symmetrising(data: Dataset, name: str, sample: Subsample) -> Transform:
    """The log that takes away a clear skew within regimes. The plain log is preferred, as it needs nothing fitted."""
    every, cases = data.values[name], _usual_cases(data, name, sample)
    values = every[sample.rows].astype(float)

    def skew(transform: Transform) -> float:
        deviations = sample.centred(transform.forward(values))[cases]
        deviations /= max(np.abs(deviations).max(), 1e-300)
        squares = deviations * deviations
        return float(squares @ deviations * math.sqrt(len(squares)) / max(squares.sum(), 1e-100) ** 1.5)

    given, chance = skew(Transform()), math.sqrt(6 / cases.sum())
    if abs(given) < max(_SKEWED, _CLEAR * chance):
        return Transform()
    side = 1 if given > 0 else -1
    edge = float(every.min() if side > 0 else every.max())
    if side > 0 and edge > 0 and abs(skew(Transform(1))) < max(min(_SKEWED, given / 3), chance):
        return Transform(1)
    distances = side * (values - edge)
    if (nearest := distances[distances > 0].min()) == distances.max():  # Two values have no shape to change.
        return Transform()
    low, high = math.log(max(nearest / 2, abs(edge) * 1e-12)), math.log(10 * distances.max())
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (
            (low, middle) if side * skew(Transform(side, edge - side * math.exp(middle))) > 0 else (middle, high)
        )
    return Transform(side, edge - side * math.exp(high))


def _usual_cases(data: Dataset, name: str, sample: Subsample) -> Mask:
    """Among small regimes, which are centred together, a shift would look like skew."""
    natural = sample.natural(data, name)
    return next(cases for cases in (natural & sample.centred_alone(), natural, ~natural) if cases.any())


def _merely_heavy(data: Dataset, sides: Mapping[str, int], sample: Subsample) -> Iterator[str]:
    """Two heavy tails have a large skew by chance. Those in doubt are believed if the rest lean the same way."""
    leans = [
        _lean(sample.centred(data.values[name][sample.rows].astype(float))[_usual_cases(data, name, sample)])
        for name in sides
    ]
    votes = np.clip(leans, -_LOPSIDED, _LOPSIDED)
    rest = (votes.sum() - votes) / max(len(votes), 1)
    for (name, side), own, others in zip(sides.items(), leans, rest, strict=True):
        if side * own + max(side * others, 0) < _LOPSIDED:
            yield name


def _lean(values: Floats) -> float:
    """In standard errors, how much the values furthest from the median lie above it. Only their ranks count."""
    deviations = values - np.median(values)
    distances = np.abs(deviations)
    votes = np.sign(deviations) * (np.sort(distances).searchsorted(distances, "right") / len(values)) ** 4
    return float(votes.sum() / max(np.linalg.norm(votes), 1e-100))


def _scales(data: Dataset, name: str, transform: Transform, sample: Subsample, jitter: Floats) -> Floats:
    """The variable in its units and transformed. Ties are spread out, since they would have no entropy to compare."""
    values = data.values[name][sample.rows].astype(float)
    steps = np.diff(np.unique(values))
    values += (transform.side or 1) * jitter * (steps.min() if len(steps) else 0)
    return unit_rows(sample.centred(np.array([values, transform.forward(values)])))


def _information(x: Floats, y: Floats) -> float:
    """How far a line through one lowers the entropy of the other, in the better direction. Both have length 1."""
    slope = x @ y
    return max(_entropy(x) - _entropy(x - slope * y), _entropy(y) - _entropy(y - slope * x))


def _entropy(values: Floats) -> float:
    """Vasicek's estimate from spacings, but for a constant."""
    ordered, step = np.sort(values), max(1, round(len(values) ** (1 / 3)))
    return float(np.log(np.maximum(ordered[step:] - ordered[:-step], 1e-12)).mean())
