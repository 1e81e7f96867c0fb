"""Letting observed cases sharpen an experiment's estimate, as far as the two agree.

The pull of the cohort is limited, as in Efron and Morris's limited translation rule and Bickel's (1984) compromise, and
fades to nothing as the two part. No interval can be much narrower than the experiment's and still hold at every size of
bias, so the interval stays the experiment's own.
"""

import numpy as np

from cdmix.effects.estimation.arms import DIFFERENCE, Arms

# In standard errors of the gap between the two. From the risk of a normal mean: `benchmarks/effect.py rule`.
_GREATEST_PULL = 0.7
_FADING = (2.0, 7.0)


def pull(gap: float) -> float:
    """How much of a gap, in standard errors, is put down to chance."""
    return float(np.clip(gap, -_GREATEST_PULL, _GREATEST_PULL) * np.interp(abs(gap), _FADING, (1, 0)))


def disagreement(trial: Arms, cohort: Arms) -> float:
    """The cohort's effect less the trial's, in standard errors."""
    (own, variance), (other, other_variance) = trial.moments(DIFFERENCE), cohort.moments(DIFFERENCE)
    return float((other - own) / (variance + other_variance) ** 0.5) if variance else 0.0


def borrowed(trial: Arms, cohort: Arms) -> Arms:
    """The trial's arms, each moved by its share of the change in their difference."""
    variance = trial.moments(DIFFERENCE)[1] + cohort.moments(DIFFERENCE)[1]
    change = pull(disagreement(trial, cohort)) / variance**0.5 if variance else 0.0
    return trial._replace(means=trial.means + change * trial.covariance @ DIFFERENCE)
