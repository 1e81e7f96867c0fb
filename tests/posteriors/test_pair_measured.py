"""`pair` on continuous and mixed variables, with cases from plain NumPy."""

import numpy as np
import pandas as pd
import pytest

from cdmix import pair, read
from cdmix.runtime.errors import InputError

NOISE = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.exponential(size=n) - 1,
    "heavy": lambda rng, n: rng.standard_t(3, n) / 1.7,
}
ACTIONS = {
    "randomised": lambda rng, x: rng.normal(size=len(x)),
    "elsewhere": lambda rng, x: 2 + rng.normal(size=len(x)),
    "held": lambda rng, x: np.full(len(x), -1.5),
    "shifted": lambda rng, x: x - 1,
    "failing": lambda rng, x: np.where(rng.random(len(x)) < 0.4, -2, x),
    "scaled": lambda rng, x: 0.4 * x - 1,
}


def cases(seed, effect=0.0, hidden=0.0, on_a=None, on_b=None, offset=0.0, noise="normal", n=500):
    """A acts on B. `offset` moves B in the experiment on A."""
    rng, frames = np.random.default_rng(seed), []
    for target in ["", *["A"] * bool(on_a), *["B"] * bool(on_b)]:
        u = hidden * rng.normal(size=n)
        a = u + NOISE[noise](rng, n)
        a = ACTIONS[on_a](rng, a) if target == "A" else a
        b = effect * a + u + NOISE[noise](rng, n) + offset * (target == "A")
        b = ACTIONS[on_b](rng, b) if target == "B" else b
        frames.append(pd.DataFrame({"A": a, "B": b, "manipulated": target}))
    return pd.concat(frames, ignore_index=True)


def chance(result, part):
    return sum(p for relation, p in result.posterior.items() if part in relation)


def claims(part, seeds, **design):
    return sum(chance(pair(cases(seed, **design), "A", "B"), part) > 0.9 for seed in range(seeds))


@pytest.mark.parametrize("action", ACTIONS)
def test_an_experiment_on_the_cause_shows_it(action):
    results = [pair(cases(seed, effect=0.5, on_a=action), "A", "B") for seed in range(5)]
    assert np.mean([chance(result, "x_causes_y") for result in results]) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("action", ACTIONS)
def test_no_manipulation_makes_a_false_cause(action, noise):
    assert claims("y_causes_x", 20, effect=0.7, on_b=action, noise=noise) <= 1
    assert claims("x_causes_y", 20, hidden=0.8, on_a=action, noise=noise) <= 1
    assert claims("x_causes_y", 20, offset=0.5, on_a=action, noise=noise) <= 1


def test_a_soft_knockdown_of_the_effect_does_not_reverse_the_arc():
    assert claims("y_causes_x", 4, effect=0.7, on_b="shifted") == 0


def test_another_population_is_reported_and_is_no_effect():
    result = pair(cases(0, offset=1, on_a="randomised"), "A", "B")
    assert result.shifts == {"set A": ["B"]}
    assert chance(result, "x_causes_y") < 0.5


def test_observed_cases_favour_neither_direction():
    posterior = pair(cases(0, effect=0.5, noise="skewed"), "A", "B").posterior
    assert posterior["x_causes_y"] == pytest.approx(posterior["y_causes_x"])
    assert posterior["unrelated"] < 1e-6


def test_a_curve_is_a_relation():
    frame = cases(0)
    assert pair(frame.assign(B=frame.B + frame.A**2), "A", "B").posterior["unrelated"] < 1e-6


def test_predictions_are_in_the_files_units_and_free_of_confounding():
    frame = cases(0, effect=0.5, hidden=1, on_a="randomised", n=5000)
    plain, result = pair(frame, "A", "B"), pair(frame.assign(A=frame.A * 10 + 3, B=frame.B * 1000), "A", "B")
    assert result.posterior == pytest.approx(plain.posterior)
    assert chance(result, "x_causes_y_confounded") > 0.9
    for table, slope in (result.y_observing_x, 100), (result.y_manipulating_x, 50 * chance(result, "x_causes_y")):
        assert np.polyfit(table.index.astype(float), table["mean"], 1)[0] == pytest.approx(slope, rel=0.1)
    assert "Mean of B when A is manipulated" in str(result)


@pytest.mark.parametrize("still_acts", [0, 0.3])
def test_an_inhibitor_that_raises_the_measured_level_does_not_flip_the_effect(still_acts):
    rng, inhibited = np.random.default_rng(0), np.arange(2000) < 1000
    a = rng.normal(size=2000)
    b = np.where(inhibited, still_acts * a - 3, a) + rng.normal(size=2000)
    frame = pd.DataFrame({"A": a + 3 * inhibited, "B": b, "manipulated": np.where(inhibited, "A", "")})
    result = pair(frame, "A", "B")
    assert (np.diff(result.y_manipulating_x["mean"]) > 0).all()


def test_mixed_pairs_mirror_each_other_and_counts_stand_for_rows():
    frame = cases(1, effect=0.8, on_a="elsewhere").round(1)
    frame["B"] = pd.cut(frame.B, [-99, 0, 1, 99], labels=["low", "mid", "high"]).astype(str)
    forward, back = pair(frame, "A", "B"), pair(frame, "B", "A")
    assert chance(forward, "x_causes_y") == pytest.approx(chance(back, "y_causes_x"))
    assert chance(back, "y_causes_x") > 0.9
    assert forward.y_manipulating_x.sum(axis=1).tolist() == pytest.approx([1] * 5)
    assert (np.diff(forward.y_manipulating_x["high"]) > 0).all()
    counted = pair(frame.value_counts().reset_index(), "A", "B", counts="count", continuous="A")
    assert counted.posterior == pytest.approx(forward.posterior, abs=0.01)


@pytest.mark.parametrize("effect", [0, 0.8])
def test_imperfect_compliance_is_judged_by_assignment(effect):
    rng = np.random.default_rng(0)
    assigned, hidden = rng.integers(2, size=(2, 3000))
    taken = assigned * (rng.random(3000) < 0.3 + 0.6 * hidden)
    frame = pd.DataFrame({"Z": assigned, "X": taken, "Y": 2 * hidden + effect * taken + rng.normal(size=3000)})
    result = pair(frame, "X", "Y", intent={"Z": "X"})
    assert (chance(result, "x_causes_y") > 0.9) == bool(effect)
    assert chance(result, "y_causes_x") == 0
    assert result.y_manipulating_x is None


def test_the_papers_model_refuses_measurements():
    with pytest.raises(InputError, match="paper"):
        pair(cases(0), "A", "B", model="paper")


def test_job_training_causes_nothing_that_came_before_it(shared):
    data = read(shared / "data/trials/lalonde.csv.gz")
    for earlier in "age", "educ", "re74", "re75":
        assert chance(pair(data, "treat", earlier), "x_causes_y") < 0.5


def test_a_treatment_that_only_a_trial_gave_has_no_causes():
    frame = cases(0, effect=0.1, on_a="randomised")
    result = pair(frame.assign(A=np.where(frame.manipulated == "A", frame.A > 0, 0)), "A", "B")
    assert chance(result, "x_causes_y") + result.posterior["unrelated"] == pytest.approx(1)
    assert "hidden" not in result.summary
