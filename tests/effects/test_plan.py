import json
import random
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix.effects.planning.beliefs import Beliefs, entropy
from cdmix.effects.planning.doubts import graph_doubts
from cdmix.graphs.members import members
from tests.reference.dags import dag_of, random_dag, random_network
from tests.reference.measurements import measured
from tests.reference.planning import default_probabilities, direct_gain, fewest_experiments, random_chordal_dag
from tests.reference.posterior import adjacencies, dag_probabilities


def copies(arcs, faithful=0.85, variables=()):
    """Coins, each of which tends to copy its one parent."""
    parents = dag_of(arcs, variables).parents()
    copy = [[faithful, 1 - faithful], [1 - faithful, faithful]]
    tables = {name: copy if own else [0.5, 0.5] for name, own in parents.items()}
    return cdmix.Network(dict.fromkeys(parents, ("0", "1")), parents, tables)


def gains(plan):
    return dict(zip(plan.experiments.targets, plan.experiments.gain, strict=True))


def from_class(data, **settings):
    return cdmix.plan(data, method="class", **settings)


@pytest.fixture(scope="module")
def chain():
    return copies("A>B B>C").sample(2000)


@pytest.mark.parametrize(
    ("relation", "runs"),
    [(None, 150), (("A", "C"), 150), pytest.param(None, 2000, marks=pytest.mark.slow)],
)
def test_gains_agree_with_a_direct_simulation(relation, runs):
    data = cdmix.simulate(random_network(random.Random(0), dag_of("A>B B>C")), observe=30, manipulate={"C": 10})
    plan = cdmix.plan(data, cases=25, model="paper", **dict(zip("xy", relation or (), strict=False)))
    for row in plan.rows:
        gain, error = direct_gain(data, row.targets, 25, dag_probabilities, runs, np.random.default_rng(0), relation)
        assert row.gain == pytest.approx(gain, abs=3 * error + 0.04)


def test_gains_for_measurements_agree_with_a_direct_simulation():
    data = cdmix.LinearNetwork({("A", "B"): 0.8, ("B", "C"): -0.6}).sample(200)
    for row in cdmix.plan(data, cases=50).rows:
        gain, error = direct_gain(data, row.targets, 50, default_probabilities, 60, np.random.default_rng(0))
        assert row.gain == pytest.approx(gain, abs=3 * error + 0.08)


@pytest.mark.parametrize("kind", ["discrete", "continuous", "mixed"])
def test_large_experiments_give_the_entropy_of_their_outcomes(kind, chain):
    """A chain has three DAGs. Its middle tells them all apart, an end tells one from the others, and observing none."""
    rng = np.random.default_rng(1)
    b = rng.normal(size=2000) if kind == "continuous" else rng.random(2000) < 0.5
    data = measured({"A": b + rng.normal(size=2000), "B": b, "C": rng.normal(size=2000) - b})
    found = gains(from_class(chain if kind == "discrete" else data, cases=1000))
    assert found == pytest.approx({"B": np.log2(3), "A": 0.918, "C": 0.918, "": 0}, abs=0.06)


def test_observing_wins_where_only_it_can_help():
    data = copies("A>B", 0.62).sample(100)
    plan = cdmix.plan(data, knowledge={"tiers": [["A"], ["B"]]}, candidates="B", cases=200)
    assert list(gains(plan)) == ["", "B"]
    assert gains(plan)["B"] == 0 < gains(plan)[""]
    assert str(plan).startswith("Observe the next 200 cases")


def test_a_set_does_not_repeat_itself():
    data = copies("A>B B>C C>D D>E X>Y", 0.9).sample(3000)
    assert set(from_class(data).experiments.targets[:3]) == {"B", "C", "D"}
    plan = from_class(data, experiments=3)
    assert plan.rows[0].targets == ("C",)
    assert plan.rows[1].targets in {("X",), ("Y",)}
    assert sum(gains(plan).values()) <= plan.uncertainty + 1e-6
    settled = [pair for row in plan.rows for pair in row.settles]
    assert len(settled) == len(set(settled)) >= 3
    assert len(from_class(data, experiments=50, quick=True).rows) == 8


