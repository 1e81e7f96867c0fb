import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import binom, chi2_contingency, multivariate_normal

import cdmix
from cdmix.completion.pooling import pooled
from tests.reference.incomplete import (
    blanked,
    case_control,
    cohort_and_trial,
    coin,
    dropouts,
    linear_dropouts,
    loop,
    null_trial,
    survey,
    survey_with_gaps,
    two_files,
)

POPULATION = {"population": "ill=1:0.014"}


def pairs(graph):
    return {"".join(sorted(edge[:2])) for edge in graph.edges}


def small(seed=0):
    """Forty cases of a weak chain, ten of which set B, and seven gaps."""
    rng = np.random.default_rng(seed)
    a, was_set = coin(rng, 0.5, 40), np.arange(40) >= 30
    b = coin(rng, np.where(was_set, 0.5, 0.25 + 0.5 * a))
    frame = pd.DataFrame({"A": a, "B": b, "C": coin(rng, 0.25 + 0.5 * b), "manipulated": np.where(was_set, "B", "")})
    for row, name in zip([0, 1, 1, 2, 3, 31, 32], "ABCBACB", strict=True):
        frame.loc[row, name] = np.nan
    return cdmix.read(frame)


def every_completion(data):
    cells = [(name, row) for name, rows in data.gaps.items() for row in np.flatnonzero(rows)]
    for states in itertools.product([0, 1], repeat=len(cells)):
        codes = {name: data.recorded(name).copy() for name in data.variables}
        for (name, row), state in zip(cells, states, strict=True):
            codes[name][row] = state
        yield data.changed(codes=codes, gaps=None)


def dags_on_three():
    found = set()
    for order in itertools.permutations(range(3)):
        for present in itertools.product([False, True], repeat=3):
            found.add(frozenset(itertools.compress(itertools.combinations(order, 2), present)))
    return sorted([sorted(a for a, b in arcs if b == child) for child in range(3)] for arcs in found)


def summed_scores(data, dags):
    """Each DAG's log score, summed over every completion."""
    from cdmix.graphs.settings import Settings
    from cdmix.search.models import local_score

    settings = Settings(cdmix.Knowledge().constraints(data))
    scores = [local_score(each, settings) for each in every_completion(data)]
    return logsumexp([[sum(score.families(dag)) for dag in dags] for score in scores], axis=0)


@pytest.mark.slow
def test_the_posterior_and_the_score_agree_with_sums_over_every_completion():
    data, dags = small(), dags_on_three()
    logs = summed_scores(data, dags)
    arcs = np.array([[[parent in own for own in dag] for parent in range(3)] for dag in dags])
    expected = np.tensordot(np.exp(logs - logsumexp(logs)), arcs, 1)
    assert np.abs(cdmix.posterior(data).arcs.to_numpy() - expected).max() < 0.04
    for dag in [[], [], []], [[], [0], [1]]:
        graph = cdmix.Graph.of("dag", "ABC", [("ABC"[a], "ABC"[b]) for b, own in enumerate(dag) for a in own])
        assert cdmix.score(data, graph).log_score == pytest.approx(logs[dags.index(dag)], abs=1)


def test_the_gain_of_an_arc_between_measurements_is_that_of_the_rows_that_have_both():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(multivariate_normal(cov=[[1, 0.5], [0.5, 1]]).rvs(600, rng), columns=["X", "Y"])
    frame["Y"] = blanked(rng, frame.Y, 0.4)

    def gain(cases):
        joined, apart = (cdmix.score(cases, cdmix.Graph.of("dag", "XY", arcs)) for arcs in ([("X", "Y")], []))
        return joined.log_score - apart.log_score

    assert gain(frame) == pytest.approx(gain(frame.dropna()), abs=4)


def test_gaps_in_a_third_column_invent_no_effect():
    frame = null_trial(0)
    assert "TY" in pairs(cdmix.learn(frame, gaps="drop")) & pairs(cdmix.learn(frame, model="paper"))
    assert not any(cdmix.learn(frame, method=method).edges for method in ("auto", "mmhc", "pc", "fci", "lcd"))
    assert cdmix.local(frame, "Y").variables == ()


def test_a_trial_that_lacks_a_column_is_kept(tmp_path):
    files = tmp_path / "cohort.csv", tmp_path / "trial.csv"
    for frame, path in zip(cohort_and_trial(0), files, strict=True):
        frame.to_csv(path, index=False, float_format="%g")
    assert pairs(cdmix.learn(files)) == {"TU", "UY"}
    assert cdmix.predict(files, "Y", do={"T": 1}).distribution["1"] == pytest.approx(0.4, abs=0.03)


def test_a_manipulation_orients_no_edge_to_a_variable_that_it_did_not_measure():
    frame = pd.concat(cohort_and_trial(0)).drop(columns="Y")
    assert [str(edge) for method in ("auto", "pc") for edge in cdmix.learn(frame, method=method).edges] == [
        "T -- U"
    ] * 2


