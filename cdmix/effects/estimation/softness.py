"""Whether a manipulation set X to the values that were recorded, or only disturbed it, as an inhibitor does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np
from scipy.special import logsumexp, ndtri

from cdmix.counting.arms import SETTLED, Arms, is_balanced
from cdmix.data.dataset import Dataset
from cdmix.data.regime import Regime
from cdmix.effects.estimation.sample import Sample
from cdmix.effects.estimation.witnesses import Whole, with_witnesses
from cdmix.runtime.arrays import Floats, Mask

_ALPHA = 1e-4  # To set a sound trial aside is the worse mistake.
_UNPLANNED = -6  # The log probability below which arms were not meant to be equal, or two to one.
_CHANCE = 3.0  # Standard errors.
_ODDS = 3  # For a soft manipulation, above which an interval allows for one.
_FEWEST_CASES = 20
_CASES_FOR_A_DOSE = 10
_FEW_DOSES = 4
_CASES_FOR_A_SHAPE = 100


def soft_rows(data: Dataset, target: str) -> Mask:
    """The rows that manipulated the variable, and may not have set it."""
    everyone = Sample.of(data)
    observed = everyone.within(np.array([regime.observed for regime in data.regimes]))
    soft, _ = soft_strata(everyone.within(data.set_in[data.index[target]]), observed, data.regimes, target)
    return np.asarray(soft[data.regime])


def soft_strata(
    manipulated: Sample,
    observed: Sample,
    regimes: Sequence[Regime],
    target: str,
    earlier: Sequence[str] = (),
    whole: Whole | None = None,
) -> tuple[Mask, Mask]:
    """The regimes whose manipulation looks soft, and those of them that could also be a trial on another population."""
    kinds = np.full(len(regimes), "set", dtype=object)
    witnessed = cache(lambda: with_witnesses(manipulated.data, whole) if whole else manipulated.data)
    for place in np.unique(manipulated.stratum) if observed.cases else ():
        controls = observed.within(np.array([regime.batch == regimes[place].batch for regime in regimes]))
        kinds[place] = _softness(manipulated.where(manipulated.stratum == place), controls, target, earlier, witnessed)
    return kinds != "set", kinds == "doubtful"


def _softness(
    regime: Sample, controls: Sample, target: str, earlier: Sequence[str], witnessed: Callable[[], Dataset]
) -> Literal["set", "soft", "doubtful"]:
    """A value that was set is unrelated to all that X does not cause. And it accounts for its effects: another
    variable's mean moves from the controls' by its slope on X, times the move in X, whatever hidden causes there are.

    Another population breaks the second rule too, so the design counts as well.
    """
    column = regime.column(target)
    if regime.cases < _FEWEST_CASES or column.min() == column.max() or _is_designed(regime, target):
        return "set"
    data = witnessed()
    regime, controls = replace(regime, data=data), replace(controls, data=data)
    is_measured = target in data.values or target in data.cuts
    x, x_controls = _most_moved(regime, controls, target)
    has_controls = controls.cases >= _FEWEST_CASES and np.ptp(x_controls) > 0
    others = [name for name in data.variables if name != target and name not in data.intents]
    clear, unexplained, was_cut = -ndtri(_ALPHA / 2 / len(others)), False, False
    unmoved = []  # For each linked variable, the log Bayes factor that it stayed where it was, as a cause would.
    for name in others:
        for own, theirs in _numbers(regime, controls, name):
            slope, link = _slope(regime, x, own)
            if link > clear and name in earlier and is_measured:
                return "soft"
            if not has_controls:
                continue
            miss = _miss(regime, controls, slope, x, x_controls, own, theirs)
            moved = _moved(regime, controls, own, theirs)
            if link < _CHANCE and name in earlier:
                # Randomising cuts X from a cause whose link among the controls would have shown in this many cases.
                usual = _slope(controls, x_controls, theirs)[1] * min(1, regime.cases / controls.cases) ** 0.5
                was_cut |= bool(usual - link > clear)
            is_no_effect = link > clear and moved < _CHANCE and miss > np.hypot(moved, _CHANCE)
            if is_no_effect and (is_measured or _escaped_alike(regime, controls, x, x_controls, own, theirs)):
                return "soft"
            # A trial may allot its arms by a known covariate, which is then adjusted for.
            unexplained |= bool(is_measured and miss > clear)
            if link > _CHANCE and name not in earlier:
                unmoved.append((miss**2 - moved**2) / 2)
    unexplained |= bool(unmoved) and logsumexp(unmoved) > np.log(_ODDS * len(unmoved))
    if was_cut or not unexplained or _moved(regime, controls, x, x_controls) <= clear:
        return "set"
    if is_measured:
        return "doubtful"
    arms = Arms.of(_arm_sizes(regime, target))
    return "set" if max(arms.equal, arms.doubled) > _UNPLANNED else "doubtful"


def could_be_a_cause(regime: Sample, controls: Sample, target: str, other: str) -> bool:
    """Whether the other's link with the target could be that of its cause, in a manipulation that only disturbed it."""
    if controls.cases < _FEWEST_CASES or _is_designed(regime, target):
        return False
    x, x_controls = _most_moved(regime, controls, target)
    if target in regime.data.values:
        if _moved(regime, controls, x, x_controls) < _CHANCE:  # Doses are often drawn to look as usual.
            return False
    elif (arms := Arms.of(_arm_sizes(regime, target))).doubled > arms.soft:
        return False
    own, theirs = max(_numbers(regime, controls, other), key=lambda both: _slope(regime, x, both[0])[1])
    slope, _ = _slope(regime, x, own)
    miss = _miss(regime, controls, slope, x, x_controls, own, theirs)
    return bool((_moved(regime, controls, own, theirs) ** 2 - miss**2) / 2 < SETTLED)


