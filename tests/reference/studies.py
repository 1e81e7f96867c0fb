"""Trials and cohorts whose true effect is known, made with nothing from cdmix."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit


class World(NamedTuple):
    """Covariates c and a hidden u cause Y and, outside a trial, T. The cohort's covariates are moved by `elsewhere`."""

    trial: int = 0
    cohort: int = 0
    covariates: int = 3
    strength: float = 0.6
    effect: float = -0.7
    hidden: float = 0.0
    elsewhere: float = 0.0
    continuous: bool = False  # Then the covariates are normal, and one acts through a curve.
    named: bool = True  # Whether the analyst is told the covariates.

    @property
    def names(self):
        return [f"c{i}" for i in range(self.covariates)]

    def draw(self, seed):
        rng = np.random.default_rng(seed)
        return pd.concat([self._sample(rng, *part) for part in ((self.trial, True), (self.cohort, False)) if part[0]])

    def _background(self, rng, rows, moved):
        shape = rows, self.covariates
        c = rng.normal(moved / 2, 1, shape) if self.continuous else (rng.random(shape) < expit(moved)) * 1
        score = (c / 2 if self.continuous else c - 0.5).sum(axis=1)
        if self.continuous and self.covariates:
            score += np.abs(c[:, 0]) - 0.8
        return c, self.strength * score + self.hidden * rng.choice([-1, 1], rows)

    def _mean(self, score, t, moved=0.0):
        if self.continuous:
            return score + moved + self.effect * t * (1 + score / 3)
        return expit(-1 + score + moved + self.effect * t)

    def _sample(self, rng, rows, randomised):
        moved = 0.0 if randomised else self.elsewhere
        c, score = self._background(rng, rows, moved)
        t = (rng.random(rows) < (0.5 if randomised else expit(score))) * 1
        mean = self._mean(score, t, moved)
        y = mean + (1 + t / 2) * (rng.gamma(4, 0.5, rows) - 2) if self.continuous else (rng.random(rows) < mean) * 1
        return pd.DataFrame(c, columns=self.names).assign(T=t, Y=y, manipulated="T" * randomised)


@cache
def true_means(world):
    """Y's mean under T = 0 and T = 1, in the trial's population."""
    _, score = world._background(np.random.default_rng(0), 400_000, 0.0)
    return np.array([world._mean(score, t).mean() for t in (0, 1)])


def true_effect(world):
    return float(np.diff(true_means(world))[0])


SETTINGS = {
    "plain trial": World(trial=2000, covariates=5, strength=1, effect=-0.5, named=False),
    "small trial": World(trial=60, covariates=0),
    "trial with many covariates": World(trial=300, covariates=40, strength=0.4),
    "trial with many covariates, continuous": World(trial=150, covariates=40, continuous=True),
    "measured confounding": World(cohort=2000, covariates=8),
    "measured confounding, through a curve": World(cohort=2000, covariates=4, strength=0.8, continuous=True),
    "trial and sound cohort": World(trial=500, cohort=5000),
    "trial and slightly confounded cohort": World(trial=500, cohort=5000, hidden=0.3),
    "trial and strongly confounded cohort": World(trial=500, cohort=5000, hidden=1),
    "cohort from another population": World(trial=500, cohort=5000, elsewhere=1.2),
    "no effect, trial and cohort": World(trial=500, cohort=5000, effect=0),
    "no effect, cohort": World(cohort=2000, effect=0),
    "measured confounding, graph unknown": World(cohort=2000, covariates=4, named=False),
    "no effect, graph unknown": World(cohort=2000, effect=0, named=False),
    "trial and sound cohort, graph unknown": World(trial=500, cohort=5000, named=False),
    "trial and confounded cohort, graph unknown": World(trial=500, cohort=5000, hidden=1, named=False),
}
