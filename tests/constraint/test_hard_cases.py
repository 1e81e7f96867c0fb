"""The default model on experiments that break the paper's assumptions. A false claim may appear in one seed of 20."""

from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix.constraint import pools
from cdmix.data.regime import Regime
from cdmix.independence.design import Design
from tests.constraint.experiments import (
    cohort_and_trial,
    coin,
    knockdown,
    poor_compliance,
    trial_with_symptoms,
    unrelated,
)
from tests.reference.g_squared import g_squared

METHODS = "pc", "fci", "lcd", "local"


def edges(data, method, target, **options):
    if method == "local":
        return set(map(str, cdmix.local(data, target, jobs=1, **options).graph.edges))
    return set(map(str, cdmix.learn(data, method=method, jobs=1, **options).edges))


def tallies(make, target, **options):
    """For each method, the number of 20 seeds that gave each edge."""
    samples = [make(seed) for seed in range(20)]
    return {way: Counter(edge for data in samples for edge in edges(data, way, target, **options)) for way in METHODS}


def joining(tally, *names):
    return sum(count for edge, count in tally.items() if set(edge.split()[::2]) == set(names))


@pytest.mark.parametrize(("rows", "states"), [(1000, 3), (1000, 5), (500, 10)])
def test_noise_gives_only_the_edges_that_alpha_implies(rows, states):
    found = sum(len(edges(unrelated(seed, rows, 15, states), "pc", None)) for seed in range(30))
    assert found < 1.5 * 0.01 * 105 * 30


@pytest.mark.parametrize("method", METHODS)
def test_no_edge_is_claimed_where_none_could_be_tested(method):
    assert not edges(unrelated(0, 300, 20, 10), method, "V00")


def test_untested_pairs_are_listed_and_briefly_noted():
    graph = cdmix.learn(unrelated(0, 300, 20, 10), method="pc")
    assert len(graph.details["untested"]) == 190
    assert [len(note) < 200 and "190 pairs" in note for note in graph.notes] == [True]


@pytest.mark.parametrize("method", ["pc", "fci", "local", "mmhc"])
def test_a_relabelled_column_hides_no_edge(method):
    frame = knockdown(0).to_frame().query("manipulated == ''")[["TF", "G", "H"]]
    frame["G2"] = frame.G.map({"0": "low", "1": "high"})
    pairs = {frozenset(edge.split()[::2]) for edge in edges(frame, method, "G")}
    assert pairs == {frozenset(("G", other)) for other in ("TF", "H", "G2")}
    assert cdmix.local(frame, "G2").variables == ("G", "H", "TF")


@pytest.mark.parametrize("method", METHODS)
def test_an_intent_that_all_obeyed_does_not_hide_the_effect(method):
    trial = trial_with_symptoms(0, 0).to_frame().drop(columns="manipulated")
    assert "T -> Y" in edges(cdmix.read(trial.assign(M=trial["T"]), intent="M=T"), method, "T")


def test_the_effects_of_an_outcome_do_not_hide_a_treatment():
    for tally in tallies(trial_with_symptoms, "T").values():
        assert tally["T -> Y"] == 20


@pytest.mark.parametrize("to", [0, 0.5])
@pytest.mark.parametrize("efficiency", [0.3, 0.7, 1])
def test_a_knockdown_that_can_fail_reverses_nothing(to, efficiency):
    found = tallies(partial(knockdown, efficiency=efficiency, to=to), "G")
    for tally in found.values():
        assert tally["G -> TF"] + tally["G o-> TF"] <= 1
        assert tally["G -> H"] >= 18
    assert min(found["pc"]["TF -> G"], found["local"]["TF -> G"]) >= 18


def test_the_papers_model_takes_a_failed_knockdown_at_its_word():
    assert all("G -> TF" in edges(knockdown(0), method, "G", model="paper") for method in METHODS)


def test_an_off_target_effect_is_no_arc():
    for tally in tallies(partial(knockdown, efficiency=1, off_target=0.2), "G").values():
        assert max(joining(tally, "G", "W"), tally["G -> TF"]) <= 1
        assert tally["G -> H"] >= 18


@pytest.mark.parametrize("uptake", [0, 0.2])
def test_a_difference_between_a_cohort_and_a_trial_is_no_arc(uptake):
    for tally in tallies(partial(cohort_and_trial, uptake=uptake), "T").values():
        assert max(joining(tally, "T", "Y"), tally["T -> age"], tally["Y -> age"]) <= 1


