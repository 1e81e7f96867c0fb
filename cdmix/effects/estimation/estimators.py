"""From one sample to Y's mean under two settings of X, with a sandwich covariance."""

from collections.abc import Sequence

import numpy as np

from cdmix.counting.equal_depth import is_read_count
from cdmix.effects.estimation.arms import NO_ARMS, Arms
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.read_counts import level_arms
from cdmix.effects.estimation.sample import Sample
from cdmix.effects.estimation.terms import consulted, covariate_terms, curves, selected
from cdmix.regression.fitting import LIGHT, fit, shrunk_fit
from cdmix.runtime.arrays import Floats, Mask

_LEAST_FREE = 1e-3  # The share of a continuous X's variance that the covariates must leave.
_MOST_UNSUPPORTED = 0.5
_MOST_FITTED_STRATA = 50
_CASES_FOR_A_CURVE = 20
_RULE_OF_THREE = (3 / 1.96) ** 2  # No event in n cases leaves a risk of up to 3 / n.


def estimated_arms(sample: Sample, contrast: Contrast, covariates: Sequence[str], randomised: bool) -> Arms:
    """X must be as good as randomised within each stratum, given the covariates or, if `randomised`, without them."""
    if not sample.cases:
        return NO_ARMS
    if is_read_count(sample.data, contrast.x):
        return level_arms(sample, contrast, covariates)
    x, y, binary = sample.column(contrast.x), sample.outcome(contrast), contrast.outcome is not None
    if contrast.x in sample.data.values or contrast.settings is None:
        return _dose_response(sample, x.astype(float), y, covariates, contrast.settings, randomised, binary)
    return doubly_robust(sample, [x == code for code in contrast.settings], y, covariates, randomised, binary)


def unaffected_arms(sample: Sample, contrast: Contrast) -> Arms:
    """If X does not cause Y, both are Y's mean."""
    y = sample.outcome(contrast)
    mean = sample.mean(y)
    return Arms(np.full(2, mean), sample.covariance(np.tile(y - mean, (2, 1))), max(sample.cases - 1, 1))


def doubly_robust(
    sample: Sample, arms: Sequence[Mask], y: Floats, covariates: Sequence[str], randomised: bool, binary: bool
) -> Arms:
    """Augmented inverse probability weighting. It is right if either the model of Y or that of the arm is."""
    # A trial's chances allow for its strata exactly, so that terms for them would only add precision.
    strata = not randomised or int(np.count_nonzero(np.bincount(sample.stratum))) <= _MOST_FITTED_STRATA
    design = covariate_terms(sample, covariates, arms[1].astype(float), y, strata)
    means, influence = np.full(2, np.nan), np.zeros((2, len(y)))
    effective, unsupported, chance = np.ones(2), np.zeros(2), None
    for i, arm in enumerate(arms):
        if sample.count @ arm < 2:
            continue
        is_rest = chance is not None and (arms[0] | arm).all()
        chance = 1 - chance if chance is not None and is_rest else _chance(sample, arm, design, randomised)
        least = 0.0 if randomised else _least_chance(sample, arm)
        unsupported[i] = sample.mean(chance < least)
        if unsupported[i] <= _MOST_UNSUPPORTED:
            inverse = 1 / chance[arm].clip(least)
            means[i], influence[i] = _augmented_mean(sample, arm, inverse, design, y, binary)
            effective[i] = (sample.mass[arm] @ inverse) ** 2 / (
                (sample.mass[arm] * inverse) ** 2 / sample.count[arm]
            ).sum()
    # Where cases have no like in an arm, the model of Y could be out by as much as Y varies.
    covariance = sample.covariance(influence) + np.diag(unsupported**2) * sample.mean((y - sample.mean(y)) ** 2)
    if binary:
        covariance += np.diag((_RULE_OF_THREE / effective**2 - covariance.diagonal()).clip(0) * np.isfinite(means))
    shares = covariance.diagonal() / (covariance.trace() or 1)
    freedom = 1 / max((shares**2 / (effective - 1).clip(1)).sum(), 1e-12)  # Welch's.
    return Arms(means, covariance, np.inf if binary else float(freedom), min(float(unsupported.sum()), 1.0))