def _is_designed(regime: Sample, target: str) -> bool:
    """Whether the values are as only a protocol makes them: equal arms, a few doses, or doses spread evenly."""
    sizes = _arm_sizes(regime, target)
    if target not in regime.data.values:
        return is_balanced(sizes)
    if len(sizes) * _CASES_FOR_A_DOSE <= regime.cases and (len(sizes) <= _FEW_DOSES or is_balanced(sizes)):
        return True
    spread = np.histogram(regime.column(target), 5, weights=regime.count)[0]
    return regime.cases >= _CASES_FOR_A_SHAPE and bool(spread.all()) and is_balanced(spread)


def _arm_sizes(regime: Sample, target: str) -> Floats:
    return np.bincount(np.unique(regime.column(target), return_inverse=True)[1], regime.count).astype(float)


def _escaped_alike(
    regime: Sample, controls: Sample, x: Floats, x_controls: Floats, own: Floats, theirs: Floats
) -> bool:
    """A knockdown that fails in some cases leaves those as they were: like the controls that are in the same state."""
    escaped = float(regime.mean(x) < controls.mean(x_controls))
    here, there = x == escaped, x_controls == escaped
    return _moved(regime.where(here), controls.where(there), own[here], theirs[there]) < _CHANCE


def _numbers(regime: Sample, controls: Sample, name: str) -> Iterator[tuple[Floats, Floats]]:
    """A variable in both samples: its values, or an indicator of each of its commonest states."""
    own, theirs = regime.column(name), controls.column(name)
    if name in regime.data.values:
        yield own.astype(float), theirs.astype(float)
        return
    counts = np.bincount(own, regime.count)
    for state in np.argsort(-counts, kind="stable")[: min(3, max(np.count_nonzero(counts) - 1, 1))]:
        yield (own == state).astype(float), (theirs == state).astype(float)


def _most_moved(regime: Sample, controls: Sample, name: str) -> tuple[Floats, Floats]:
    return max(_numbers(regime, controls, name), key=lambda both: _moved(regime, controls, *both))


def _error(sample: Sample, influence: Floats) -> float:
    return float(np.sqrt(sample.covariance((influence - sample.mean(influence))[None])[0, 0]))


def _slope(sample: Sample, x: Floats, other: Floats) -> tuple[float, float]:
    """The other's slope on X, and its size in standard errors."""
    x, other = x - sample.mean(x), other - sample.mean(other)
    product, spread = float(sample.mean(x * other)), float(sample.mean(x**2))
    error = max(_error(sample, x * other), spread**0.5 * _error(sample, other))
    return product / spread, abs(product) / (error or np.inf)


def _moved(regime: Sample, controls: Sample, own: Floats, theirs: Floats) -> float:
    """How far a mean is from the controls', in standard errors."""
    if not controls.cases:
        return 0.0
    error = float(np.hypot(_error(regime, own), _error(controls, theirs)))
    return abs(float(regime.mean(own) - controls.mean(theirs))) / (error or np.inf)


def _miss(
    regime: Sample, controls: Sample, slope: float, x: Floats, x_controls: Floats, own: Floats, theirs: Floats
) -> float:
    """As `_moved`, for what a slope on X leaves. Carrying that slope to the controls' X adds to the error."""
    reach = (regime.mean(x) - controls.mean(x_controls)) / np.sqrt(regime.mean((x - regime.mean(x)) ** 2))
    return float(_moved(regime, controls, own - slope * x, theirs - slope * x_controls) / np.hypot(1, reach))
