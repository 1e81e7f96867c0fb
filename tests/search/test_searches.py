import json
import os
import signal
import subprocess
import sys
from functools import partial
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

import cdmix
from cdmix import InputError
from cdmix.counting import expansion
from cdmix.search import greedy, iterated
from cdmix.search import methods as score_methods
from tests.places import CDMIX, ROOT
from tests.reference.greedy import hill_climb, neighbours, scorer
from tests.reference.networks import random_network
from tests.reference.score import random_data

learn_paper = partial(cdmix.learn, model="paper")
SEARCHES = ["hc", "tabu", "exact", "auto"]
SACHS_OPTIMUM = -31696.937993


@pytest.fixture(autouse=True)
def never_exact(monkeypatch):
    """On small data the default would be exact, and its search would go untested."""
    monkeypatch.setattr(score_methods, "_QUICK_EXACT", 0)


def mixed_cases(seed, size, rows=300):
    network = random_network(np.random.default_rng(seed), size, density=0.5)
    return cdmix.simulate(network, observe=rows, manipulate={"V0": rows // 3, "V1,V2": rows // 3}, seed=seed)


def arcs_of(graph):
    return frozenset(edge[:2] for edge in graph.edges)


def idle_arcs(data):
    """Those from a variable that never varies, or to one that does not in the cases that leave it alone."""
    cases = data.to_frame().query("count > 0" if data.weights is not None else "index >= 0")
    left_alone = {name: [name not in names.split(";") for names in cases.manipulated] for name in data.variables}
    pairs = product(data.variables, repeat=2)
    return {(a, b) for a, b in pairs if cases[a].nunique() < 2 or cases.loc[left_alone[b], b].nunique() < 2}


def every_dag(variables):
    for choice in product(*([(), ((a, b),), ((b, a),)] for a, b in combinations(variables, 2))):
        if nx.is_directed_acyclic_graph(nx.DiGraph(arcs := [arc for some in choice for arc in some])):
            yield frozenset(arcs)


@pytest.mark.parametrize("seed", range(15))
def test_hill_climbing_takes_the_path_of_the_plain_version(seed):
    data = mixed_cases(seed, 6)
    graph = learn_paper(data, method="hc", dag=True)
    assert arcs_of(graph) == hill_climb(data)
    assert graph.log_score == pytest.approx(scorer(data)(arcs_of(graph)), abs=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_every_search_ends_at_a_local_optimum_with_the_score_that_it_reports(seed):
    data = random_data(np.random.default_rng(seed), 7, [0, 3, 200, 900][seed % 4], weighted=seed >= 4)
    score, tolerance, idle = scorer(data, ess=5), 1e-7 + 1e-9 * data.cases, idle_arcs(data)
    for method, restarts in ("hc", 3), ("tabu", 0), ("tabu", 3), ("exact", None):
        graph = learn_paper(data, method=method, dag=True, ess=5, restarts=restarts)
        assert graph.log_score == pytest.approx(score(arcs_of(graph)), abs=tolerance)
        allowed = [arcs for arcs in neighbours(data.variables, arcs_of(graph)) if not arcs & idle]
        assert max(map(score, allowed), default=-np.inf) <= graph.log_score + tolerance


@pytest.mark.parametrize("seed", range(6))
def test_exact_search_matches_enumeration_with_and_without_knowledge(seed):
    data = mixed_cases(seed, 4)
    score, dags = scorer(data), list(every_dag(data.variables))
    assert learn_paper(data, method="exact").log_score == pytest.approx(max(map(score, dags)), abs=1e-7)
    knowledge = {"required": [["V3", "V0"]], "forbidden": [["V1", "V3"]], "tiers": [["V2"], ["V1"]]}
    allowed = [
        arcs
        for arcs in dags
        if ("V3", "V0") in arcs and not arcs & {("V1", "V3"), ("V1", "V2")} and len({b for _, b in arcs}) == len(arcs)
    ]
    graph = learn_paper(data, method="exact", dag=True, knowledge=knowledge, max_parents=1)
    assert arcs_of(graph) in allowed
    assert graph.log_score == pytest.approx(max(map(score, allowed)), abs=1e-7)


@pytest.mark.slow
def test_the_search_over_orders_finds_optima_that_hill_climbing_misses():
    reached = dict.fromkeys(["hc", "tabu", "auto"], 0)
    for seed in range(12):
        data = random_network(np.random.default_rng(seed), 12, density=0.3).sample(3000, seed=seed)
        optimum = learn_paper(data, method="exact").log_score
        for method in reached:
            found = learn_paper(data, method=method).log_score
            assert found <= optimum + 1e-6
            reached[method] += found >= optimum - 1e-6
    assert reached["hc"] <= reached["tabu"] < reached["auto"] >= 10


def test_a_search_whose_cache_fills_carries_on(alarm, monkeypatch):
    monkeypatch.setattr(iterated, "MOST_FAMILIES", 50)
    data = alarm.sample(1000, seed=1)
    graph = learn_paper(data, dag=True)
    assert graph.log_score == pytest.approx(cdmix.score(data, graph).log_score, abs=1e-6)
    assert graph.log_score > learn_paper(data, method="tabu").log_score


@pytest.mark.parametrize("seed", range(5))
def test_the_default_finds_the_optimum_on_sachs(shared, monkeypatch, seed):
    monkeypatch.undo()
    graph = learn_paper(shared / "data/sachs/sachs.interventional.txt", manipulated="INT", seed=seed)
    assert graph.log_score == pytest.approx(SACHS_OPTIMUM, abs=1e-6)


@pytest.mark.parametrize("method", SEARCHES)
@pytest.mark.parametrize("seed", range(4))
def test_knowledge_and_the_limit_on_parents_are_honoured(method, seed):
    data = mixed_cases(seed, 8, rows=2000)
    free = sorted(arcs_of(cdmix.learn(data, method="exact", dag=True)))
    required, forbidden = [free[0][::-1]], free[1:3]
    options = {"restarts": 5} if method in ("hc", "tabu") else {}
    knowledge = {"required": required, "forbidden": forbidden}
    arcs = arcs_of(cdmix.learn(data, method=method, dag=True, knowledge=knowledge, max_parents=2, **options))
    assert arcs >= set(required)
    assert arcs.isdisjoint(forbidden)
    assert nx.is_directed_acyclic_graph(graph := nx.DiGraph(list(arcs)))
    assert max(degree for _, degree in graph.in_degree) <= 2


@pytest.mark.parametrize("method", SEARCHES)
def test_only_a_manipulation_orients_a_lone_edge(alarm, method):
    observed = alarm.sample(2000).select(["HR", "CO"])
    mixed = cdmix.simulate(alarm, observe=1000, manipulate={"CO": 1000}).select(["HR", "CO"])
    learn = partial(cdmix.learn, method=method, **{"effort": 0.01} if method == "auto" else {})
    assert learn(observed).edges == (("CO", "HR", "--"),)
    assert learn(observed, dag=True).edges == (("CO", "HR", "->"),)
    assert learn(mixed).edges == (("HR", "CO", "->"),)


def test_the_causes_of_a_variable_set_in_every_row_are_reported_as_untested(alarm):
    graph = cdmix.learn(alarm.sample(500, manipulate=["HR"]), method="hc")
    assert "HR was manipulated in every case, so its causes are untested." in graph.notes
    assert graph.parents()["HR"] == []


@pytest.mark.slow
def test_cutting_weak_arcs_mends_what_the_search_over_orders_leaves(monkeypatch):
    samples = [cdmix.load_network("andes").sample(1000, seed=seed) for seed in range(3)]
    with_cuts = np.array([learn_paper(data, effort=0.2).log_score for data in samples])
    monkeypatch.setattr(greedy, "_SHARES_CUT", ())
    gains = with_cuts - [learn_paper(data, effort=0.2).log_score for data in samples]
    assert gains.min() >= 0
    assert gains.sum() > 1


@pytest.mark.parametrize("method", ["hc", "tabu", "auto"])
def test_threads_column_order_and_count_tables_change_nothing(alarm, monkeypatch, method):
    frame = cdmix.simulate(alarm, observe=1500, manipulate={"HR": 200, "SAO2": 200}).to_frame()
    expected = cdmix.learn(frame, method=method, jobs=1)
    monkeypatch.setattr(greedy, "_WORTH_THREADS", 0)
    assert cdmix.learn(frame[frame.columns[::-1]], method=method, jobs=2) == expected
    table = frame.groupby(list(frame), observed=True).size().reset_index(name="cases")
    assert cdmix.learn(table, counts="cases", method=method) == expected
    if method != "auto":  # Whose work follows the number of rows.
        monkeypatch.setattr(expansion, "_CASES_A_ROW", 0)
        assert cdmix.learn(table, counts="cases", method=method) == expected


@pytest.mark.parametrize("method", SEARCHES)
def test_the_command_gives_the_same_bytes_under_any_hash_seed(method):
    command = [*CDMIX, "learn", ROOT / "tests/inputs/tables/chain_exact.csv", "--method", method, "--json"]
    outputs = {subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"}
    (result,) = map(json.loads, outputs)
    assert result["kind"] == "cpdag"
    assert result["edges"] == [{"from": a, "to": b, "type": "--", "sign": "+"} for a, b in ("AB", "BC")]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "exact"}, r"at most 24 variables, and the data have 37.*[\d,]+ GB"),
        ({"method": "tabuu"}, "Did you mean 'tabu'"),
        ({"method": "hc", "alpha": 0.05}, "`alpha=` does not apply to hc"),
        ({"ess": 0}, "`ess=` is 0"),
        ({"method": "hc", "restarts": 1.5}, "whole number"),
        ({"knowledge": {"required": [["HR", "CO"]], "forbidden": [["HR", "CO"]]}}, "HR -> CO is both"),
    ],
)
def test_bad_settings_are_refused(alarm, settings, message):
    with pytest.raises(InputError, match=message):
        cdmix.learn(alarm.sample(50), **settings)


def test_ctrl_c_stops_a_long_search():
    script = (
        "import signal, cdmix; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "report = lambda done, total: print(done, flush=True);"
        "cdmix.learn(cdmix.load_network('alarm').sample(200_000), effort=10_000, progress=report)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range(5):
            process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
