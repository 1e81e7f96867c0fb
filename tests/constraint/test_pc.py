import csv
import random
from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest

from cdmix import load_network
from cdmix.constraint import pools, skeleton
from cdmix.constraint.fci import learn_fci
from cdmix.constraint.pc import learn_pc, pc
from cdmix.data.dataset import Dataset
from cdmix.graphs.equivalence import equivalence_class
from cdmix.graphs.graph import Graph, causal_order
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.settings import Settings
from cdmix.networks.sampling import draw_cases
from cdmix.runtime.errors import InputError
from tests.places import ROOT
from tests.reference.dags import dag_of, random_dag, random_targets
from tests.reference.oracle import Oracle


def dataset(columns, **more):
    coded = {name: np.unique(column, return_inverse=True) for name, column in columns.items()}
    states = {name: list(map(str, found)) for name, (found, _) in coded.items()}
    return Dataset(states, {name: codes for name, (_, codes) in coded.items()}, **more)


def table(name):
    with (ROOT / "tests/inputs/tables" / name).open() as file:
        return {header: cells for header, *cells in zip(*csv.reader(file), strict=True) if header != "manipulated"}


def settings_for(variables, max_parents=None, knowledge=None, **more):
    names_only = dataset({name: [0] for name in variables})
    return Settings((knowledge or Knowledge()).constraints(names_only, max_parents), **more)


def ask(oracle, **options):
    return pc(oracle, settings_for(oracle.variables, **options))


def learn(data, knowledge=None, **more):
    return learn_pc(data, Settings((knowledge or Knowledge()).constraints(data), **more))


def text(graph):
    return ", ".join(map(str, graph.edges))


def distance(truth, guess):
    truths, guesses = ({frozenset(edge[:2]): edge for edge in graph.edges} for graph in (truth, guess))
    return sum(truths.get(pair) != guesses.get(pair) for pair in truths.keys() | guesses.keys())


def test_the_tutorials_trace():
    oracle = Oracle(dag_of("A>B B>C B>D C>E D>E"))
    sizes = [len(skeleton.find_skeleton(oracle, 0.01, max_conditioning=size).edges()) for size in range(3)]
    assert sizes == [10, 6, 5]
    a, b, c, d, e = range(5)
    expected = {(a, c): (b,), (a, e): (b,), (a, d): (b,), (c, d): (b,), (b, e): (c, d)}
    assert skeleton.find_skeleton(oracle, 0.01).separating_sets(expected) == expected
    assert text(ask(oracle)) == "A -- B, B -- C, B -- D, C -> E, D -> E"


def test_an_oracle_gives_the_interventional_equivalence_class():
    rng = random.Random(0)
    for _ in range(1000):
        dag = random_dag(rng, rng.randint(2, 8))
        targets = random_targets(rng, dag.variables)
        found = ask(Oracle(dag, targets))
        assert (found.edges, found.targets) == (equivalence_class(dag, targets).edges, targets)
        assert not any(found.details.values())


def test_nothing_is_oriented_wrongly_without_observed_cases():
    rng, types = random.Random(1), Counter()
    for _ in range(1000):
        dag = random_dag(rng, rng.randint(3, 7))
        targets = random_targets(rng, dag.variables, observed=False, most_regimes=4, most_targets=4)
        testable = {edge for edge in dag.edges if any(edge.target not in names for names in targets)}
        found = ask(Oracle(dag, targets))
        assert {frozenset(edge[:2]) for edge in found.edges} == {frozenset(edge[:2]) for edge in testable}
        assert {edge for edge in found.edges if edge.type == "->"} <= testable
        assert not found.details["conflicts"]
        types.update(edge.type for edge in found.edges)
    assert types["->"] > 5 * types["--"]


def test_true_knowledge_narrows_the_class():
    rng = random.Random(2)
    for _ in range(300):
        dag = random_dag(rng, rng.randint(3, 7))
        arcs, order = [edge[:2] for edge in dag.edges], causal_order(dag.parents())
        knowledge = Knowledge(
            [arc for arc in arcs if rng.random() < 0.15],
            [arc for arc in permutations(dag.variables, 2) if arc not in arcs and rng.random() < 0.3],
            [order[:1], order[-2:]] if rng.random() < 0.3 else [],
        )
        settings = settings_for(dag.variables, knowledge=knowledge)
        assert pc(Oracle(dag), settings).edges == equivalence_class(dag, None, settings.constraints).edges


