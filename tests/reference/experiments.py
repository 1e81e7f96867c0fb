"""Ordinary experiments that break the paper's assumptions. Each takes a NumPy generator, and returns a DataFrame."""

import numpy as np
import pandas as pd


def coins(rng, chance, size):
    return (rng.random(size) < chance).astype(int)


def stacked(*groups):
    """The rows of each (what was manipulated, columns)."""
    return pd.concat([pd.DataFrame(columns).assign(manipulated=name) for name, columns in groups], ignore_index=True)


def knockdown(rng, efficiency, size=1000, share=0.5, strength=0.8):
    """TF -> G -> H, observed, and then with G set to 0 in only some of the cells."""

    def cells(hit):
        tf = coins(rng, share, size)
        g = coins(rng, 0.1 + strength * tf, size) * coins(rng, 1 - hit, size)
        return {"TF": tf, "G": g, "H": coins(rng, 0.1 + strength * g, size)}

    return stacked(("", cells(0)), ("G", cells(efficiency)))


def cohort_and_trial(rng, effect=0, shift=0, confounding=0, cohort=5000, trial=1000, treated=0.5, uptake=0.5):
    """T may raise the risk Y, a hidden U may raise both, and the trial's cases may be at more risk to begin with."""

    def people(size, risk, chance):
        u = coins(rng, 0.5, size)
        t = coins(rng, chance(u), size)
        return {"T": t, "Y": coins(rng, risk + effect * t + confounding * u, size)}

    observed = people(cohort, 0.2, lambda u: uptake + (u - 0.5) * 0.5 * bool(confounding))
    return stacked(("", observed), ("T", people(trial, 0.2 + shift, lambda u: treated)))


def noncompliance(rng, effect=0.1, size=4000):
    """Z assigns X, and a hidden U raises both compliance and Y."""
    z, u = coins(rng, 0.5, size), coins(rng, 0.5, size)
    x = z * coins(rng, 0.3 + 0.6 * u, size)
    return pd.DataFrame({"Z": z, "X": x, "Y": coins(rng, 0.2 + 0.4 * u + effect * x, size)})


def many_states(rng, states=200, copied=0.7, observed=15_000, randomised=5000):
    """Y copies X in some of the cases, and is otherwise anything."""

    def rows(size):
        x = rng.integers(states, size=size)
        y = np.where(coins(rng, copied, size), x, rng.integers(states, size=size))
        return {"X": np.char.add("s", x.astype(str)), "Y": np.char.add("s", y.astype(str))}

    return stacked(("", rows(observed)), ("X", rows(randomised)))


def sites(rng, count, size, effect=0):
    """A trial at several sites. The higher a site's risk, the more of its cases are treated."""
    site = np.repeat(np.arange(count), size)
    level = np.linspace(0.2, 0.7, count)[site]
    t = coins(rng, level, len(site))
    return pd.DataFrame({"T": t, "Y": coins(rng, level + effect * t, len(site)), "site": site, "manipulated": "T"})


def additive(rng, size=2000, causes=5, effect=-0.5):
    """T is randomised, and its effect on the log odds of Y adds to those of some coins."""
    c, t = coins(rng, 0.5, (causes, size)), coins(rng, 0.5, size)
    y = coins(rng, 1 / (1 + np.exp(0.7 - (c - 0.5).sum(axis=0) - effect * t)), size)
    return pd.DataFrame({**{f"c{i}": column for i, column in enumerate(c)}, "T": t, "Y": y, "manipulated": "T"})
