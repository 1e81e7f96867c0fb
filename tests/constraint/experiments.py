"""Experiments that break the paper's assumptions in ordinary ways, drawn with NumPy alone."""

import numpy as np
import pandas as pd

import cdmix


def coin(rng, chance, rows=None):
    return (rng.random(len(chance) if rows is None else rows) < chance).astype(int)


def knockdown(seed, efficiency=0.5, to=0.0, rows=1000, noise=0.1, off_target=0.0):
    """TF -> G -> H, and W apart. Where it works, the knockdown sets G to 1 with the chance `to`."""
    rng, treated = np.random.default_rng(seed), np.arange(2 * rows) >= rows
    tf = coin(rng, 0.5 + off_target * treated)
    worked = treated & (rng.random(2 * rows) < efficiency)
    g = coin(rng, np.where(worked, to, noise + (1 - 2 * noise) * tf))
    h, w = coin(rng, noise + (1 - 2 * noise) * g), coin(rng, 0.3 + off_target * treated)
    return cdmix.read(pd.DataFrame({"TF": tf, "G": g, "H": h, "W": w, "manipulated": np.where(treated, "G", "")}))


def cohort_and_trial(seed, effect=0.0, difference=0.1, uptake=0.2, arm=0.5, rows=1000):
    """Age raises the risk, and the uptake of T outside the trial. The trial's cases are older, and otherwise differ."""
    rng, trial = np.random.default_rng(seed), np.arange(6 * rows) < rows
    age = coin(rng, 0.4 + difference * trial)
    t = coin(rng, np.where(trial, arm, uptake * (0.6 + age)))
    y = coin(rng, 0.15 + 0.15 * age + difference * trial + effect * t)
    return cdmix.read(pd.DataFrame({"age": age, "T": t, "Y": y, "manipulated": np.where(trial, "T", "")}))


def poor_compliance(seed, effect=0.1, rows=4000):
    """Z assigns X, and something hidden raises both compliance and Y."""
    rng = np.random.default_rng(seed)
    z, hidden = coin(rng, 0.5, rows), coin(rng, 0.5, rows)
    x = z * coin(rng, 0.3 + 0.6 * hidden)
    return cdmix.read(pd.DataFrame({"Z": z, "X": x, "Y": coin(rng, 0.2 + 0.4 * hidden + effect * x)}), intent="Z=X")


def trial_with_symptoms(seed, symptoms=12):
    """T is randomised in every case, and moves Y from 29% to 38%. Each other column is an effect of Y."""
    rng, t = np.random.default_rng(seed), np.repeat([1, 0], 1000)
    y = np.concatenate([np.arange(1000) < 380, np.arange(1000) < 290]).astype(int)
    columns = {f"S{i}": coin(rng, 0.2 + 0.4 * y) for i in range(symptoms)}
    return cdmix.read(pd.DataFrame({"T": t, "Y": y, **columns, "manipulated": "T"}))


def unrelated(seed, rows, columns, states):
    codes = np.random.default_rng(seed).integers(states, size=(columns, rows))
    names = [f"V{i:02}" for i in range(columns)]
    return cdmix.Dataset(dict.fromkeys(names, tuple(map(str, range(states)))), dict(zip(names, codes, strict=True)))