def test_tests_that_fit_no_dag_give_no_cycle_and_do_not_depend_on_the_order():
    rng, against = random.Random(3), Counter()
    for _ in range(200):
        with_cycles = [rng.sample(pair, 2) for pair in combinations(range(10), 2) if rng.random() < 0.25]
        target, results = rng.randrange(20), []
        for _ in range(2):
            names = [f"{rng.random():.6f}_{i}" for i in range(10)]
            system = Graph.of("dag", names, [(names[a], names[b]) for a, b in with_cycles])
            found = ask(Oracle(system, [(), names[target : target + 1]], hidden=names[:1]))
            causal_order(found.parents())
            results.append({frozenset(name[-1] for name in edge[:2]) for edge in found.edges})
            results.append({(a[-1], b[-1]) for a, b, type in found.edges if type == "->"})
            against.update(conflict["against"] for conflict in found.details["conflicts"])
        assert results[:2] == results[2:]
    assert against.keys() >= {"cycle", "colliders", "rules", "manipulations"}


def test_a_weak_chain_is_not_taken_for_a_collider():
    a, first, second = np.indices((2, 20, 20)).reshape(3, -1)
    b = a ^ (first < 8)
    found = learn(dataset({"A": a, "B": b, "C": b ^ (second < 8)}))
    assert (text(found), found.details["ambiguous"]) == ("A -- B, B -- C", [["A", "B", "C"]])


def test_forbidding_an_edge_invents_no_collider():
    found = learn(dataset(table("chain_exact.csv")), Knowledge(forbidden=[("A", "C"), ("C", "A")]))
    assert text(found) == "A -- B, B -- C"


def test_a_required_arc_stays_though_a_test_would_remove_it():
    assert "A -> C" in text(learn(dataset(table("chain_exact.csv")), Knowledge(required=[("A", "C")])))


def test_conflicting_colliders_are_reported_in_every_column_order():
    columns = table("conflicting_colliders.csv")
    for order in permutations(columns):
        found = learn(dataset({name: columns[name] for name in order}))
        assert text(found) == "A -> B, B -- C, D -> C"
        assert found.details["conflicts"] == [
            {"from": "B", "to": "C", "source": "colliders", "against": "colliders", "outcome": "undirected"}
        ]
        assert "conflicts on the direction of B -- C" in found.notes[0]


def test_knowledge_overrules_a_collider_and_says_so():
    found = ask(Oracle(dag_of("A>B C>B")), knowledge=Knowledge(tiers=[["B"], ["A"]]))
    assert text(found) == "B -> A, B -- C"
    assert found.notes == ("Other evidence conflicts with B -> A. The direction given follows the knowledge.",)


def test_forbidden_arcs_cannot_force_a_cycle():
    found = ask(Oracle(dag_of("A>B B>C A>C")), knowledge=Knowledge(forbidden=[("B", "A"), ("C", "B"), ("A", "C")]))
    assert {conflict["against"] for conflict in found.details["conflicts"]} == {"cycle"}
    assert text(found) == "A -- B, A -- C, B -- C"


def test_an_intent_acts_only_on_its_target():
    rng = np.random.default_rng(0)
    intent, keen = rng.random((2, 5000)) < 0.5
    taken = (intent & keen) ^ (rng.random(5000) < 0.1)
    outcome = rng.random(5000) < 0.1 + 0.4 * taken + 0.4 * keen
    found = learn(dataset({"M": intent, "X": taken, "Y": outcome}, intents={"M": "X"}))
    assert [str(edge) for edge in found.edges if "M" in edge] == ["M -> X"]


def test_full_compliance_does_not_hide_the_effect():
    rng = np.random.default_rng(0)
    taken = rng.random(1000) < 0.5
    data = dataset({"M": taken, "X": taken, "Y": taken ^ (rng.random(1000) < 0.3)}, intents={"M": "X"})
    assert text(learn(data)) == "M -> X, X -> Y"


