"""A trial whose cases need not comply: the effect of assignment, the effect among compliers, and bounds for all."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from cdmix.effects.bounds import trial_bounds
from cdmix.effects.estimation.arms import DIFFERENCE, Arms, Estimate
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.estimators import doubly_robust
from cdmix.effects.estimation.sample import Sample
from cdmix.runtime.arrays import Floats, Mask


class Noncompliance(NamedTuple):
    """`bounds` hold for all cases, and `bounds_interval` adds their sampling error. They need Y to be discrete."""

    intent: str
    arms: tuple[str, str]
    cases: int
    assignment: Estimate
    uptake: Estimate  # The effect of assignment on X.
    compliers: Estimate
    bounds: tuple[float, float] | None
    bounds_interval: tuple[float, float] | None

    def to_json(self) -> dict[str, Any]:
        plain = {name: list(value) if type(value) is tuple else value for name, value in self._asdict().items()}
        return plain | {name: value.to_json() for name, value in plain.items() if isinstance(value, Estimate)}


def noncompliance(
    assigned: Sample, controls: Sample, intent: str, contrast: Contrast, covariates: Sequence[str]
) -> Noncompliance | None:
    """None if there are no two arms to compare. The observed `controls` are an arm if the trial has only one."""
    sample = assigned if np.ptp(assigned.column(intent)) else assigned.joined(controls)
    dose = sample.dose(contrast)
    codes = _arms(sample, intent, contrast, dose)
    arms = [sample.column(intent) == code for code in codes]
    kept = np.all([np.bincount(sample.stratum, arm) for arm in arms], axis=0)[sample.stratum] & (arms[0] | arms[1])
    if codes[0] == codes[1] or min(sample.count @ (arm & kept) for arm in arms) < 2:
        return None
    sample, dose, arms = sample.where(kept), dose[kept], [arm[kept] for arm in arms]
    y, level = sample.outcome(contrast), contrast.level

    def effect_on(values: Floats, covariates: Sequence[str] = (), binary: bool = False) -> Arms:
        return doubly_robust(sample, arms, values, covariates, randomised=True, binary=binary)

    assignment = effect_on(y, covariates, contrast.outcome is not None).estimate(DIFFERENCE, level)
    uptake = effect_on(dose, covariates).estimate(DIFFERENCE, level)
    rough = assignment.value / (uptake.value or math.inf)
    compliers = _fieller(assignment, uptake, effect_on(y - rough * dose, covariates), level)
    bounds = interval = None
    if contrast.outcome is not None:
        compliers = compliers.within(-1, 1)
    if contrast.outcome is not None and contrast.settings and contrast.x not in sample.data.values:
        took = [sample.column(contrast.x) == code for code in contrast.settings]
        # Cases that did not take their arm's treatment get the worst outcome for X, and then the best.
        complied = np.where(arms[1], took[1], took[0])
        worst, best = (effect_on(np.where(complied, y, arm), binary=True).estimate(DIFFERENCE, level) for arm in arms)
        interval = max(worst.interval[0], -1.0), min(best.interval[1], 1.0)
        bounds = (worst.value, best.value) if np.ptp(sample.stratum) else _sharp_bounds(sample, arms, took, y)
    first, second = (sample.data.states[intent][code] for code in codes)
    return Noncompliance(intent, (first, second), sample.cases, assignment, uptake, compliers, bounds, interval)


def _arms(sample: Sample, intent: str, contrast: Contrast, dose: Floats) -> list[int]:
    """The arms that are named for the two settings, or else those that took the least and the most."""
    states, z = sample.data.states[intent], sample.column(intent)
    seen = np.unique(z).tolist()
    named = [states.index(label) for label in contrast.labels(sample.data) if label in states]
    if len(named) == 2 and set(named) <= set(seen):
        return named
    seen.sort(key=lambda code: float(np.average(dose[z == code], weights=sample.mass[z == code])))
    return [seen[0], seen[-1]]


def _fieller(assignment: Estimate, uptake: Estimate, remainder: Arms, level: float) -> Estimate:
    """Wald's ratio, with Fieller's interval, which holds however weakly assignment moves X.

    `remainder` is the effect of assignment on Y less the ratio times X.
    """
    if not uptake.value:
        return Estimate(math.nan, (-math.inf, math.inf), math.inf)
    value, variance = assignment.value / uptake.value, remainder.moments(DIFFERENCE)[1]
    covariance = (assignment.variance - variance - value**2 * uptake.variance) / (2 * value) if value else 0.0
    limit = math.sqrt(variance * uptake.variance)
    covariance, t2 = min(max(covariance, -limit), limit), float(stdtrit(remainder.freedom, (1 + level) / 2)) ** 2
    strength, ends = uptake.value**2 - t2 * uptake.variance, (-math.inf, math.inf)
    if strength > 0:
        middle = value - t2 * covariance / strength
        reach = math.sqrt((t2 * covariance) ** 2 + strength * t2 * variance) / strength
        ends = middle - reach, middle + reach
    return Estimate(value, ends, variance / uptake.value**2)


def _sharp_bounds(sample: Sample, arms: Sequence[Mask], took: Sequence[Mask], y: Floats) -> tuple[float, float]:
    """Balke and Pearl's. Any other states of X count as one."""
    taken = np.where(took[0], 0, np.where(took[1], 1, 2))
    counts = np.zeros((2, max(taken.max(), 1) + 1, 2))
    np.add.at(counts, (arms[1].astype(int), taken, y.astype(int)), sample.mass)
    low, high = trial_bounds(counts).effect[1, 1].tolist()
    return low, high
