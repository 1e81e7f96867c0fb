"""What `learn` and `compare` make of constants, conflicting tests, intents and local results."""

import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix.graphs.graph import causal_order

SCORE_METHODS = ["auto", "hc", "tabu", "exact", "mmhc"]


@pytest.fixture(scope="module")
def asia():
    return cdmix.simulate("asia", observe=20_000)


def test_no_search_finds_causes_of_a_variable_that_every_case_set():
    data = cdmix.simulate("alarm", manipulate={"HR": 2000})
    for method in "auto", "tabu", "mmhc":
        graph = cdmix.learn(data, method=method, dag=True, jobs=1)
        assert graph.parents()["HR"] == []
        assert "HR" in graph.parents()["CO"]


@pytest.mark.parametrize("method", SCORE_METHODS)
@pytest.mark.parametrize("states", [["a"], ["a", "b", "c"]])
def test_a_constant_has_only_its_required_edges(asia, method, states):
    cases = asia.to_frame().assign(K=pd.Categorical(["a"] * asia.rows, states))
    graph = cdmix.learn(cases, method=method, knowledge={"required": [["K", "asia"]]})
    assert [str(edge) for edge in graph.edges if "K" in edge[:2]] == ["K -> asia"]
    assert "No edges were sought for K, which never varied." in graph.notes


@pytest.mark.parametrize("method", SCORE_METHODS)
def test_a_treatment_that_only_the_experiment_gives_has_effects_and_no_causes(method):
    rng, treated = np.random.default_rng(0), np.arange(2400) < 400
    cases = pd.DataFrame({"Drug": treated, "Cured": rng.random(2400) < 0.2 + 0.5 * treated})
    cases = cases.assign(Rare=np.arange(2400) == 2000, manipulated=np.where(treated, "Drug", ""))
    parents = cdmix.learn(cases, method=method, dag=True).parents()
    assert parents["Drug"] == []
    assert "Drug" in parents["Cured"]


def test_pc_gives_a_dag_where_its_class_has_none():
    data = cdmix.simulate("hepar2", observe=2000)
    found, dag = (cdmix.learn(data, method="pc", dag=dag, jobs=1) for dag in (False, True))
    assert dag.kind == "dag"
    assert causal_order(dag.parents())
    assert "No DAG agrees" in dag.notes[-1]
    assert {frozenset(edge[:2]) for edge in dag.edges} == {frozenset(edge[:2]) for edge in found.edges}
    assert {edge for edge in found.edges if edge.type == "->"} <= set(dag.edges)


def test_pc_s_dag_has_no_forbidden_arc_where_their_reverses_make_a_cycle(asia):
    forbidden = [("either", "bronc"), ("bronc", "dysp"), ("dysp", "either")]
    data = asia.select(["either", "bronc", "dysp"])
    dag = cdmix.learn(data, method="pc", dag=True, knowledge={"forbidden": forbidden})
    assert dag.edges
    assert not {edge[:2] for edge in dag.edges} & set(forbidden)
    assert "Left out" in dag.notes[-1]


def test_pc_takes_max_parents(asia):
    assert "more parents than `max_parents=`" in " ".join(cdmix.learn(asia, method="pc", max_parents=1).notes)


def test_no_seed_is_the_default_seed():
    data = cdmix.simulate("alarm", observe=500)
    graphs = {cdmix.learn(data, method="hc", restarts=5, seed=seed, dag=None, jobs=1) for seed in (0, None, None, None)}
    assert len(graphs) == 1


@pytest.mark.parametrize("truth", [[("X", "Y")], [("M", "X"), ("X", "Y")]])
def test_the_directions_that_an_intent_settles_are_not_errors(tmp_path, truth):
    rng = np.random.default_rng(0)
    meant = rng.choice(["a", "b", ""], 3000)
    x = np.where((meant != "") & (rng.random(3000) < 0.8), meant, rng.choice(["a", "b"], 3000))
    cases = pd.DataFrame({"M": meant, "X": x, "Y": rng.random(3000) < np.where(x == "a", 0.2, 0.8)})
    data = cdmix.read(cases, intent={"M": "X"})
    for graph in cdmix.learn(data), cdmix.local(data, "X").graph:
        assert list(map(str, graph.edges)) == ["M -> X", "X -> Y"]
        cdmix.write_graph(graph, tmp_path / "graph.json")
        assert cdmix.compare(truth, tmp_path / "graph.json").shd == 0


def test_a_local_result_is_judged_by_the_true_neighbourhood(asia):
    # Lung and tub determine either, which hides its edges from the tests.
    assert [str(edge) for edge in cdmix.compare("asia", cdmix.local(asia, "xray").graph).missing] == ["either -> xray"]
    alarm = cdmix.simulate("alarm", observe=10_000)
    for method in "mmpc", "mmmb":
        assert cdmix.compare("alarm", cdmix.local(alarm, "STROKEVOLUME", method=method).graph).shd == 0
