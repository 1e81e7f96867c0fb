"""`predict` under the default model, on experiments that break the paper's assumptions."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom

from cdmix import effect, predict, read
from cdmix.effects import model_average
from cdmix.networks.additive import AdditiveFit
from cdmix.networks.inference.averaging import THOROUGH
from tests.reference.dags import dag_of
from tests.reference.experiments import additive, cohort_and_trial, coins, knockdown, many_states
from tests.reference.studies import SETTINGS, true_means


def risks(experiment, target, treatment, seeds=5, **options):
    """The median over seeds of P(target = 1), with the treatment set to 0 and to 1."""
    sets = [read(experiment(np.random.default_rng(seed))) for seed in range(seeds)]
    found = [[predict(data, target, do={treatment: x}, jobs=1, **options) for x in "01"] for data in sets]
    return np.median([[each.distribution["1"] for each in both] for both in found], axis=0)


def test_the_additive_fit_recovers_a_logistic_model_from_its_expected_counts():
    levels = list(np.indices((2, 3, 2)).reshape(3, -1))
    risk = expit(-1 + 0.8 * levels[0] + np.array([0, 1.5, -0.4])[levels[1]] - 0.6 * levels[2])
    counts = np.column_stack([1 - risk, risk]) * np.arange(1, 13)[:, None] * 1e4
    assert AdditiveFit.of(levels, [2, 3, 2], counts, 1).predicted(levels)[:, 1] == pytest.approx(risk, abs=1e-3)


def test_a_row_with_no_case_follows_the_other_rows():
    rng = np.random.default_rng(0)
    a, b = coins(rng, 0.5, (2, 20_000))
    frame = pd.DataFrame({"A": a, "B": b, "Y": coins(rng, expit(-2 + 2 * a + 2 * b), len(a))})[a + b < 2]
    result = predict(frame, "Y", do={"A": 1, "B": 1}, graph=dag_of("A>Y B>Y"))
    assert result.distribution["1"] == pytest.approx(expit(2), abs=0.02)


def test_an_interaction_is_not_smoothed_away():
    rng = np.random.default_rng(0)
    a, b = coins(rng, 0.5, (2, 400))
    frame = pd.DataFrame({"A": a, "B": b, "Y": a ^ b})
    assert predict(frame, "Y", do={"A": 1, "B": 0}, graph=dag_of("A>Y B>Y")).distribution["1"] > 0.97


def test_effects_that_add_up_are_estimated_from_a_thin_table():
    truth = [binom.pmf(range(6), 5, 0.5) @ expit(np.arange(6) - 3.2 - 0.5 * t) for t in (0, 1)]
    assert risks(additive, "Y", "T") == pytest.approx(truth, abs=0.02)


def test_a_sparse_table_is_not_flattened():
    result = predict(many_states(np.random.default_rng(0)), "Y", do={"X": "s1"}, jobs=1)
    assert result.distribution["s1"] == pytest.approx(0.7, abs=0.1)


def test_a_sparse_table_of_an_unrelated_target_is_not_fitted():
    result = predict(many_states(np.random.default_rng(0), copied=0), "Y", do={"X": "s1"}, jobs=1)
    assert list(result.distribution.values()) == pytest.approx([0.005] * 200, abs=0.003)


@pytest.mark.parametrize(
    ("design", "truth"),
    [
        ({"shift": 0.1}, [0.3, 0.3]),
        ({"shift": 0.1, "treated": 1}, [0.2, 0.2]),  # With one arm, it cannot be told from its population.
        ({"shift": 0.1, "effect": 0.15}, [0.3, 0.45]),
        ({"shift": 0.15, "effect": 0.15, "uptake": 0}, [0.35, 0.5]),
        ({"confounding": 0.4}, [0.4, 0.4]),
    ],
)
@pytest.mark.parametrize("graph", [None, dag_of("T>Y")])
def test_the_answer_is_the_trials_where_a_cohort_differs(design, truth, graph):
    assert risks(partial(cohort_and_trial, **design), "Y", "T", graph=graph) == pytest.approx(truth, abs=0.03)


@pytest.mark.parametrize("efficiency", [0.3, 0.7])
def test_cells_that_escaped_a_knockdown_are_not_taken_for_set(efficiency):
    cells, chain = partial(knockdown, efficiency=efficiency), dag_of("TF>G G>H")
    assert risks(cells, "TF", "G", graph=chain) == pytest.approx([0.5, 0.5], abs=0.02)
    assert risks(cells, "TF", "G", graph=chain, model="paper")[1] > 0.8
    assert risks(cells, "H", "G", graph=chain) == pytest.approx([0.1, 0.9], abs=0.02)


def test_a_simulated_dag_also_leaves_out_shifted_cases(monkeypatch):
    monkeypatch.setattr(model_average, "THOROUGH", THOROUGH._replace(cells=0, moves=1e5))
    result = predict(cohort_and_trial(np.random.default_rng(0), shift=0.4), "Y", graph=dag_of("T>Y"))
    assert any("simulated" in note for note in result.notes)
    assert result.distribution["1"] == pytest.approx(0.2, abs=0.02)


def test_a_trials_arms_are_not_drawn_together():
    recovery = pd.DataFrame({"T": [1, 1, 0, 0], "Y": [1, 0, 1, 0], "n": [482, 1622, 1110, 3211], "manipulated": "T"})
    found = [predict(recovery, "Y", do={"T": t}, counts="n").distribution["1"] for t in (0, 1)]
    assert found == pytest.approx([1110 / 4321, 482 / 2104])


@pytest.mark.parametrize("name", ["trial and sound cohort", "measured confounding, graph unknown"])
def test_predictions_are_the_arms_of_the_effect(name):
    data = read(SETTINGS[name].draw(0))
    for state, arm in effect(data, "T", "Y").arms.items():
        result = predict(data, "Y", do={"T": state})
        assert (result.distribution["1"], *result.interval["1"]) == pytest.approx((arm.value, *arm.interval))


def test_weak_effects_of_two_treatments_are_not_taken_for_none():
    rows = [(a, b, y, 75 + 12 * (a + b) if y else 175 - 12 * (a + b)) for a, b, y in np.ndindex(2, 2, 2)]
    frame = pd.DataFrame(rows, columns=[*"ABY", "n"]).assign(manipulated="A;B")
    result = predict(frame, "Y", do={"A": 1, "B": 1}, counts="n", jobs=1)
    assert result.distribution["1"] == pytest.approx(99 / 250, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plain trial", "measured confounding", "trial and strongly confounded cohort"])
def test_intervals_cover(name):
    world, covered = SETTINGS[name], 0
    known = {"tiers": [world.names, ["T"], ["Y"]]} if world.named else None
    for seed in range(200):
        low, high = predict(world.draw(seed), "Y", do={"T": seed % 2}, knowledge=known, jobs=1).interval["1"]
        covered += low <= true_means(world)[seed % 2] <= high
    assert covered >= 180
