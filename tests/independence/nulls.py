"""Cases in which X and Y are independent given Z and W, drawn with NumPy alone."""

import numpy as np

from cdmix import Dataset
from cdmix.data.regime import Regime
from cdmix.independence.factory import independence_test

# Each makes X, and then Y, from what they share.
KINDS = {
    "normal": lambda rng, z: z + rng.normal(size=len(z)),
    "skewed": lambda rng, z: np.exp(0.5 * z + 0.7 * rng.normal(size=len(z))),
    "skewed noise": lambda rng, z: z + rng.exponential(size=len(z)),
    "heavy tails": lambda rng, z: z + rng.standard_t(2.5, len(z)),
    "uneven variance": lambda rng, z: z + np.exp(0.5 * z) * rng.normal(size=len(z)),
    "curved": lambda rng, z: z**2 + np.sin(2 * z) + rng.normal(size=len(z)),
    "counts": lambda rng, z: rng.poisson(np.exp(0.6 * z) * rng.gamma(2, 0.5, len(z))).astype(float),
    "binary": lambda rng, z: (1.5 * z + rng.logistic(size=len(z)) > 1).astype(int),
    "three states": lambda rng, z: np.digitize(z + rng.normal(size=len(z)), [-0.5, 1]),
}
REGIMES = [Regime(), Regime(batch="b"), Regime.of(["X"]), Regime.of(["Z"])]


def null(kind, rows, seed, mixed=False):
    """If `mixed`, a second batch shifts everything, one experiment shifts Z, and one cuts X off from it."""
    rng = np.random.default_rng([rows, seed])
    regime = rng.choice(4, rows, p=[0.4, 0.2, 0.2, 0.2]) * mixed
    z = rng.normal(size=rows) + 0.7 * (regime == 1) - 0.8 * (regime == 3)
    x, y = KINDS[kind](rng, np.where(regime == 2, rng.normal(size=rows), z)), KINDS[kind](rng, z)
    states = None if x.dtype == float else list(map(str, range(3)))
    if not states:
        x, y = (own * (1 + (regime == 1)) if own.min() >= 0 else own + 2 * (regime == 1) for own in (x, y))
    columns = {"W": rng.integers(2, size=rows), "X": x, "Y": y, "Z": z}
    return Dataset({"W": "ab", "X": states, "Y": states, "Z": None}, columns, REGIMES, regime)


def log_ps(kind, rows, seed):
    """Of X and Y on observed cases and on mixed ones, and of Y and the experiment on Z."""
    observed, mixed = (independence_test(null(kind, rows, seed, mixed), "default") for mixed in (False, True))
    indicator = 4 + [context.regime for context in mixed.contexts].index(REGIMES[3])
    return observed.log_p(1, 2, [0, 3]), mixed.log_p(1, 2, [0, 3]), mixed.log_p(indicator, 2, [0, 3])
