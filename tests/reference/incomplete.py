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


def survey_with_gaps(seed, rows=1000):
    """P(Y=1) is 0.4. Only the weights show where a case lives, and those outside towns answer less often."""
    frame, rng = survey(seed, rows), np.random.default_rng([seed, 1])
    y = blanked(rng, frame.Y, 0.5 - 0.2 * frame.town)
    return pd.DataFrame({"Y": y, "Z": coin(rng, 0.5, rows), "w": frame.w})


def two_files(seed, rows=1000):
    """A causes B, and B shares a hidden cause with C. No case has both A and C."""
    rng = np.random.default_rng(seed)
    a, hidden = coin(rng, 0.5, 2 * rows), coin(rng, 0.5, 2 * rows)
    frame = pd.DataFrame({"A": a, "B": coin(rng, 0.1 + 0.4 * a + 0.4 * hidden), "C": coin(rng, 0.1 + 0.8 * hidden)})
    return pd.concat([frame[:rows].drop(columns="A"), frame[rows:].drop(columns="C")])


def loop(seed, rows=300):
    """X and Y affect each other, and the mean of Y is 1.2 when X is set to 2. The higher X, the oftener Y is blank."""
    rng = np.random.default_rng(seed)
    u, v = rng.normal(size=(2, 3, rows))
    x = np.concatenate([(u[0] - 0.5 * v[0]) / 1.3, 2 * u[1], u[2] - 0.5 * 2 * v[2]])
    y = np.concatenate([0.6 * x[: 2 * rows] + v[:2].ravel(), 2 * v[2]])
    targets = np.repeat(["", "X", "Y"], rows)
    return pd.DataFrame({"X": x, "Y": blanked(rng, y, 0.1 + 0.4 * (x > 0)), "manipulated": targets})
