"""Studies with gaps or selection whose answers are known, made without any of cdmix's code."""

import numpy as np
import pandas as pd


def coin(rng, chance, rows=None):
    return (rng.random(rows or len(chance)) < chance).astype(float)


def blanked(rng, values, chance):
    return np.where(rng.random(len(values)) < chance, np.nan, values)


def null_trial(seed, rows=4000):
    """T does nothing, but the rows that have Z make it seem to."""
    rng = np.random.default_rng(seed)
    t, y, z = (coin(rng, chance, rows) for chance in (0.5, 0.4, 0.5))
    return pd.DataFrame({"T": t, "Y": y, "Z": blanked(rng, z, np.where(t + y == 0, 0.5, 0.05)), "manipulated": "T"})


def cohort_and_trial(seed):
    """P(Y=1 | do T) is 0.4 whatever T. The trial did not measure the confounder."""
    rng = np.random.default_rng(seed)
    u, hidden = coin(rng, 0.5, 5000), coin(rng, 0.5, 2000)
    cohort = pd.DataFrame({"U": u, "T": coin(rng, 0.2 + 0.6 * u), "Y": coin(rng, 0.15 + 0.5 * u)})
    return cohort, pd.DataFrame({"T": coin(rng, 0.5, 2000), "Y": coin(rng, 0.15 + 0.5 * hidden), "manipulated": "T"})


def case_control(seed, each=2000):
    """The disease's share is 0.014, and P(ill | do gene=1) is 0.028."""
    rng = np.random.default_rng(seed)
    gene, smoke = coin(rng, 0.3, 100 * each), coin(rng, 0.3, 100 * each)
    everyone = pd.DataFrame({"gene": gene, "smoke": smoke, "ill": coin(rng, 0.002 + 0.02 * gene + 0.02 * smoke)})
    return everyone.groupby("ill").head(each)


def dropouts(seed, rows=1000):
    """P(Y=1 | do T=1) is 0.6, and 0.45 for T=0. The frail, who do worse, leave the treated arm."""
    rng = np.random.default_rng(seed)
    t, frail = coin(rng, 0.5, rows), coin(rng, 0.5, rows)
    y = blanked(rng, coin(rng, 0.7 + 0.15 * t - 0.5 * frail), 0.1 + 0.6 * t * frail)
    return pd.DataFrame({"T": t, "frail": frail, "Y": y, "manipulated": "T"})


def survey(seed, rows=1000):
    """P(Y=1) is 0.4, and 0.6 where town=0. Half the population is in towns, and nine tenths of the sample."""
    rng = np.random.default_rng(seed)
    town = coin(rng, 0.9, rows)
    return pd.DataFrame({"town": town, "Y": coin(rng, 0.6 - 0.4 * town), "w": np.where(town, 1, 9)})


def linear_dropouts(seed, rows=600):
    """X raises Y by 0.5 a unit, and C confounds them. Gaps in Y depend on C and X, and those in C on nothing."""
    rng = np.random.default_rng(seed)
    c = rng.normal(size=rows)
    x = 0.8 * c + rng.normal(size=rows)
    y = 0.5 * x + c + rng.normal(size=rows)
    lost = x > 0.5
    return pd.DataFrame({"C": np.where(lost, c, blanked(rng, c, 0.2)), "X": x, "Y": blanked(rng, y, 0.1 + 0.5 * lost)})
