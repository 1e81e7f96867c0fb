"""From Y's two means to the figures that are reported: the difference, the ratio and each arm."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cdmix.data.dataset import Dataset
from cdmix.effects.estimation.arms import DIFFERENCE, FIRST, SECOND, Arms, Estimate, Mixture, averaged, mixed_estimate
from cdmix.effects.estimation.contrast import Contrast
from cdmix.runtime.arrays import Floats


class Figures(NamedTuple):
    difference: Estimate
    arms: dict[str, Estimate]
    ratio: Estimate | None

    def moved_to(self, better: Arms) -> Figures:
        """The same intervals, around better estimates."""

        def moved(estimate: Estimate, value: float) -> Estimate:
            return estimate._replace(value=float(np.clip(value, *estimate.interval)))

        first, second = better.means
        arms = {name: moved(arm, mean) for (name, arm), mean in zip(self.arms.items(), better.means, strict=False)}
        return Figures(moved(self.difference, second - first), arms, self.ratio and moved(self.ratio, second / first))


def figures_of(data: Dataset, contrast: Contrast, mixture: Mixture, spanned: Sequence[Mixture] = ()) -> Figures:
    """Each interval also spans those of the `spanned` mixtures."""
    level, is_risk = contrast.level, contrast.outcome is not None

    def estimate(combination: Floats) -> Estimate:
        others = (mixed_estimate(part, combination, level) for part in spanned)
        return mixed_estimate(mixture, combination, level).spanning(others)

    difference, arms = estimate(DIFFERENCE), [estimate(FIRST), estimate(SECOND)]
    if contrast.settings is None:
        return Figures(difference, {}, None)
    if is_risk:
        is_single = all(arms is mixture[0][1] for part in (mixture, *spanned) for _, arms in part)
        difference = difference.within(-1, 1)
        arms = [_wilson(arm, level) if is_single else arm.within(0, 1) for arm in arms]
    ratio = _ratio(mixture, level) if data.column(contrast.y).min() >= 0 else None
    ratio = ratio and ratio.spanning(filter(None, (_ratio(part, level) for part in spanned)))
    return Figures(difference, dict(zip(contrast.labels(data), arms, strict=True)), ratio)


def _wilson(risk: Estimate, level: float) -> Estimate:
    """Wilson's interval for a probability, from the number of cases that would give this variance."""
    p, z = risk.within(0, 1).value, float(ndtri((1 + level) / 2))
    if not (0 < p < 1 and risk.variance):
        return risk.within(0, 1)
    extra = z**2 * risk.variance / (p * (1 - p))
    middle, reach = p + extra / 2, math.sqrt(z**2 * risk.variance + extra**2 / 4)
    return Estimate(p, ((middle - reach) / (1 + extra), (middle + reach) / (1 + extra)), risk.variance)


def _ratio(mixture: Mixture, level: float) -> Estimate | None:
    """The second mean over the first, worked out on the log scale. None unless both are clearly positive."""
    if any((arms.means <= np.sqrt(arms.covariance.diagonal()) / 2).any() for _, arms in mixture):
        return None
    logs = [
        (share, Arms(np.log(arms.means), arms.covariance / np.outer(arms.means, arms.means), arms.freedom))
        for share, arms in mixture
    ]
    log, (first, second) = mixed_estimate(logs, DIFFERENCE, level), averaged(mixture).means.tolist()
    low, high = np.exp(log.interval).tolist()
    return Estimate(second / first, (low, high), log.variance * (second / first) ** 2)