def test_a_pair_that_was_never_measured_together_is_reported():
    cohort = cohort_and_trial(0)[0]
    frame = pd.concat([cohort[:500].drop(columns="T"), cohort[500:1000].drop(columns="Y")])
    graph = cdmix.learn(frame)
    assert graph.details["never_together"] == [["T", "Y"]]
    assert "Never measured together" in str(graph)
    assert cdmix.inspect(frame).never_together == [("T", "Y")]
    with pytest.raises(cdmix.InputError, match="never measured together"):
        cdmix.pair(frame, "T", "Y")


@pytest.mark.parametrize(
    ("method", "edges"),
    [("auto", "A -> B, B -- C"), ("pc", "A -> B, B -- C"), ("fci", "A o-> B, B o-o C"), ("lcd", "A -> B")],
)
def test_no_direction_rests_on_a_pair_that_was_never_measured_together(method, edges):
    graph = cdmix.learn(two_files(0), method=method, knowledge=cdmix.Knowledge(tiers=[["A"], ["B", "C"]]))
    assert ", ".join(map(str, graph.edges)) == edges


def test_a_test_has_the_evidence_of_the_cases_that_measured_its_pair():
    rng = np.random.default_rng(0)
    a = coin(rng, 0.5, 3000)
    frame = pd.DataFrame({"A": a, "B": blanked(rng, coin(rng, 0.3 + 0.4 * a), 0.7)})
    known = cdmix.Knowledge(tiers=[["A"], ["B"]])
    log_p = cdmix.learn(frame, method="lcd", knowledge=known).details["findings"][0]["tests"][0]["log_p"]
    measured = chi2_contingency(pd.crosstab(frame.A, frame.B), correction=False, lambda_="log-likelihood")
    assert log_p == pytest.approx(np.log(measured.pvalue), rel=0.25)  # A filling alone gives over three times as much.


@pytest.mark.slow
def test_heavy_gaps_do_not_raise_the_level_of_a_test():
    def unrelated(rng):
        return pd.DataFrame({name: blanked(rng, coin(rng, 0.5, 500), 0.6) for name in "ABC"})

    graphs = [cdmix.learn(unrelated(np.random.default_rng(seed)), method="pc", seed=seed) for seed in range(100)]
    assert sum(len(graph.edges) for graph in graphs) <= binom.ppf(0.99, 300, 0.01)


def test_the_quick_search_of_a_pooled_test_separates_the_same_pairs():
    from cdmix.completion.samples import for_tests
    from cdmix.constraint.preparation import prepared_test
    from cdmix.graphs.settings import Settings
    from cdmix.independence.protocol import IndependenceTest, SepsetQuery

    data = cdmix.simulate("asia", observe=1000, manipulate={"bronc": 300}, gaps=0.2)
    test = prepared_test(*for_tests(data, Settings(cdmix.Knowledge().constraints(data))))
    queries = [SepsetQuery(x, y, range(8), largest=2) for y, x in itertools.combinations(range(9), 2)]
    quick, plain = test.search(queries, 0.01, first=True), IndependenceTest._search(test, queries, 0.01, True, max)
    separated = [[found.log_p > np.log(0.01) for found in answers] for answers in (quick, plain)]
    assert separated[0] == separated[1]
    assert 0 < sum(separated[0]) < len(queries)


def test_a_loop_is_learned_and_predicts():
    frame = loop(0)
    graph = cdmix.learn(frame, method="cyclic")
    assert graph.weights == pytest.approx({("X", "Y"): 0.6, ("Y", "X"): -0.5}, abs=0.1)
    assert cdmix.predict(frame, "Y", do={"X": 2}, graph=graph).mean == pytest.approx(1.2, abs=0.2)
    with pytest.raises(cdmix.InputError, match="loops"):
        cdmix.predict(frame, "Y", graph=graph, gap_range=True)


def test_gaps_are_filled_from_cases_of_like_weight():
    frame = survey_with_gaps(0, 6000)
    assert cdmix.predict(frame, "Y", weights="w").distribution["1"] == pytest.approx(0.4, abs=0.035)


def test_a_score_takes_gaps_and_selection_together():
    frame = case_control(0, 500)
    frame["smoke"] = blanked(np.random.default_rng(1), frame.smoke, 0.1)
    causes = [("gene", "ill"), ("smoke", "ill")]
    fewer, true, more = (
        cdmix.score(frame, cdmix.Graph.of("dag", frame.columns, arcs), **POPULATION).log_score
        for arcs in (causes[:1], causes, [*causes, ("gene", "smoke")])
    )
    assert fewer < true > more


def test_gaps_in_the_treatment_do_not_narrow_the_range():
    frame = dropouts(1)
    whole = cdmix.effect(frame, "T", "Y", adjust=[], gap_range=True).gap_range
    frame["T"] = blanked(np.random.default_rng(2), frame["T"], 0.3)
    low, high = cdmix.effect(frame, "T", "Y", adjust=[], gap_range=True).gap_range
    assert low <= whole[0] < whole[1] <= high


