import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

import cdmix
from cdmix.api.posterior import posterior
from cdmix.api.predict import predict
from cdmix.data.dataset import Dataset
from cdmix.effects import model_average
from cdmix.graphs.graph import Graph
from cdmix.graphs.sample import GraphSample
from cdmix.networks.exact import joint_distribution
from cdmix.networks.inference.averaging import THOROUGH, pair_tables
from cdmix.runtime.errors import InputError
from tests.reference.dags import dag_of, pack, random_dag, random_network
from tests.reference.prediction import coverage, from_dag, from_every_dag, mixed_cases, parents_of

by_paper = partial(predict, model="paper")


def values(belief):
    return np.array(list(belief.distribution.values()))


def problem(seed, size, observed=60, each=10):
    """A DAG, cases from it, and a question with up to two variables set and two seen."""
    rng = random.Random(seed)
    dag = random_dag(rng, size, 0.5)
    data = mixed_cases(random_network(rng, dag), observed, each, seed)
    target, *others = rng.sample(data.variables, size)
    parts = others[0::2][: rng.randint(0, 2)], others[1::2][: rng.randint(0, 2)]
    return dag, data, target, *({name: rng.choice(data.states[name]) for name in part} for part in parts)


@pytest.mark.parametrize("seed", range(25))
def test_one_dag_gives_equation_9s_prediction(seed):
    dag, data, target, do, given = problem(seed, 7)
    result = by_paper(data, target, do=do, given=given, graph=dag, ess=2)
    assert values(result.average) == pytest.approx(from_dag(data, dag.parents(), target, do, given, 2), abs=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_the_average_matches_enumeration(seed):
    _, data, target, do, given = problem(seed, 4, observed=30, each=4)
    result = by_paper(data, target, do=do, given=given, jobs=1)
    assert values(result.average) == pytest.approx(from_every_dag(data, target, do, given), abs=0.005)


@pytest.mark.parametrize("seed", range(4))
def test_simulating_a_dag_agrees_with_solving_it(seed, monkeypatch):
    dag, data, target, do, given = problem(seed, 7)
    exact = by_paper(data, target, do=do, given=given, graph=dag).average
    monkeypatch.setattr(model_average, "THOROUGH", THOROUGH._replace(cells=0, moves=1e6))
    result = by_paper(data, target, do=do, given=given, graph=dag)
    assert any("simulated" in note for note in result.notes)
    assert values(result.average) == pytest.approx(values(exact), abs=4 * result.error)
    assert np.array([*result.average.interval.values()]) == pytest.approx(
        np.array([*exact.interval.values()]), abs=0.15
    )


@pytest.mark.slow
def test_intervals_cover_networks_drawn_from_the_prior():
    assert 0.66 <= coverage(by_paper, 50, ess=4, level=0.8) <= 0.94


def test_one_familys_interval_is_that_of_its_beta_posterior():
    data = Dataset({"Y": "abc"}, {"Y": [0, 1]}, weights=[6, 2])
    for ess in 0.3, 2, 9:
        shapes = np.array([6, 2, 0]) + ess / 3
        ends = np.array([*by_paper(data, "Y", ess=ess, level=0.8, graph=Graph.of("dag", "Y", [])).interval.values()])
        assert abs(beta.cdf(ends.T, shapes, shapes.sum() - shapes).T - [0.1, 0.9]).max() < 0.02


@pytest.mark.parametrize("seed", range(4))
def test_the_few_draws_of_a_costly_dag_give_much_the_same_interval(seed, monkeypatch):
    dag, data, target, do, given = problem(seed, 7, observed=5000)
    many = np.array([*predict(data, target, do=do, given=given, graph=dag).average.interval.values()])
    monkeypatch.setattr(model_average, "DRAWS", 40)
    few = np.array([*predict(data, target, do=do, given=given, graph=dag).average.interval.values()])
    assert (abs(few - many) < 0.25 * np.diff(many)).all()


def test_a_class_is_the_mean_of_its_members():
    data = mixed_cases(random_network(random.Random(0), dag_of("A>B B>C")), 200, 0, 0)
    chain = Graph.of("cpdag", "ABC", [("A", "B", "--"), ("B", "C", "--")])
    each = [from_dag(data, dag_of(a).parents(), "C", {"B": "s0"}, {}) for a in ("A>B B>C", "B>A B>C", "C>B B>A")]
    assert values(by_paper(data, "C", do={"B": "s0"}, graph=chain)) == pytest.approx(np.mean(each, axis=0))


def test_a_row_with_a_count_is_that_many_cases():
    dag, data, target, do, given = problem(1, 5)
    counts = np.arange(data.rows) % 3
    codes = dict(zip(data.variables, data.codes, strict=True))
    counted = Dataset(data.states, codes, data.regimes, data.regime, counts)
    repeated = Dataset(
        data.states, {n: c.repeat(counts) for n, c in codes.items()}, data.regimes, data.regime.repeat(counts)
    )
    first, second = (predict(each, target, do=do, given=given, graph=dag).to_json() for each in (counted, repeated))
    assert first == second


def test_pair_tables_are_the_mean_over_the_sample():
    rng, data = random.Random(0), problem(0, 6)[1]
    dags = [random_dag(rng, 6).parents() for _ in range(30)]
    sample = GraphSample(pack(np.array([[np.isin(data.variables, dag[name]) for name in dag] for dag in dags])))
    assert parents_of(sample.adjacency(0), data.variables) == dags[0]
    seeing, setting = pair_tables(data, sample, "V01", "V04")
    for row, state in enumerate(data.states["V01"]):
        for table, terms in (seeing, ({}, {"V01": state})), (setting, ({"V01": state}, {})):
            assert table[row] == pytest.approx(np.mean([from_dag(data, dag, "V04", *terms) for dag in dags], axis=0))


def copies(count, rows=40):
    names = [f"V{i}" for i in range(count)]
    return names, Dataset(dict.fromkeys(names, ("0", "1")), dict.fromkeys(names, np.arange(rows) % 2))


def test_a_family_of_a_hundred_parents_needs_no_table():
    (child, *parents), data = copies(101)
    star = Graph.of("dag", [], [(parent, child) for parent in parents])
    assert by_paper(data, child, do=dict.fromkeys(parents, "1"), graph=star).distribution["1"] == pytest.approx(1)
    assert predict(data, child, do=dict.fromkeys(parents, "1"), graph=star).distribution["1"] > 0.95
    assert predict(data, child, graph=star).distribution["1"] == pytest.approx(0.5, abs=0.01)
    assert by_paper(data, child, graph=star).distribution["1"] == pytest.approx(0.5, abs=0.01)


def test_much_conflicting_evidence_does_not_underflow():
    (root, *children), data = copies(601)
    star = Graph.of("dag", [], [(root, child) for child in children])
    result = predict(data, root, given={name: i % 2 for i, name in enumerate(sorted(children))}, graph=star)
    assert result.distribution["1"] == pytest.approx(0.5)
    assert np.isfinite(result.interval["1"]).all()


@pytest.mark.parametrize(("x", "y"), [("CVP", "PCWP"), ("PCWP", "CVP")])
@pytest.mark.parametrize("model", ["default", "paper"])
def test_a_shared_hidden_cause_is_not_passed_off_as_an_effect(alarm, x, y, model):
    truth, close, overruled = joint_distribution(alarm, x, y).sum(axis=0), 0, []
    for seed in range(20):
        data = mixed_cases(alarm, 500, 250, seed, [x, y]).select([x, y])
        result = predict(data, y, do={x: "HIGH"}, model=model, jobs=1)
        close += abs(values(result) - truth).max() < 0.1
        overruled += [result] * (result.basis == "cases")
    assert close >= 17
    assert all(abs(values(result.average) - truth).max() > 0.1 for result in overruled)
    assert all("model average" in repr(result) for result in overruled)


def test_imperfect_compliance_gives_assignment_and_bounds(shared):
    trial = {"intent": {"z": "x"}, "counts": "freq"}
    treated, untreated = (
        predict(shared / "data/trials/vitamin_a_counts.csv", "y", do={"x": x}, **trial) for x in (1, 0)
    )
    assert treated.basis == "assignment"
    assert treated.distribution["1"] - untreated.distribution["1"] == pytest.approx(0.0026, abs=1e-4)
    assert treated.to_json()["trial"]["effect_bounds"]["1"]["1"] == pytest.approx([-0.1946, 0.0054], abs=1e-4)


def test_an_assignment_is_predicted_from_its_arm_whoever_complied():
    # The frail refuse the treatment, so the likeliest DAG has the outcome cause uptake, and assignment do nothing.
    arms = {"z": [0, 0, 1, 1, 1, 1], "x": [0, 0, 0, 0, 1, 1], "y": [0, 1, 0, 1, 0, 1]}
    data = Dataset(dict.fromkeys(arms, "01"), arms, weights=[70, 9930, 40, 1960, 10, 7990], intents={"z": "x"})
    assert [predict(data, "y", do={"z": z}).distribution["0"] for z in "01"] == pytest.approx([0.007, 0.005], abs=1e-4)


def trial_with_observed_cases(defiers=0):
    """Left alone, x is 1 in a tenth of the cases. z assigns it evenly, y copies it, and w is set in some cases."""
    rows = [("", "0", "", 900), ("", "1", "", 100), ("0", "0", "", 2000), ("1", "1", "", 2000), ("1", "0", "", defiers)]
    rows += [("", "0", "w", 450), ("", "1", "w", 50)]
    cases = [(z, x, x, w, target, count) for z, x, target, count in rows for w in "01" if count]
    return cdmix.read(pd.DataFrame(cases, columns=[*"zxyw", "manipulated", "n"]), intent={"z": "x"}, counts="n")


@pytest.mark.parametrize("do", [{}, {"w": "1"}])
def test_the_arms_of_an_experiment_are_not_mixed_into_a_question_about_something_else(do):
    result = predict(trial_with_observed_cases(), "y", do=do)
    assert result.basis == ("effect" if do else "model")
    assert result.distribution["1"] == pytest.approx(0.1, abs=0.005)


def test_a_graph_that_leaves_out_an_intent_is_given_its_arc():
    result = predict(trial_with_observed_cases(), "y", graph=Graph.of("dag", "xy", [("x", "y")]))
    assert result.distribution["1"] == pytest.approx(0.1, abs=0.005)


def test_setting_a_variable_does_not_change_its_intent():
    data = trial_with_observed_cases()
    assert predict(data, "z", do={"x": "1"}).distribution["1"] == pytest.approx(4000 / 11000, abs=0.001)
    assert predict(data, "z", do={"w": "1"}).basis == "model"


@pytest.mark.parametrize(
    "fault", [{"graph": "absent.csv"}, {"knowledge": "absent.yaml"}, {"method": "x"}, {"jobs": -1}]
)
def test_bad_options_are_refused_even_when_the_answer_needs_no_graph(fault):
    data = trial_with_observed_cases(defiers=100)
    assert predict(data, "y", do={"x": "1"}).basis == "assignment"
    with pytest.raises(InputError):
        predict(data, "y", do={"x": "1"}, **fault)


def test_evidence_that_no_case_shows_is_pointed_out():
    fitted = posterior(trial_with_observed_cases())
    assert "No case has x=0, y=1." in repr(fitted.predict("w", given={"x": "0", "y": "1"}))
    assert "No case has" not in repr(fitted.predict("w", given={"x": "1", "y": "1"}))


def test_a_state_can_be_given_as_the_float_that_the_frame_holds():
    frame = pd.DataFrame({"dose": [1.0, 2.0] * 20, "well": ["no", "yes"] * 20})
    assert predict(frame, "well", given={"dose": 2.0}).distribution["yes"] > 0.9


def test_posterior_takes_the_options_of_read(tmp_path):
    (path := tmp_path / "cases.csv").write_text("a,b,n\nx,u,30\ny,v,20\n")
    assert posterior(path, counts="n").data.cases == 50


def test_a_posterior_predicts_as_predict_does():
    _, data, target, do, given = problem(3, 4)
    expected = predict(data, target, do=do, given=given).to_json()
    assert posterior(data).predict(target, do=do, given=given).to_json() == expected


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"do": {"Dose": "huge"}}, "Its states are: low, mid, high"),
        ({"do": {"Crop": "good"}}, "is the target"),
        ({"do": {"Dose": "low"}, "given": {"dose": "low"}}, "both `do=` and `given=`"),
        ({"do": {"Dose": "low", "dose": "mid"}}, "two states"),
        ({"do": "Dose=low"}, "Give a state for each variable"),
        ({"level": 95}, "`level=` is 95"),
        ({"graph": dag_of("Dose>Crop"), "max_parents": 1}, "cannot go with `graph=`"),
    ],
)
def test_a_bad_question_is_refused(garden, keywords, message):
    with pytest.raises(InputError, match=message):
        predict(garden.sample(20), "Crop", **keywords)


def test_names_stay_text_in_a_notebook():
    data = Dataset({"<b>": ["<i>", "&"]}, {"<b>": [0, 1, 1]})
    result = by_paper(data, "<b>")
    assert "<b>" not in result._repr_html_()
    assert "&lt;i&gt;" in result._repr_html_()
    assert result.to_frame().probability.tolist() == pytest.approx([1.5 / 4, 2.5 / 4])


def test_setting_differs_from_seeing_under_a_measured_confounder(garden):
    data = cdmix.simulate(garden, observe=20_000, manipulate={"Dose": 3000, "Soil": 3000})
    setting, seeing = (predict(data, "Crop", **{kind: {"Dose": "mid"}}) for kind in ("do", "given"))
    assert setting.basis == "effect"
    assert setting.distribution["good"] == pytest.approx(0.48, abs=0.02)
    assert abs(seeing.distribution["good"] - 0.48) > 0.05