@pytest.mark.parametrize("arm", [0.5, 0.67])
def test_a_trial_shows_an_effect_though_the_cohort_differs(arm):
    for tally in tallies(partial(cohort_and_trial, effect=0.15, arm=arm), "T").values():
        assert tally["T -> Y"] >= 18


def test_poor_compliance_reverses_nothing_and_assignment_shows_the_effect():
    for tally in tallies(partial(poor_compliance, rows=8000), "X").values():
        assert tally["X -> Y"] >= 19
    for tally in tallies(partial(poor_compliance, effect=0.02), "X").values():
        assert tally["Y -> X"] + tally["Y o-> X"] == 0


def in_regimes(regimes, treated, risks, rows=600):
    """Each regime holds T at one state."""
    regime = np.repeat(np.arange(len(regimes)), rows)
    codes = {"T": np.take(treated, regime), "Y": coin(np.random.default_rng(0), np.take(risks, regime))}
    return cdmix.Dataset(dict.fromkeys(codes, "01"), codes, regimes, regime)


@pytest.mark.parametrize("method", METHODS)
def test_a_single_arm_is_compared_with_the_observed_cases_of_its_own_batch(method):
    regimes = [Regime(batch="a"), Regime(batch="b"), Regime(frozenset("T"), batch="b")]
    assert not edges(in_regimes(regimes, [0, 0, 1], [0.2, 0.5, 0.5]), method, "T")
    assert edges(in_regimes(regimes, [0, 0, 1], [0.2, 0.5, 0.2]), method, "T") == {"T -> Y"}


@pytest.mark.parametrize("method", METHODS)
def test_named_arms_are_each_others_control(method):
    regimes = [Regime(frozenset("T"), name) for name in ("drug", "placebo")]
    assert edges(in_regimes(regimes, [1, 0], [0.2, 0.4]), method, "T") == {"T -> Y"}


@pytest.mark.parametrize("kind", [{"unknown": True}, {"batch": "b"}, {"name": "starved"}])
@pytest.mark.parametrize("method", METHODS)
def test_variables_that_a_regime_shifts_together_are_not_joined(kind, method):
    rng, regime = np.random.default_rng(0), np.arange(4000) % 2
    codes = {name: coin(rng, 0.2 + 0.5 * regime) for name in "AB"}
    assert not edges(cdmix.Dataset(dict.fromkeys("AB", "01"), codes, [Regime(), Regime(**kind)], regime), method, "A")


def test_contexts_compare_like_with_like():
    a, b, in_b, in_c, also_in_c = regimes = [
        Regime(frozenset(targets), batch=batch)
        for targets, batch in zip(["", "", "T", "T", "TY"], "abbcc", strict=True)
    ]
    data = in_regimes(regimes, [0] * 5, [0.1, 0.5, 0.5, 0.9, 0.6])
    test = g_squared(data, model="default")
    assert (test.contexts, test.populations) == (((in_b, b), (in_c, a), (also_in_c, in_c)), ((b, a),))
    assert [test.log_p(indicator, 1) < -10 for indicator in (2, 3, 4)] == [False, True, True]


def test_a_dense_skeleton_draws_on_the_strongest_neighbours_and_says_so(monkeypatch):
    monkeypatch.setattr(pools, "MOST_TESTS", 1000)
    rng = np.random.default_rng(0)
    hidden = coin(rng, 0.5, 1000)
    graph = cdmix.learn(pd.DataFrame({f"V{i}": coin(rng, 0.2 + 0.6 * hidden) for i in range(20)}), method="fci")
    assert len(graph.edges) < 100
    assert any("too many to try" in note for note in graph.notes)


def test_many_small_regimes_keep_true_edges_and_join_nothing_that_they_shift_together():
    rng, regime = np.random.default_rng(0), np.arange(2000) // 5
    level = rng.random(400)[regime]
    a = coin(rng, 0.5, 2000)
    b = coin(rng, 0.2 + 0.6 * a)
    codes = {"A": a, "B": b, "C": coin(rng, 0.2 + 0.6 * b), "U": coin(rng, level), "V": coin(rng, level)}
    data = cdmix.Dataset(dict.fromkeys(codes, "01"), codes, [[f"gene{i}"] for i in range(400)], regime)
    assert Design.of(data, "default").coarse()
    for method in "pc", "mmhc":
        assert {frozenset(edge.split()[::2]) for edge in edges(data, method, None)} == set(map(frozenset, ["AB", "BC"]))


@pytest.mark.parametrize("model", ["default", "paper"])
def test_no_cases_give_no_edges(model):
    assert not any(edges(unrelated(0, 0, 2, 2), method, "V00", model=model) for method in METHODS)