def _chance(sample: Sample, arm: Mask, design: Floats, randomised: bool) -> Floats:
    """Each row's probability of being in the arm."""
    if randomised or len(design) == 1 or arm.all():
        totals = np.bincount(sample.stratum, sample.mass).clip(1e-300)
        return np.asarray((np.bincount(sample.stratum, sample.mass * arm) / totals)[sample.stratum])
    return fit(design, arm.astype(float), sample.mass, 0.5, logistic=True).predicted(design)


def _least_chance(sample: Sample, arm: Mask) -> float:
    """The bound of Gruber and others (2022), lowered for an arm that is rare everywhere."""
    cases = max(sample.mass.sum(), 30)
    return float(min(5 / (np.sqrt(cases) * np.log(cases)), 0.05) * min(1.0, 2 * float(sample.mean(arm))))


def _augmented_mean(
    sample: Sample, arm: Mask, inverse_chance: Floats, design: Floats, y: Floats, binary: bool
) -> tuple[float, Floats]:
    """The mean, and each row's influence on it."""
    own, mass, y = design.compress(arm, axis=1), sample.mass[arm], y[arm]
    if y.min() == y.max():
        return float(y[0]), np.zeros(len(arm))
    model = shrunk_fit(own, y, mass, binary)
    predicted = model.predicted(design)
    weights = inverse_chance * (sample.mass.sum() / (mass @ inverse_chance))
    correction = (mass * weights) @ (y - predicted[arm]) / sample.mass.sum()
    # What the weights leave unbalanced rests on the model's coefficients, and so shares their error.
    slope = model.link.slope(predicted)
    imbalance = design @ (sample.mass * slope) - own @ (mass * weights * slope[arm])
    residuals = model.left_out_residuals(own, y, mass / sample.count[arm])
    influence = predicted - sample.mean(predicted)
    influence[arm] += (weights + imbalance @ model.inverse @ own) * (residuals - correction)
    return float(sample.mean(predicted) + correction), influence


def _dose_response(
    sample: Sample,
    x: Floats,
    y: Floats,
    covariates: Sequence[str],
    doses: tuple[float, float] | None,
    randomised: bool,
    binary: bool,
) -> Arms:
    """Without `doses`, the partially linear model, whose arms are X as it is and one unit more.

    With them Y is at least quadratic in X and in the X that the covariates predict, after Hirano and Imbens (2004). A
    bend too slight to be selected would otherwise bias an arm, and add nothing to its interval.
    """
    if x.min() == x.max():
        return NO_ARMS
    centre = float(sample.mean(x))
    scale = float(np.sqrt(sample.mean((x - centre) ** 2)))
    x = (x - centre) / scale
    base = covariate_terms(sample, covariates, x, y)
    usual = fit(base, x, sample.mass, LIGHT, logistic=False).predicted(base)
    if sample.mean((x - usual) ** 2) < _LEAST_FREE or sample.cases < len(base) + 3:
        return NO_ARMS
    rows = consulted(sample)
    candidates = curves(x[rows], 0) if doses and sample.cases >= len(base) + _CASES_FOR_A_CURVE else []
    bends, is_confounded = candidates[:1], bool(candidates) and not randomised and len(base) > 1

    def design_at(dose: Floats) -> Floats:
        shared = [dose * usual, usual**2] if is_confounded else []
        return np.vstack([base, dose, *shared, *(bend(dose[None]) for bend in bends)])

    if candidates:
        tried = np.array([bend(x[None, rows]) for bend in candidates])
        bends += [candidates[i] for i in selected(design_at(x)[:, rows], tried, y[rows], sample.where(rows).mass)]
    design, logistic = design_at(x), binary and doses is not None
    model = fit(design, y, sample.mass, 0.1 if logistic else LIGHT, logistic)
    residuals = model.left_out_residuals(design, y, sample.mass / sample.count)
    settings = [np.full(len(x), (dose - centre) / scale) for dose in doses] if doses else [x, x + 1 / scale]
    means, influence = np.empty(2), np.empty((2, len(x)))
    for i, setting in enumerate(map(design_at, settings)):
        predicted = model.predicted(setting)
        means[i] = sample.mean(predicted)
        gradient = setting @ (sample.mass * model.link.slope(predicted))
        influence[i] = predicted - means[i] + (gradient @ model.inverse @ design) * residuals
    beyond = any(not x.min() - 1e-9 <= setting[0] <= x.max() + 1e-9 for setting in settings) if doses else False
    return Arms(means, sample.covariance(influence), sample.cases - len(design), float(beyond))
