"""The local methods and MMHC, on cases."""

import json
import math
import random
import weakref
from collections import Counter
from copy import copy

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

import cdmix
from cdmix.api.local import local
from cdmix.constraint.local.false_discoveries import screen
from cdmix.constraint.local.parents_children import SearchRules, find_candidates
from cdmix.constraint.local.result import Member, Neighbourhood
from cdmix.constraint.local.skeleton import LocalSkeleton
from cdmix.constraint.local.variants import LOCAL_METHODS
from cdmix.constraint.local.wrapper import prune
from cdmix.graphs.settings import Settings
from cdmix.independence.protocol import IndependenceTest, Sweep
from tests.reference.dags import random_dag, random_network
from tests.reference.g_squared import g_squared
from tests.reference.local import candidates


def noisy(rng, values, flips=0.15):
    return values ^ (rng.random(len(values)) < flips)


def frame_of(**columns):
    return pd.DataFrame(columns).astype(int).astype(str)


@pytest.fixture(scope="module")
def cases(alarm):
    return alarm.sample(10_000, seed=0)


@pytest.fixture
def chain():
    rng = np.random.default_rng(0)
    a = rng.random(2000) < 0.5
    b = noisy(rng, a)
    return frame_of(A=a, B=b, C=noisy(rng, b), N=rng.random(2000) < 0.5)


@pytest.mark.parametrize("heuristic", ["max-min", "hiton"])
def test_searches_in_lockstep_agree_with_the_published_algorithms(heuristic):
    rng = random.Random(0)
    for seed in range(15):
        test = g_squared(random_network(rng, random_dag(rng, 7), most_states=2).sample(2000, seed=seed))
        associated = {}
        for x in range(7):
            ranked = sorted((test.log_p(x, y), y) for y in range(7) if y != x)
            associated[x] = {y: log_p for log_p, y in ranked if log_p <= math.log(0.01)}
        for x, found in find_candidates(test, associated, {}, SearchRules(heuristic, 0.01, None)).items():
            assert set(found.members) == candidates(test, x, 0.01, heuristic)


def kinds_of_data(alarm):
    """They take different ways through the counting: bit sets, regimes, weights, and tables too large for either."""
    rng = np.random.default_rng(0)
    few = alarm.sample(300, seed=1).select(alarm.variables[:12])
    yield few
    yield cdmix.simulate(alarm, observe=500, manipulate={"CO": 200, "BP": 200}).select(alarm.variables[:12])
    yield cdmix.read(few.to_frame().astype(str).value_counts().reset_index(), counts="count")
    shared = rng.integers(60, size=3000)
    sizes = dict(zip("ABCDEFGHIJKL", [2, 2, 3, 3, 4, 6, 6, 10, 12, 20, 30, 60], strict=True))
    codes = {name: (shared + (rng.random(3000) < 0.3) * rng.integers(60, size=3000)) % n for name, n in sizes.items()}
    yield cdmix.Dataset({name: list(map(str, range(size))) for name, size in sizes.items()}, codes)


def random_sweeps(rng):
    for _ in range(150):
        x, newest, *variables = rng.sample(range(12), rng.randint(3, 12))
        pool, fixed = rng.randint(0, len(variables)), rng.randint(0, min(2, len(variables)))
        yield Sweep(
            x, newest, pool, fixed, variables, [rng.getrandbits(pool) & rng.getrandbits(pool) for _ in variables]
        )


def assert_same_answers(plain, compiled):
    for one, other in zip(plain, compiled, strict=True):
        assert one.untestable == other.untestable
        assert one.highest == pytest.approx(other.highest)


def test_compiled_sweeps_agree_with_one_test_at_a_time(alarm, monkeypatch):
    monkeypatch.setattr("cdmix.independence.compiled.test._WORTH_THREADS", 0)
    rng, answers = random.Random(0), []
    for data in kinds_of_data(alarm):
        sweeps = list(random_sweeps(rng))
        plain = IndependenceTest.sweep(g_squared(data), sweeps, 0.01)
        for threads in 1, 2:
            assert_same_answers(plain, g_squared(data, threads).sweep(sweeps, 0.01))
        answers += [pair for swept in plain for pair in zip(*swept, strict=True)]
    outcomes = Counter("untestable" if untestable else log_p > math.log(0.01) for log_p, untestable in answers)
    assert min(outcomes["untestable"], outcomes[True], outcomes[False]) > 100


def test_a_sweep_lets_clear_dependence_in_the_observed_cases_stand(alarm):
    frame = cdmix.simulate(alarm, observe=2000, manipulate={"LVEDVOLUME": 500}).select(alarm.variables[:12]).to_frame()
    data = cdmix.read(frame)
    mixed, observed = g_squared(data), g_squared(cdmix.read(frame[frame.manipulated == ""]))

    def log_ps(*question):
        first = observed.log_ps(*question)
        return np.where(first < math.log(0.01 * 0.01), first, mixed.log_ps(*question))

    sweeps = list(random_sweeps(random.Random(1)))
    in_turn = copy(mixed)
    in_turn.log_ps = log_ps
    plain = IndependenceTest.sweep(in_turn, sweeps, 0.01)
    assert_same_answers(plain, g_squared(data, observed_first=True).sweep(sweeps, 0.01))
    assert plain != mixed.sweep(sweeps, 0.01)