def test_the_cases_needed_do_settle_the_doubt():
    network = copies("A>B", 0.7)
    needed = cdmix.plan(network.sample(2000), model="paper", candidates="A").rows[0].settles["A", "B"]

    def settled(cases):
        trials = (cdmix.simulate(network, observe=2000, manipulate={"A": cases}, seed=seed) for seed in range(40))
        return np.mean([dag_probabilities(data)[adjacencies(2)[:, 0, 1]].sum() >= 0.95 for data in trials])

    assert settled(needed) >= 0.7 > settled(needed // 4)


@pytest.mark.parametrize("target", ["A", "B"])
def test_randomising_a_measurement_about_its_mean_settles_its_edge_as_planned(target):
    """At the cause, the new cases look just like the old, and could pass for a manipulation that failed."""

    def cases(count, rng, manipulated=""):
        a = rng.normal(size=count)
        b = rng.normal(0, 1.28, count) if manipulated == "B" else rng.normal(0.8 * a)
        return pd.DataFrame({"A": a, "B": b, "manipulated": manipulated})

    rng = np.random.default_rng(0)
    needed = cdmix.plan(cases(2000, rng), candidates=target).rows[0].settles["A", "B"]
    trials = (cdmix.read(pd.concat([cases(2000, rng), cases(needed, rng, target)])) for _ in range(20))
    assert needed <= 100
    assert np.mean([default_probabilities(data)[adjacencies(2)[:, 0, 1]].sum() >= 0.95 for data in trials]) >= 0.6


def test_an_experiment_is_not_repeated_for_fear_that_it_failed():
    """Randomising a hub leaves a little doubt about each of its edges, which only their other ends can remove."""
    star = cdmix.LinearNetwork({("hub", leaf): 0.8 for leaf in "ABCDE"})
    for seed in range(3):
        data = cdmix.simulate(star, observe=2000, manipulate={"hub": 300}, seed=seed)
        assert cdmix.plan(data, cases=300, quick=True).rows[0].label in "ABCDE"


def test_a_relation_ignores_other_doubts():
    data = copies("A>B B>C X>Y").sample(2000)
    plan = cdmix.plan(data, x="y", y="X", quick=True)
    assert set(plan.experiments.targets[:2]) == {"X", "Y"}
    assert gains(plan)["X"] > 0.9
    assert gains(plan)["B"] < 0.05
    assert plan.relation[:2] == ("Y", "X")
    assert "no doubt" in str(from_class(data, x="A", y="X"))


def test_knowledge_and_earlier_experiments_leave_nothing_to_learn(chain):
    assert not any(gains(from_class(chain, knowledge={"required": [["A", "B"]]})).values())
    assert not any(gains(from_class(cdmix.simulate(copies("A>B B>C"), observe=2000, manipulate={"B": 500}))).values())


def test_candidates_may_set_several_variables():
    found = gains(from_class(copies("A>B X>Y").sample(2000), candidates="y;a, A, A;B"))
    assert found == pytest.approx({"A;Y": 2, "A": 1, "": 0, "A;B": 0}, abs=0.03)


def test_members_are_drawn_from_the_whole_class():
    rng = random.Random(0)
    for _ in range(20):
        graph = cdmix.equivalence_class(random_dag(rng, 5))
        beliefs, names = Beliefs.of_class(graph, 400, 0), graph.variables
        pairs = [(names[a], names[b]) for a, b in beliefs.pairs]
        drawn = {frozenset(p[:: 3 - 2 * s] for p, s in zip(pairs, row, strict=True)) for row in beliefs.states.tolist()}
        every = {frozenset(edge[:2] for edge in dag.edges) for dag in members(graph)}
        assert drawn == every or (len(every) > 30 and drawn <= every)


def test_the_reference_finds_the_fewest_experiments():
    rng = random.Random(0)
    for dag in (random_chordal_dag(rng, 7) for _ in range(10)):
        sets = (names for size in range(7) for names in combinations(dag.variables, size))
        classes = ((names, cdmix.equivalence_class(dag, [(), *zip(names)])) for names in sets)
        assert fewest_experiments(dag) == next(len(names) for names, graph in classes if graph.edges == dag.edges)


def test_counts_columns_and_jobs_change_nothing(chain):
    frame = chain.to_frame()
    table = frame.groupby(["C", "A", "B"], observed=True).size().reset_index(name="n")
    plans = cdmix.plan(frame, quick=True, jobs=1), cdmix.plan(table, counts="n", quick=True, jobs=2)
    assert plans[0].to_json() == plans[1].to_json()


@pytest.mark.parametrize("method", ["posterior", "class"])
@pytest.mark.parametrize(
    "columns",
    [
        {"A": list("xyxy")},
        {"A": list("xyxy"), "B": list("uuuu")},
        {"A": ["x"], "B": ["u"]},
        {"T": list("ab" * 20), "Y": list("abbb" * 10), "manipulated": ["T"] * 40},
        {"A": [f"s{i % 90}" for i in range(900)], "B": [f"s{i % 90}" for i in range(900)]},
        {"A": np.sin(range(40)), "B": 2 * np.sin(range(40)), "C": np.cos(range(40)), "D": ["k"] * 40},
    ],
)
def test_odd_data_give_a_plan(columns, method):
    plan = cdmix.plan(pd.DataFrame(columns), method=method, cases=1, experiments=2, quick=True)
    assert all(0 <= row.gain <= plan.uncertainty + 0.05 for row in plan.rows)
    assert json.dumps(plan.to_json(), allow_nan=False)


def test_the_command(command, chain):
    chain.to_frame().rename(columns={"B": "<b>"}).to_csv("cases.csv", index=False)
    text = command("plan", "cases.csv", "--cases", 50).stdout
    assert text.startswith("Randomise <b> in the next 50 cases.")
    best = json.loads(command("plan", "cases.csv", "--json", "--method", "class").stdout)["experiments"][0]
    assert best["targets"] == "<b>"
    assert best["cases_needed"] == max(each["cases"] for each in best["settles"])
    assert "<b>" not in cdmix.plan("cases.csv", quick=True)._repr_html_()
    for words, message in [
        (["-x", "A"], "both X and Y"),
        (["-x", "A", "-y", "a"], "two different"),
        (["--cases", 0], "--cases is 0"),
        (["--experiments", -1], "--experiments is -1"),
        (["--candidates", "A,Z"], "'Z' is not a variable"),
    ]:
        result = command("plan", "cases.csv", *words)
        assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_hub_is_in_doubt_though_each_of_its_edges_is_nearly_sure():
    star = cdmix.equivalence_class(dag_of(" ".join(f"hub>G{i}" for i in range(250))))
    doubts = graph_doubts(Beliefs.of_class(star, 200, 0))
    assert sum(entropy(doubt.prior) for doubt in doubts) == pytest.approx(np.log2(251), rel=0.25)
