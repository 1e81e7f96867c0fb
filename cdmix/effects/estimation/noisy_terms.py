"""Regression on terms that are measured with noise of known variance (Fuller, Measurement Error Models, 1987)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cdmix.effects.estimation.sample import Sample
from cdmix.regression.fitting import LIGHT, fit
from cdmix.regression.least_squares import whitening
from cdmix.runtime.arrays import Floats

_LEAST_SIGNAL = 2  # Over the root of the cases. A smaller share of a direction's variance cannot be told from none.

type Noise = Mapping[tuple[int, int], Floats]  # For two terms, in either order: their noises' covariance in each row.


class NoisyFit(NamedTuple):
    coefficients: Floats  # Of the true terms.
    influence: Floats  # By [term, row].


def noisy_fit(sample: Sample, design: Floats, noise: Noise, y: Floats, logistic: bool = False) -> NoisyFit:
    """Y is regressed on the best linear guess at the true terms. That is exact for a mean, and close for log odds."""
    covariance = np.zeros((len(design),) * 2)
    for place, each in noise.items():
        covariance[place] = sample.mean(each)
    products = (design * sample.mass) @ design.T / sample.mass.sum()
    white = whitening(products)
    shares, directions = np.linalg.eigh(white @ covariance @ white.T)
    # Fitting the other terms takes some of a term's variance, but none of the noise that is subtracted from it.
    shares = np.minimum(shares * (1 - len(design) / sample.cases), 1 - min(_LEAST_SIGNAL / sample.cases**0.5, 1))
    axes = directions.T @ white
    shrinking = np.eye(len(design)) - (products @ axes.T * shares) @ axes
    guess = shrinking @ design
    model = fit(guess, y, sample.mass, 0.1 if logistic else LIGHT, logistic)
    slopes, residuals = model.coefficients, model.left_out_residuals(guess, y, sample.mass / sample.count)
    # The guess is itself estimated, from each row's terms and noise.
    doubt = -design * (slopes @ (design - guess))
    for (first, second), each in noise.items():
        doubt[first] += each * slopes[second]
    doubt -= sample.mean(doubt)[:, None]
    scores = design * residuals + doubt * sample.mean(model.link.slope(model.predicted(guess)))
    return NoisyFit(slopes, model.inverse @ shrinking @ scores * sample.mass.sum())
