"""The evidence in how Y's mean differs between samples. `Sample.mirrored` serves for X.

Variances are not compared: in real measurements they differ for too many reasons.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import softmax

from cdmix.posteriors.pair.measured.association import Slope, gain, mixed, variances
from cdmix.posteriors.pair.measured.samples import Sample
from cdmix.posteriors.pair.populations import Mechanism, groupings, numbered

_SHIFTS = (0.15, 0.1), (0.35, 0.35), (0.35, 1.2), (0.15, 5)  # Prior probabilities and standard deviations.
_OVERALL = 100.0  # The prior standard deviation of the overall mean.


def means(samples: Sequence[Sample], slope: Slope | None = None, apart: Collection[str] = ()) -> Mechanism:
    """They lie on a line of this slope in X's, or are equal, but for shifts. The kinds in `apart` always shift."""
    if len(samples) < 2:
        return Mechanism(0.0, np.zeros(len(samples)), (0,) * len(samples))
    x, y = np.array([one.x.mean for one in samples]), np.array([one.y.mean for one in samples])
    line = slope.mean if slope else np.zeros((x.shape[1], y.shape[1]))
    doubt = x @ np.linalg.cholesky(slope.covariance) if slope else x[:, :0]
    weights = np.array([one.cases for one in samples]) / variances(samples, [line] * len(samples))
    residuals = y - x @ line
    residuals -= weights @ residuals / weights.sum()
    base = (y.shape[1] * np.log(weights).sum() - weights @ (residuals * residuals).sum(axis=1)) / 2
    priors, logs = groupings(samples), []
    always = np.array([one.kind in apart for one in samples])
    own = np.where(always, np.arange(len(samples)), -1).tolist()
    refined = [numbered(zip(grouping, own, strict=True)) for grouping in priors]
    for grouping, prior in zip(refined, priors.values(), strict=True):
        groups = np.array(grouping)[:, None] == np.arange(max(grouping) + 1)
        design = np.column_stack([np.full(len(samples), _OVERALL), doubt, groups])
        precision, pull = (design.T * weights) @ design, (design.T * weights) @ residuals
        is_shift = np.arange(len(pull)) > doubt.shape[1]
        is_apart = np.append(np.zeros(1 + doubt.shape[1], bool), always @ groups)
        # What an experiment does is on another scale than the differences between populations.
        options = (
            (share * other_share, gain(precision, pull, np.where(is_apart, other, np.where(is_shift, size, 1))))
            for share, size in _SHIFTS
            for other_share, other in (_SHIFTS if always.any() else [(1, 0)])
        )
        logs.append(math.log(prior) + mixed(*options))
    shifted = softmax(logs) @ (np.array(list(priors)) > 0)
    return Mechanism(base + float(np.logaddexp.reduce(logs)), shifted, refined[int(np.argmax(logs))])
