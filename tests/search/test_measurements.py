"""What default `learn` makes of continuous and mixed data."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cdmix
from cdmix.data.regime import Regime
from tests.reference.measurements import measured, sample_linear

SEEDS = range(10)
CHAIN = {"b": {"a": 0.8}, "c": {"b": -0.8}}


def edges(graph):
    return [str(edge) for edge in graph.edges]


def adjacent(graph):
    return {"".join(sorted(edge[:2])) for edge in graph.edges}


def nearly_always(check):
    assert sum(bool(check(np.random.default_rng(seed))) for seed in SEEDS) >= len(SEEDS) - 1


MANIPULATIONS = {
    "hard": lambda x, rng: rng.normal(1, 1, len(x)),
    "constant": lambda x, rng: 0 * x - 2,
    "shift": lambda x, rng: x + 2,
    "noisier": lambda x, rng: x + rng.normal(0, 2, len(x)),
    "fails in half": lambda x, rng: np.where(rng.random(len(x)) < 0.5, x, -3),
    "doubled": lambda x, rng: 2 * x,
}


def chain_with(change, rng, regimes=((), ("b",))):
    regime = np.repeat([0, 1], 1000)
    changes = {"b": lambda x: np.where(regime, change(x, rng), x)}
    return measured(sample_linear(CHAIN, "abc", 2000, rng, changes=changes), regimes=regimes, regime=regime)


@pytest.mark.parametrize("kind", MANIPULATIONS)
def test_any_kind_of_manipulation_orients_its_edges(kind):
    def check(rng):
        graph = cdmix.learn(chain_with(MANIPULATIONS[kind], rng))
        return edges(graph) == ["a -> b", "b -> c"] and not graph.shifts

    nearly_always(check)


@pytest.mark.parametrize("target", "ab")
def test_a_target_that_is_randomised_at_its_natural_mean_and_spread_orients_its_edge(target):
    for rng in map(np.random.default_rng, SEEDS):
        regime = np.repeat([0, 1], [2000, 500])
        changes = {target: lambda x, rng=rng, regime=regime: np.where(regime, rng.permutation(x), x)}
        columns = sample_linear({"b": {"a": 0.8}}, "ab", 2500, rng, changes=changes)
        data = measured(columns, regimes=[(), (target,)], regime=regime)
        assert edges(cdmix.learn(data)) == ["a -> b"]
    assert cdmix.posterior(data).arcs.loc["a", "b"] > 0.95


def test_a_knockdown_that_fails_among_others_that_work_orients_nothing():
    def check(rng):
        regime = np.arange(2000) % 4
        changes = {"c": lambda x: x - 2 * (regime == 2), "e": lambda x: x - 2 * (regime == 3)}
        columns = sample_linear({"b": {"a": 0.8}, "d": {"c": 0.8}}, "abcde", 2000, rng, changes=changes)
        data = measured(columns, regimes=[(), ("b",), ("c",), ("e",)], regime=regime)
        return edges(cdmix.learn(data)) == ["a -- b", "c -> d"]

    nearly_always(check)


@pytest.mark.parametrize("kind", ["hard", "shift", "noisier"])
def test_an_unknown_target_is_found(kind):
    def check(rng):
        graph = cdmix.learn(chain_with(MANIPULATIONS[kind], rng, [(), Regime(name="drug", unknown=True)]))
        return edges(graph) == ["a -> b", "b -> c"] and graph.shifts == {"drug": ["b"]}

    nearly_always(check)


@pytest.mark.parametrize("other", [Regime(batch="2"), Regime(name="trial")])
def test_sources_that_differ_give_shifts_and_no_arcs(other):
    def check(rng):
        regime = np.repeat([0, 1], [2000, 500])
        changes = {"a": lambda x: x + 3 * regime, "c": lambda x: x - regime, "d": lambda x: x * (1 + regime) + regime}
        columns = sample_linear({"b": {"a": 0.5}}, "abcd", 2500, rng, changes=changes)
        graph = cdmix.learn(measured(columns, regimes=[(), other], regime=regime))
        return adjacent(graph) == {"ab"} and graph.shifts == {str(other): ["a", "c", "d"]}

    nearly_always(check)


def test_a_dose_that_varies_only_between_regimes_has_its_effect():
    def check(rng):
        regime = np.arange(600) % 4
        columns = sample_linear(CHAIN, "abc", 600, rng, changes={"a": lambda x: regime * 1.5})
        graph = cdmix.learn(
            measured(columns, regimes=[Regime(frozenset("a"), str(i)) for i in range(4)], regime=regime)
        )
        return edges(graph) == ["a -> b", "b -> c"] and graph.sign("a", "b") == "+"

    nearly_always(check)


@pytest.mark.parametrize("curve", [np.square, np.abs, lambda z: 2 * np.tanh(2 * z), lambda z: np.sin(2 * z) + z / 2])
def test_a_confounder_that_acts_through_a_curve_leaves_no_false_arc(curve):
    def check(rng):
        z, x, y, w = rng.normal(size=(4, 3000))
        columns = {"z": z, "x": curve(z) + 0.7 * x, "y": 0.7 * y - curve(z)}
        columns["w"] = columns["y"] + w
        old = dict(zip(rng.permutation([*"abcd"]).tolist(), columns, strict=True))  # Names break ties between graphs.
        graph = cdmix.learn(measured({new: columns[name] for new, name in old.items()}))
        return {"".join(sorted(old[a] + old[b])) for a, b, _ in graph.edges} == {"xz", "yz", "wy"}

    nearly_always(check)


def test_nor_does_an_interaction():
    def check(rng):
        (z, x, y), d = rng.normal(size=(3, 3000)), rng.random(3000) < 0.5
        columns = {"d": d, "z": z, "x": d + z * (1 + d) + x, "y": d + z * (1 + d) + y}
        return adjacent(cdmix.learn(measured(columns))) == {"dx", "dy", "xz", "yz"}

    nearly_always(check)


@pytest.mark.parametrize("noise", ["standard_exponential", "random", "lognormal"])
def test_noise_that_is_not_normal_bends_nothing(noise):
    slopes = {"c": {"a": 0.8, "b": 0.6}, "d": {"c": 0.9}, "e": {"d": 0.7, "b": -0.5}}

    def check(rng):
        columns = sample_linear(slopes, "abcde", 3000, rng, lambda rows: getattr(rng, noise)(size=rows))
        return edges(cdmix.learn(measured(columns))) == ["a -> c", "b -> c", "b -> e", "c -> d", "d -> e"]

    nearly_always(check)


def test_kinds_give_no_direction_and_no_false_arc():
    def check(rng):
        d = rng.random(5000) < 0.4
        z = 2 * d + rng.normal(size=5000)
        found = cdmix.posterior(measured({"d": d, "z": z, "e": rng.random(5000) < expit(3 * z - 3)})).arcs
        return found.loc["d", "e"] + found.loc["e", "d"] < 0.5 and 0.2 < found.loc["d", "z"] < 0.8

    nearly_always(check)


@pytest.mark.slow
def test_rare_states_that_meet_by_chance_are_not_joined():
    rng = np.random.default_rng(0)
    columns = {f"d{i}": rng.random(2000) < 0.004 for i in range(30)} | {"x": rng.normal(size=2000)}
    assert len(cdmix.learn(measured(columns)).edges) <= 1


def random_network(size, rng, degree=5):
    names = [f"v{i:02}" for i in rng.permutation(size)]
    slopes = {
        child: {p: rng.uniform(0.4, 1) * rng.choice([-1, 1]) for p in names[:i] if rng.random() < degree / size}
        for i, child in enumerate(names)
    }
    return slopes, names, cdmix.Graph.of("dag", names, [(p, child) for child in slopes for p in slopes[child]])


@pytest.mark.parametrize("targets", [0, 40])
def test_a_large_network_is_found_whatever_its_units(targets):
    rng = np.random.default_rng(0)
    slopes, names, truth = random_network(40, rng)
    regime = np.arange(3000) % (targets + 1)
    changes = {name: lambda x, i=i: x + 2 * (regime == i) for i, name in enumerate(names, 1)}
    columns = sample_linear(slopes, names, 3000, rng, changes=changes)
    parts = {"regimes": [(), *((name,) for name in names)], "regime": regime}
    graph = cdmix.learn(measured(columns, **parts))
    assert len(set(graph.edges) ^ set(cdmix.equivalence_class(truth, graph.targets).edges)) <= 2
    assert all(graph.sign(a, b) in (None, "-+"[int(slopes[b][a] > 0)]) for a, b, _ in truth.edges)
    assert len(graph.signs) >= len(graph.edges) - 1
    rescaled = {name: (values + rng.normal(0, 50)) * 10 ** rng.uniform(-9, 9) for name, values in columns.items()}
    again = cdmix.learn(measured(rescaled, **parts), jobs=2)
    assert (again.edges, again.log_score) == (graph.edges, pytest.approx(graph.log_score, abs=1e-3))


@pytest.mark.parametrize("method", ["auto", "hc", "tabu", "exact"])
def test_every_search_obeys_knowledge_and_agrees_with_score(method):
    rng = np.random.default_rng(0)
    slopes, names, _ = random_network(14, rng)
    data = measured(sample_linear(slopes, names, 500, rng))
    known = cdmix.Knowledge(required=[(names[-1], names[0])], tiers=[names[5:8], names[1:4]])
    graph = cdmix.learn(data, method=method, dag=True, knowledge=known, max_parents=3)
    assert names[-1] in graph.parents()[names[0]]
    assert max(map(len, graph.parents().values())) == 3
    assert not any(a in names[1:4] and b in names[5:8] for a, b, _ in graph.edges)
    assert cdmix.score(data, graph).log_score == pytest.approx(graph.log_score)


@pytest.mark.parametrize("rows", [1, 2, 3, 8, 60])
@pytest.mark.parametrize("regimes", [1, 3])
def test_few_rows_copies_and_constants_give_a_graph(rows, regimes):
    columns = {f"v{i:02}": column for i, column in enumerate(np.random.default_rng(0).normal(size=(30, rows)))}
    columns |= {"copy": columns["v00"] * 2, "flat": np.ones(rows), "d": np.arange(rows) == 0}
    graph = cdmix.learn(measured(columns, regimes=[(), ("v01",), ("d",)], regime=np.arange(rows) % regimes))
    assert np.isfinite(graph.log_score)
    if rows == 60:
        assert "copyv00" in adjacent(graph)
        assert len(graph.edges) <= 5


def test_the_papers_model_refuses_measurements():
    data = measured(sample_linear(CHAIN, "abc", 50, np.random.default_rng(0)))
    with pytest.raises(cdmix.InputError, match="`model='paper'` takes only discrete variables, and a, b, c are"):
        cdmix.learn(data, model="paper")


def test_signs_reach_files_and_drawings_where_they_have_a_meaning(tmp_path):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 4000))
    level = np.digitize(x + rng.normal(size=4000), [-1, 1])
    frame = pd.DataFrame({"x": x, "u": x**2 + noise, "level": np.array(["high", "normal", "low"])[level]})
    frame["ill"] = np.where(rng.random(4000) < 0.7 - 0.25 * level, "yes", "no")
    frame["colour"] = np.where(rng.random(4000) < expit(x), "red", "blue")
    graph = cdmix.learn(frame)
    assert {frozenset(("x", "u")), frozenset(("x", "colour"))} <= {frozenset(edge[:2]) for edge in graph.edges}
    assert graph.signs == {frozenset(("x", "level")): "-", frozenset(("level", "ill")): "+"}
    assert cdmix.learn(frame[["level", "ill"]]).to_json()["edges"][0]["sign"] == "+"
    for name in "g.json", "g.dot":
        cdmix.write_graph(graph, tmp_path / name)
    assert cdmix.read_graph(tmp_path / "g.json").signs == graph.signs
    assert (tmp_path / "g.dot").read_text().count("(-)") == 1


@pytest.mark.parametrize("mixed", [False, True])
def test_mmhc_finds_a_sparse_network(mixed):
    rng = np.random.default_rng(0)
    slopes = {"c": {"a": 0.8, "b": -0.6}, "d": {"c": 0.7}, "e": {"d": 0.7}}
    columns = sample_linear(slopes, "abcde", 2000, rng, changes={"a": lambda x: x > 0} if mixed else None)
    assert edges(cdmix.learn(measured(columns), method="mmhc")) == ["a -> c", "b -> c", "c -> d", "d -> e"]


@pytest.mark.slow
def test_mcmc_agrees_with_the_exact_posterior_on_mixed_cases_with_an_experiment():
    rng, regime = np.random.default_rng(0), np.arange(120) % 2
    changes = {"a": lambda x: x > 0, "b": lambda x: x + regime}
    columns = sample_linear(CHAIN | {"d": {"b": 0.3, "c": 0.3}}, "abcde", 120, rng, changes=changes)
    data = measured(columns, regimes=[(), ("b",)], regime=regime)
    exact, sampled = (cdmix.posterior(data, method=method).arcs.to_numpy() for method in ("exact", "mcmc"))
    assert ((exact > 0.1) & (exact < 0.9)).any()
    assert sampled == pytest.approx(exact, abs=0.04)


@pytest.mark.slow
def test_mcmc_finds_the_peak_of_a_dense_network():
    rng = np.random.default_rng(0)
    slopes, names, truth = random_network(35, rng, degree=8)
    found = cdmix.posterior(measured(sample_linear(slopes, names, 1000, rng)), method="mcmc").arcs
    joined = (found + found.T > 0.5).stack()
    assert len({frozenset(pair) for pair in joined.index[joined]} ^ {frozenset(e[:2]) for e in truth.edges}) <= 3


def test_the_posterior_names_ess_only_where_it_has_an_effect():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=list("abc"))
    assert " ess " not in cdmix.posterior(frame).summary()
    assert " ess 1." in cdmix.posterior(frame > 0).summary()


def test_knockouts_of_one_case_each_do_no_worse_than_the_observed_cases_alone():
    regime, wrong = np.r_[np.zeros(200, int), 1:9], np.zeros(2)
    for rng in map(np.random.default_rng, SEEDS):
        slopes, names, truth = random_network(8, rng, degree=3)
        changes = {name: lambda x, i=i: np.where(regime == i, -12, x) for i, name in enumerate(names, 1)}
        columns = sample_linear(slopes, names, len(regime), rng, changes=changes)
        data = measured(columns, regimes=[(), *((name,) for name in names)], regime=regime)
        wrong += [len(adjacent(cdmix.learn(cases)) ^ adjacent(truth)) for cases in (data, data.take(regime == 0))]
    assert wrong[0] <= wrong[1]