def test_pair_and_effect_use_the_column_that_explains_the_gaps():
    frame = dropouts(0, 5000)
    assert cdmix.effect(frame, "T", "Y", adjust=[], gaps="drop").estimate > 0.23
    assert cdmix.pair(frame, "T", "Y").y_manipulating_x.loc["1", "1"] == pytest.approx(0.6, abs=0.04)
    assert cdmix.effect(frame, "T", "Y", adjust=[]).estimate == pytest.approx(0.15, abs=0.05)


def test_the_range_is_that_of_the_worst_fillings():
    frame = dropouts(1)
    treated, controls = (frame.Y[frame["T"] == arm] for arm in (1, 0))
    expected = [treated.fillna(end).mean() - controls.fillna(1 - end).mean() for end in (0, 1)]
    assert cdmix.effect(frame, "T", "Y", adjust=[], gap_range=True).gap_range == pytest.approx(expected, abs=0.002)
    found = cdmix.predict(frame, "Y", do={"T": 1}, gap_range=True).gap_range["1"]
    assert found == pytest.approx([treated.fillna(end).mean() for end in (0, 1)], abs=0.01)


def test_selection_on_an_effect_does_not_link_its_causes():
    frame = case_control(0)
    assert "genesmoke" in pairs(cdmix.learn(frame))
    assert list(map(str, cdmix.learn(frame, **POPULATION).edges)) == ["gene -> ill", "smoke -> ill"]
    assert "genesmoke" not in pairs(cdmix.learn(frame, method="pc", **POPULATION))
    assert cdmix.predict(frame, "ill", do={"gene": 1}, **POPULATION).distribution["1"] == pytest.approx(
        0.028, abs=0.003
    )


def test_weights_add_no_evidence_whatever_their_scale():
    frame = survey(0)
    plain = cdmix.predict(frame, "Y", ignore="w")
    weighted, scaled = (cdmix.predict(frame.assign(w=frame.w * scale), "Y", weights="w") for scale in (1, 1024))
    assert weighted.to_json() == scaled.to_json()
    assert weighted.distribution["1"] == pytest.approx(np.average(frame.Y, weights=frame.w), abs=0.01)
    assert np.ptp(weighted.interval["1"]) > np.ptp(plain.interval["1"])
    assert cdmix.predict(frame.assign(w=50), "Y", weights="w").to_json() == plain.to_json()


def test_neither_the_order_of_columns_nor_the_jobs_change_a_result():
    frame = linear_dropouts(0)
    assert cdmix.learn(frame, jobs=1).to_json() == cdmix.learn(frame[frame.columns[::-1]], jobs=2).to_json()


def test_a_count_table_with_gaps_stands_for_its_cases():
    frame = dropouts(0, 3000)
    table = frame.value_counts(dropna=False).reset_index(name="n")
    rows, counted = cdmix.effect(frame, "T", "Y", adjust=[]), cdmix.effect(table, "T", "Y", adjust=[], counts="n")
    assert counted.interval == pytest.approx(rows.interval, abs=0.015)


def test_pooling_follows_rubins_rules():
    values = np.random.default_rng(0).normal(size=2000)
    mean, ends = pooled(values, np.stack([values - 1.96 * 2, values + 1.96 * 2], axis=1), 0.95)
    assert ends == pytest.approx(mean + np.array([-1.96, 1.96]) * (4 + values.var()) ** 0.5, rel=0.002)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("interval", "truth"),
    [
        (lambda seed: cdmix.predict(dropouts(seed), "Y", do={"T": 1}).interval["1"], 0.6),
        (lambda seed: cdmix.predict(case_control(seed), "ill", do={"gene": 1}, **POPULATION).interval["1"], 0.028),
        (lambda seed: cdmix.predict(survey(seed), "Y", given={"town": 0}, weights="w").interval["1"], 0.6),
        (lambda seed: cdmix.predict(survey_with_gaps(seed), "Y", weights="w").interval["1"], 0.4),
        (lambda seed: cdmix.effect(null_trial(seed), "T", "Y").interval, 0),
        (lambda seed: cdmix.predict(pd.concat(cohort_and_trial(seed)), "Y", do={"T": 1}).interval["1"], 0.4),
        (lambda seed: cdmix.effect(linear_dropouts(seed), "X", "Y", adjust=["C"]).interval, 0.5),
    ],
)
def test_intervals_cover(interval, truth):
    assert sum(low <= truth <= high for low, high in map(interval, range(100, 140))) >= 36


@pytest.mark.slow
@pytest.mark.parametrize("network", ["alarm", "insurance", "linear-n30-d3-s1"])
def test_a_tenth_of_the_cells_blank_costs_few_edges(network):
    truth = pairs(cdmix.read_graph(network))
    whole, gappy = (cdmix.learn(cdmix.simulate(network, observe=5000, gaps=share)) for share in (0, 0.1))
    assert len(pairs(gappy) ^ truth) <= len(pairs(whole) ^ truth) + 5
