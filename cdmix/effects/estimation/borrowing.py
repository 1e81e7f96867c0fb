"""Letting observed cases sharpen an experiment's estimate, as far as the two agree.

The pull of the cohort is limited, as in Efron and Morris's limited translation rule and Bickel's (1984) compromise, and
fades to nothing as the two part. No interval can be much narrower than the experiment's and still hold at every size of
bias, so the interval stays the experiment's own.
"""

import numpy as np

from cdmix.effects.estimation.arms import DIFFERENCE, FIRST, Arms
from cdmix.runtime.arrays import Floats

# In standard errors of the gap between the two. From the risk of a normal mean: `benchmarks/effect.py rule`.
_GREATEST_PULL = 0.7
_FADING = (2.0, 7.0)


def pull(gap: float) -> float:
    """How much of a gap, in standard errors, is put down to chance."""
    return float(np.clip(gap, -_GREATEST_PULL, _GREATEST_PULL) * np.interp(abs(gap), _FADING, (1, 0)))


def disagreement(trial: Arms, cohort: Arms, combination: Floats = DIFFERENCE) -> float:
    """The cohort's effect less the trial's, in standard errors."""
    (own, variance), (other, other_variance) = trial.moments(combination), cohort.moments(combination)
    return float((other - own) / (variance + other_variance) ** 0.5) if variance else 0.0


def borrowed(trial: Arms, cohort: Arms) -> Arms:
    """The trial's difference and its general level are independent, so each is drawn to the cohort's by itself."""
    means, variance = trial.means, trial.moments(DIFFERENCE)[1]
    level = FIRST - DIFFERENCE * (FIRST @ trial.covariance @ DIFFERENCE) / (variance or 1)
    for combination in DIFFERENCE, level:
        error = (trial.moments(combination)[1] + cohort.moments(combination)[1]) ** 0.5
        means = means + pull(disagreement(trial, cohort, combination)) / (error or 1) * trial.covariance @ combination
    return trial._replace(means=means)