@pytest.mark.parametrize("target", "XY")
def test_setting_one_state_orients_an_edge(target):
    rng, regime = np.random.default_rng(0), np.arange(2000) % 2
    x = (rng.random(2000) < 0.5) | (regime * (target == "X"))
    y = (x ^ (rng.random(2000) < 0.2)) | (regime * (target == "Y"))
    assert text(learn(dataset({"X": x, "Y": y}, regimes=[(), target], regime=regime))) == "X -> Y"


def test_a_tiny_experiment_that_shows_nothing_orients_nothing():
    x = np.arange(1004) % 2
    y = x ^ (np.arange(1004) % 5 < 2)
    assert text(learn(dataset({"X": x, "Y": y}, regimes=[(), "X"], regime=(np.arange(1004) >= 1000) * 1))) == "X -- Y"


def test_a_variable_set_in_every_case_has_untested_causes():
    found = ask(Oracle(dag_of("A>B B>C"), [["B"]]))
    assert (text(found), found.notes) == ("B -> C", ("B was manipulated in every case, so its causes are untested.",))


@pytest.mark.parametrize(("model", "edges"), [("default", ""), ("paper", "A -- B")])
def test_a_pair_with_few_cases_is_listed_as_untested_but_a_constant_is_not(model, edges):
    found = learn(dataset({"A": [0, 0, 1, 1], "B": [0, 1, 0, 1], "C": [0, 0, 0, 0]}), model=model)
    assert (text(found), found.details["untested"]) == (edges, [["A", "B"]])
    assert "too few cases" in found.notes[0]


@pytest.mark.parametrize("learner", [learn_pc, learn_fci])
def test_an_edge_that_could_never_be_tested_makes_no_collider(learner):
    a, b, noise = np.indices((2, 6, 10)).reshape(3, -1)
    # B with Z has 25 degrees of freedom, which 120 cases cannot test.
    data = dataset({"A": a, "B": b, "Z": np.where(noise < 9, (b + a) % 2 + 2 * a, 4 + b % 2)})
    found = learner(data, Settings(Knowledge().constraints(data), "paper"))
    assert ([edge[:2] for edge in found.edges], found.details["untested"]) == ([("A", "Z"), ("B", "Z")], [["B", "Z"]])
    assert ">" not in text(found)


def test_a_limit_on_parents_that_the_tests_contradict_is_noted():
    assert "leave D with more parents" in ask(Oracle(dag_of("A>D B>D C>D")), max_parents=2).notes[0]


def test_a_hub_does_not_take_exponential_time(monkeypatch):
    monkeypatch.setattr(pools, "MOST_SUBSETS", 50)
    oracle = Oracle(dag_of(" ".join(f"Hub>V{i}" for i in range(10))))
    assert "sets of 3 or more neighbours of Hub" in ask(oracle).notes[0]
    assert not ask(oracle, max_conditioning=4).notes


def test_too_many_associated_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(skeleton, "MOST_ASSOCIATED", 5)
    with pytest.raises(InputError, match="6 pairs of variables"):
        ask(Oracle(Graph.of("dag", "", combinations("ABCD", 2))))


def test_experiments_bring_alarm_closer_to_the_truth(alarm):
    truth = Graph.of(
        "dag", alarm.variables, [(cause, name) for name in alarm.variables for cause in alarm.parents[name]]
    )
    observed, experiments = [((), 5000)], [(name, 100) for name in alarm.variables]
    without, with_them = (
        sum(distance(truth, learn(draw_cases(alarm, groups, (), seed))) for seed in range(5))
        for groups in (observed, observed + experiments)
    )
    assert with_them < without


def test_randomising_every_variable_orients_nearly_every_edge():
    sachs = load_network("sachs")
    groups = [((), 5000), *((name, 700) for name in sachs.variables)]
    graphs = [learn(draw_cases(sachs, groups, (), seed)) for seed in range(5)]
    assert sum(distance(Graph.of("dag", sachs.variables, sachs.arcs), graph) for graph in graphs) <= 5


def test_threads_change_nothing_and_progress_only_rises(alarm):
    data, steps = draw_cases(alarm, [((), 2000), ("HR", 200), (["CO", "PAP"], 200)], (), 0), []
    assert learn(data, threads=2, progress=lambda done, total: steps.append(done / total)) == learn(data)
    assert steps == sorted(steps)
    assert steps[0] < steps[-1] == 1
