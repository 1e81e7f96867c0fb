"""Whether a manipulation set X to the values that were recorded, or only disturbed it, as an inhibitor does."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from scipy.special import chdtrc, ndtri

from cdmix.effects.estimation.sample import Sample
from cdmix.runtime.arrays import Floats

_ALPHA = 1e-4  # To set a sound trial aside is the worse mistake.
_CHANCE = 3.0  # Standard errors.
_FEWEST_CASES = 20
_CASES_FOR_A_DOSE = 10


def softness(
    regime: Sample, controls: Sample, target: str, earlier: Sequence[str] = ()
) -> Literal["set", "soft", "doubtful"]:
    """`controls` are the observed cases of the regime's batch.

    A value that was set is unrelated to all that X does not cause. And it accounts for its effects: another variable's
    mean moves from the controls' by its slope on X, times the move in X, whatever hidden causes there are.
    """
    data, column = regime.data, regime.column(target)
    if regime.cases < _FEWEST_CASES or column.min() == column.max():
        return "set"
    is_measured = target in data.values and len(np.unique(column)) * _CASES_FOR_A_DOSE > len(column)
    is_designed = not is_measured and (target in data.values or _equally_allotted(regime, target))
    x, x_controls = max(_numbers(regime, controls, target), key=lambda both: _moved(regime, controls, *both))
    others = [name for name in data.variables if name != target and name not in data.intents]
    clear, unexplained = -ndtri(_ALPHA / 2 / len(others)), False
    for name in others:
        for own, theirs in _numbers(regime, controls, name):
            slope, link = _slope(regime, x, own)
            if link > clear and name in earlier:
                return "soft"
            if is_designed or controls.cases < _FEWEST_CASES:
                continue
            miss = _moved(regime, controls, own - slope * x, theirs - slope * x_controls)
            miss /= np.hypot(1, _slope_error(regime, controls, x, x_controls))
            moved = _moved(regime, controls, own, theirs)
            if link > clear and moved < _CHANCE and miss > np.hypot(moved, _CHANCE):
                return "soft"  # It is linked to X and did not follow X, so it is no effect of X.
            unexplained |= bool(miss > clear)
    is_doubtful = (
        is_measured and unexplained and np.ptp(x_controls) > 0 and _moved(regime, controls, x, x_controls) > clear
    )
    return "doubtful" if is_doubtful else "set"


def _equally_allotted(regime: Sample, name: str) -> bool:
    counts = np.bincount(regime.column(name), regime.count)
    counts = counts[counts > 0]
    return bool(chdtrc(len(counts) - 1, ((counts - counts.mean()) ** 2).sum() / counts.mean()) > _ALPHA)


def _numbers(regime: Sample, controls: Sample, name: str) -> Iterator[tuple[Floats, Floats]]:
    """A variable in both samples: its values, or an indicator of each of its commonest states."""
    own, theirs = regime.column(name), controls.column(name)
    if name in regime.data.values:
        yield own.astype(float), theirs.astype(float)
        return
    counts = np.bincount(own, regime.count)
    for state in np.argsort(-counts, kind="stable")[: min(3, max(np.count_nonzero(counts) - 1, 1))]:
        yield (own == state).astype(float), (theirs == state).astype(float)


def _error(sample: Sample, influence: Floats) -> float:
    return float(np.sqrt(sample.covariance((influence - sample.mean(influence))[None])[0, 0]))


def _slope(regime: Sample, x: Floats, other: Floats) -> tuple[float, float]:
    """The other's slope on X, and its size in standard errors."""
    x, other = x - regime.mean(x), other - regime.mean(other)
    product, spread = float(regime.mean(x * other)), float(regime.mean(x**2))
    error = max(_error(regime, x * other), spread**0.5 * _error(regime, other))
    return product / spread, abs(product) / (error or np.inf)


def _moved(regime: Sample, controls: Sample, own: Floats, theirs: Floats) -> float:
    """How far a mean is from the controls', in standard errors."""
    if not controls.cases:
        return 0.0
    error = float(np.hypot(_error(regime, own), _error(controls, theirs)))
    return abs(float(regime.mean(own) - controls.mean(theirs))) / (error or np.inf)


def _slope_error(regime: Sample, controls: Sample, x: Floats, x_controls: Floats) -> float:
    """The error that a slope adds when it is carried to the controls' X, as a multiple of the mean's own."""
    return float((regime.mean(x) - controls.mean(x_controls)) / np.sqrt(regime.mean((x - regime.mean(x)) ** 2)))