def test_earlier_calls_do_not_change_a_result(alarm):
    data = cdmix.simulate(alarm, observe=2000, manipulate={"CO": 500, "VENTLUNG": 500})
    requests = [{"method": "mmmb"}, {"alpha": 0.1}, {"knowledge": cdmix.Knowledge(required=[("FIO2", "HR")])}, {}]
    alone = [local(data.changed(), target, **request) for request in requests for target in data.variables]
    assert [local(data, target, **request) for request in requests for target in data.variables] == alone


def test_earlier_calls_do_not_keep_the_data_alive(chain):
    data = cdmix.read(chain)
    local(data, "B")
    kept = weakref.ref(data)
    del data
    assert kept() is None


def test_a_neighbour_that_could_not_be_tested_given_another_is_named():
    rng = np.random.default_rng(0)
    middle = rng.integers(40, size=300)
    frame = frame_of(A=noisy(rng, middle < 20, 0.2), M=middle, B=middle // 2 + rng.integers(4, size=300))
    found = local("s" + frame, "A")
    assert found.variables == ("B", "M")
    assert "too few cases to finish testing B" in found.notes[-1]


def test_the_screen_is_benjamini_and_hochbergs_rule():
    p_values = np.random.default_rng(0).random(2000) ** np.repeat([1, 12], [1900, 100])
    kept = screen({y: math.log(p_values[y]) for y in p_values.argsort() if p_values[y] <= 0.01}, 2000, 0.01)
    assert set(kept) == set(np.flatnonzero(false_discovery_control(p_values) <= 0.05))
    assert 0 < len(kept) < (p_values <= 0.01).sum()


def test_exploring_one_variable_finds_what_exploring_all_does(cases):
    one, every = (LocalSkeleton(g_squared(cases), Settings(cdmix.Knowledge().constraints(cases))) for _ in range(2))
    every.explore_all()
    for x in range(37):
        one.explore([x])
        assert one.candidates[x] == pytest.approx(every.candidates[x])


@pytest.mark.parametrize("method", ["mmmb", "hiton-mb"])
def test_a_blanket_in_alarm_has_each_role(cases, method):
    found = local(cases, "strokevolume", method=method)
    assert (found.causes, found.effects, found.spouses) == (("HYPOVOLEMIA", "LVFAILURE"), ("CO",), ("HR",))
    assert ("HR", "CO", "->") in found.graph.edges


def test_thousands_of_unrelated_variables_add_few_false_neighbours(chain):
    noise = np.random.default_rng(1).integers(2, size=(3000, len(chain)))
    codes = {name: chain[name].astype(int) for name in chain} | {f"X{i}": row for i, row in enumerate(noise)}
    data = cdmix.Dataset(dict.fromkeys(codes, "01"), codes)
    assert local(data, "B").variables == ("A", "C")
    # Each of these has about 30 chance associations at the level of a single test.
    assert sum(len(local(data, f"X{i}").variables) for i in range(20)) <= 3


def test_manipulations_orient_what_observation_cannot(garden):
    assert local(garden.sample(4000, seed=0), "Dose").unoriented == ("Crop", "Soil")
    found = local(cdmix.simulate(garden, observe=4000, manipulate={"Dose": 4000}), "Dose")
    assert (found.causes, found.effects) == (("Soil",), ("Crop",))
    assert {member.oriented_by for member in found.members} == {"manipulations"}


def test_knowledge_orients_adds_and_removes_neighbours(chain):
    assert local(chain, "B").unoriented == ("A", "C")
    found = local(chain, "B", knowledge=cdmix.Knowledge(tiers=[["A"], ["B"]]))
    assert [(m.role, m.oriented_by) for m in found.members] == [("cause", "knowledge"), ("effect", "rules")]
    for method in LOCAL_METHODS:
        assert "N" in local(chain, "B", method=method, knowledge=cdmix.Knowledge(required=[("N", "B")])).causes
    assert local(chain, "B", knowledge=cdmix.Knowledge(forbidden=[("A", "B"), ("B", "A")])).variables == ("C",)


def test_an_intent_is_a_cause_of_its_own_variable_only(chain):
    data = cdmix.read(chain, intent="A=B")
    assert local(data, "A").effects == ("B",)
    assert local(data, "C").causes == ("B",)


def test_too_few_cases_are_not_evidence_of_independence():
    few = frame_of(A=[0, 1, 0, 1], B=[0, 0, 1, 1], K=[0, 0, 0, 0])
    for method in LOCAL_METHODS:
        found = local(few, "A", method=method)
        assert (found.variables, local(few, "A", method=method, model="paper").variables) == ((), ("B",))
        assert "too few cases" in found.notes[0]
    assert local(few, "K").variables == ()


@pytest.mark.parametrize("method", LOCAL_METHODS)
def test_neither_the_order_of_the_data_nor_counts_nor_jobs_change_a_result(cases, method):
    frame = cases.select(cases.variables[:16]).to_frame().astype(str)
    counted = frame.iloc[::-1, ::-1].value_counts().reset_index()
    assert local(frame, "HR", method=method, jobs=1).variables == (
        local(counted, "HR", method=method, counts="count", jobs=2).variables
    )
    assert local(frame, "HR", method=method) == local(frame.iloc[::-1, ::-1], "HR", method=method)


def test_the_classifier_keeps_a_spouse_that_helps_and_drops_a_cause_that_adds_nothing():
    rng = np.random.default_rng(0)
    cause, spouse = rng.random((2, 5000)) < 0.5
    target = noisy(rng, cause, 0.3)
    frame = frame_of(Cause=cause, T=target, Spouse=spouse, Sum=target.astype(int) + spouse)
    members = (
        Member("Cause", "cause", -50),
        Member("Spouse", "spouse", -60, None, ("Sum",)),
        Member("Sum", "effect", -70),
    )
    found = prune(Neighbourhood("T", "hiton", members), cdmix.read(frame), 0, lambda *_: None)
    assert (found.variables, found.dropped) == (("Spouse", "Sum"), members[:1])


def test_cases_that_set_the_target_do_not_train_the_classifier(chain):
    blanket = local(chain, "B", method="hiton-mb")
    # Were these used, A would be no help at all.
    contrary = chain.assign(A=chain.A.map({"0": "1", "1": "0"}), manipulated="B")
    data = cdmix.read(pd.concat([chain.assign(manipulated=""), contrary]))
    assert prune(blanket, data, 0, lambda *_: None).variables == ("A", "C")


def test_progress_never_goes_back_and_reaches_its_end(cases):
    for run in (
        lambda progress: local(cases, "HR", method="hiton", progress=progress),
        lambda progress: cdmix.learn(cases, method="mmhc", progress=progress),
    ):
        calls = []
        run(lambda done, total, calls=calls: calls.append((done, total)))
        assert calls == sorted(calls)
        assert {total for _, total in calls} == {calls[-1][0]}


def test_mmhc_recovers_most_of_alarm_and_reports_its_score(cases, alarm):
    graph = cdmix.learn(cases, method="mmhc", dag=True)
    found, truth = {frozenset(edge[:2]) for edge in graph.edges}, set(map(frozenset, alarm.arcs))
    assert len(found - truth) <= 2
    assert len(truth - found) <= 7
    paper = cdmix.learn(cases, method="mmhc", model="paper", dag=True)
    assert paper.log_score == pytest.approx(cdmix.score(cases, graph=paper).log_score)
    assert graph == cdmix.learn(cases.select(cases.columns[::-1]), method="mmhc", dag=True, jobs=1)


def test_mmhc_honours_knowledge_and_manipulations(chain, garden):
    known = cdmix.Knowledge(required=[("N", "C")], forbidden=[("A", "B"), ("B", "A")])
    edges = cdmix.learn(chain, method="mmhc", knowledge=known).edges
    assert ("N", "C", "->") in edges
    assert {"A", "B"} not in [set(edge[:2]) for edge in edges]
    mixed = cdmix.simulate(garden, observe=4000, manipulate={"Dose": 4000})
    assert {edge[:2] for edge in cdmix.learn(mixed, method="mmhc").edges if edge.type == "->"} == set(garden.arcs)


def test_the_command_prints_and_writes_the_neighbourhood(command, chain, tmp_path):
    chain.rename(columns={"A": "<A>"}).to_csv(tmp_path / "cases.csv", index=False)
    result = json.loads(command("local", "cases.csv", "--target", "b", "--json", "-o", "near.csv").stdout)
    assert (result["target"], result["variables"]) == ("B", ["<A>", "C"])
    assert cdmix.read_graph(tmp_path / "near.csv").edges == (("<A>", "B", "--"), ("B", "C", "--"))
    assert "2 variables are adjacent to B." in command("local", "cases.csv", "--target", "B").stdout
    assert "&lt;A&gt;" in local(tmp_path / "cases.csv", "B")._repr_html_()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--target", "Z"], "'Z' is not a variable"),
        (["--target", "B", "--alpha", "2"], "--alpha is 2"),
        (["--target", "B", "--max-conditioning", "-1"], "--max-conditioning is -1"),
        (["--target", "B", "-o", "near.bif"], "a whole network"),
    ],
)
def test_bad_requests_are_refused(command, chain, tmp_path, words, message):
    chain.to_csv(tmp_path / "cases.csv", index=False)
    result = command("local", "cases.csv", *words)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(("column", "message"), [([0, 1, 2], "too few cases"), ([0, 1] * 50, "are associated")])
def test_mmhc_refuses_pairs_that_would_not_fit_in_memory(column, message):
    names = [f"X{i}" for i in range(8000)]
    with pytest.raises(cdmix.InputError, match=message):
        cdmix.learn(
            cdmix.Dataset(dict.fromkeys(names, "abc"), dict.fromkeys(names, column)), method="mmhc", model="paper"
        )
