import json
import os
import random
import subprocess
import sys
from collections import Counter
from itertools import combinations, permutations
from unittest.mock import patch

import networkx as nx
import pandas as pd
import pytest

import cdmix
from cdmix.api.simulate import simulate
from cdmix.constraint.fci import fci as fci_with
from cdmix.constraint.fci import possible_dsep, rules
from cdmix.constraint.skeleton import find_skeleton
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph, causal_order
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.settings import Settings
from tests.places import ROOT
from tests.reference.ancestral import ancestors, brute_force_pag, false_marks, marks_of, true_mag
from tests.reference.dags import dag_of, random_dag, random_targets
from tests.reference.oracle import Oracle

TABLES = ROOT / "tests/inputs/tables"
# X and Y are separated only by U, V and Z together, and Z is adjacent to neither.
DISTANT = "Z>U Z>V U>Y V>X h>X h>U i>Y i>V"


def shown(graph):
    return ", ".join(map(str, graph.edges))


def oracle_of(arcs, targets=((),)):
    """Variables named s or t are selected on, and the others in lower case are hidden."""
    dag = dag_of(arcs)
    return Oracle(dag, targets, [name for name in dag.variables if name.islower()], {"s", "t"} & set(dag.variables))


def constraints_of(test, intents=None, **knowledge):
    data = Dataset(dict.fromkeys(test.variables, "0"), {name: [0] for name in test.variables}, intents=intents)
    return Knowledge(**knowledge).constraints(data)


def fci(test, constraints=None, **settings):
    return fci_with(test, Settings(constraints or constraints_of(test), **settings))


def without_rule(rule, test, **options):
    with patch.object(rules, "STAGES", [[other for other in stage if other is not rule] for stage in rules.STAGES]):
        return fci(test, **options)


def random_system(rng, measured, density, selecting=(0, 0, 1, 2)):
    """A DAG with up to three hidden common causes and some selection variables, and their names."""
    dag = random_dag(rng, measured, density)
    hidden, selection = "hij"[: rng.randint(0, 3)], "stuvw"[: rng.choice(selecting)]
    arcs = [(cause, name) for cause in hidden for name in rng.sample(dag.variables, 2)]
    arcs += [(name, effect) for effect in selection for name in rng.sample(dag.variables, 2)]
    return Graph.of("dag", dag.variables, [*dag.edges, *arcs]), list(hidden), list(selection)


def test_the_pag_is_what_all_equivalent_ancestral_graphs_share():
    rng, types = random.Random(0), Counter()
    for density, selecting in [(0.3, (0, 0, 1, 2))] * 100 + [(0.05, (4, 5))] * 60:
        dag, hidden, selection = random_system(rng, 5, density, selecting)
        test = Oracle(dag, hidden=hidden, selection=selection)
        if len(true_mag(dag, test.variables, selection)) <= 2 * 6:
            graph = fci(test)
            assert marks_of(graph) == brute_force_pag(dag, test.variables, selection)
            assert not graph.details["conflicts"]
            types.update(edge.type for edge in graph.edges)
    assert len(types) == 6


@pytest.mark.parametrize(
    ("rule", "arcs"),
    [
        (rules.away_from_collider, "A>C B>C C>D"),
        (rules.away_from_cycle, "B>E C>A C>B D>B h>A h>B i>A i>E"),
        (rules.double_triangle, "D>A D>C A>B C>B D>B"),
        (rules.discriminating_path, "D>A B>A A>C B>C"),
        (rules.discriminating_path, "D>A h>A h>B i>B i>C A>C"),
        (rules.circle_cycle, "A>B B>C C>D A>s D>s"),
        (rules.beside_selection, "A>B B>C C>D A>s D>s A>E B>E C>E D>E"),
        (rules.away_from_tail, "A>B B>C C>D A>s D>s A>E E>F"),
        (rules.path_around, "A>B A>C B>D C>D"),
        (rules.two_paths_to_parents, "A>C A>D B>A B>D B>E D>C D>E E>C"),
    ],
)
def test_each_rule_finds_true_marks_that_the_others_miss(rule, arcs):
    test = oracle_of(arcs)
    whole = fci(test)
    assert marks_of(whole) == brute_force_pag(dag_of(arcs), test.variables, {"s"} & set(arcs))
    assert without_rule(rule, test).edges != whole.edges


def test_a_chain_of_tails_completes_a_triangle():
    test = oracle_of("A>B B>C A>C")
    known = constraints_of(test, required=[["A", "B"], ["B", "C"]])
    assert "A -> C" in shown(fci(test, constraints=known))
    assert "A o-> C" in shown(without_rule(rules.chain_of_tails, test, constraints=known))


def test_causal_learn_agrees_or_differs_as_the_manual_explains():
    outcomes = Counter()
    for case in json.loads((ROOT / "tests/inputs/causal_learn_pags.json").read_text())["cases"]:
        dag, selection = dag_of(case["arcs"], case["variables"].split()), case["selection"].split()
        test, theirs = Oracle(dag, hidden=case["hidden"].split(), selection=selection), {}
        for a, at_a, at_b, b in case["pag"].split():
            theirs[b, a], theirs[a, b] = at_a.replace("<", ">"), at_b
        graph = fci(test)
        assert marks_of(graph).keys() == theirs.keys()
        assert not false_marks(graph, dag, selection)
        if marks_of(graph) == theirs:
            outcomes["same"] += 1
        elif ">" in theirs.values():
            ours, fewer = marks_of(graph), marks_of(without_rule(rules.path_around, test))
            assert {(ours[end], mark, fewer[end]) for end, mark in theirs.items() if mark != ours[end]} == {
                tuple("-oo")
            }
            outcomes["it misses R9"] += 1
        else:
            # With no collider and no chordless cycle, each edge points either way in some equivalent DAG.
            assert set(marks_of(graph).values()) == {"o"}
            assert set(theirs.values()) <= {"o", "-"}
            assert nx.is_chordal(nx.Graph(list(theirs)))
            outcomes["it misapplies R5"] += 1
    assert outcomes == {"same": 145, "it misses R9": 2, "it misapplies R5": 3}


def test_possible_d_sep_removes_edges_that_neighbours_cannot():
    rng, needed = random.Random(0), 0
    for _ in range(200):
        order = "hijZWUTVRXYQs"
        extra = [(a, b) for a, b in combinations(order, 2) if b not in "hij" and rng.random() < 0.06]
        dag = Graph.of("dag", order, [*dag_of(DISTANT).edges, *extra])
        test = Oracle(dag, hidden="hij", selection="s")
        graph, truth = fci(test), true_mag(dag, test.variables, "s")
        assert marks_of(graph).keys() == truth.keys()
        assert not false_marks(graph, dag, "s")
        needed += len(find_skeleton(test, 0.01).edges()) > len(graph.edges)
    assert needed > 20


def test_a_search_that_was_cut_short_says_so_and_can_be_extended(monkeypatch):
    monkeypatch.setattr(possible_dsep, "MOST_SETS", 1)
    short, extended = fci(oracle_of(DISTANT)), fci(oracle_of(DISTANT), max_conditioning=3)
    assert ("X", "Y") in marks_of(short)
    assert "X -- Y" in short.notes[0]
    assert ("X", "Y") not in marks_of(extended)
    assert not extended.notes


def test_the_tutorials_tests_reveal_a_hidden_confounder():
    assert shown(fci(oracle_of("SE>SM gene>SM gene>LC OC>LC"))) == "LC <-> SM, OC o-> LC, SE o-> SM"


@pytest.mark.parametrize("observed", [True, False])
def test_no_mark_is_false_under_manipulations(observed):
    rng, gained = random.Random(0), 0
    for _ in range(400):
        dag, hidden, selection = random_system(rng, rng.randint(3, 8), rng.uniform(0.15, 0.5))
        free = set(dag.variables) - ancestors(dag.parents(), selection)
        test = Oracle(dag, random_targets(rng, free, observed) if free else [()], hidden, selection)
        graph = fci(test)
        assert not false_marks(graph, dag, selection)
        assert not graph.details["conflicts"]
        marks, before = marks_of(graph), marks_of(fci(Oracle(dag, [()], hidden, selection)))
        gained += sum(mark != "o" and before.get(end) == "o" for end, mark in marks.items())
        if observed:
            assert marks.keys() == before.keys()
            assert all(mark in ("o", marks[end]) for end, mark in before.items())
    assert gained > 400


def test_manipulating_each_variable_in_turn_leaves_no_circle_without_hidden_causes():
    rng = random.Random(0)
    for _ in range(30):
        dag = random_dag(rng, 6)
        assert fci(Oracle(dag, [(), *([name] for name in dag.variables)])).edges == dag.edges


@pytest.mark.parametrize(
    ("arcs", "targets", "expected"),
    [
        ("A>B B>C", ["", "B"], "A o-> B, B -> C"),
        ("A>B h>A h>B", ["", "A"], "A -> B"),
        ("h>A h>B", ["", "A", "B"], "A <-> B"),
        ("h>A A>B", ["", "h"], "A -> B"),
        ("A>C B>C", ["", "AB"], "A -> C, B -> C"),
        ("T>A A>C B>C", ["T"], "A -> C, B o-> C, T -> A"),
        # X and B are independent in both regimes, yet A is no collider.
        ("X>A A>B", ["A", "B"], "A -> B, X o-> A"),
    ],
)
def test_what_manipulations_reveal(arcs, targets, expected):
    assert shown(fci(oracle_of(arcs, targets))) == expected


def test_true_knowledge_adds_marks_and_none_is_false():
    rng, gained = random.Random(0), 0
    for _ in range(200):
        dag, hidden, _ = random_system(rng, 6, 0.35, selecting=[0])
        test = Oracle(dag, hidden=hidden)
        order = [name for name in causal_order(dag.parents()) if name in test.variables]
        known = constraints_of(
            test,
            tiers=[order[:1], order[4:]],
            forbidden=[(b, a) for a, b in combinations(order, 2) if rng.random() < 0.1],
            required=[(a, b) for a, b, _ in dag.edges if a in order and rng.random() < 0.1],
        )
        graph = fci(test, constraints=known)
        assert not false_marks(graph, dag)
        assert not graph.details["conflicts"]
        gained += shown(fci(test)).count("o") - shown(graph).count("o")
    assert gained > 200


def test_an_intent_shows_an_effect_despite_confounded_compliance():
    test = oracle_of("M>X X>Y h>X h>Y")
    assert shown(fci(test, constraints=constraints_of(test, {"M": "X"}))) == "M -> X, M -> Y, X -> Y"


def test_forbidding_an_arc_gives_an_arrowhead_but_no_tail():
    path, options = TABLES / "chain_exact.csv", {"method": "fci", "columns": ["A", "B"]}
    assert shown(cdmix.learn(path, knowledge={"forbidden": [["B", "A"]]}, **options)) == "A o-> B"
    assert shown(cdmix.learn(path, knowledge={"forbidden": [["B", "A"], ["A", "B"]]}, **options)) == "A <-> B"


def test_a_required_arc_is_kept_though_its_ends_are_separated():
    assert "A -> C" in shown(
        cdmix.learn(TABLES / "chain_exact.csv", method="fci", knowledge={"required": [["A", "C"]]})
    )


def test_knowledge_wins_a_conflict_which_is_reported():
    test = oracle_of("A>B C>B")
    graph = fci(test, constraints=constraints_of(test, required=[["B", "A"]]))
    assert "B -> A" in shown(graph)
    assert {"from": "A", "to": "B", "type": "o->", "source": "colliders"} in graph.details["conflicts"]
    assert "A o-> B" in graph.notes[0]


def test_no_path_of_arcs_joins_a_forbidden_pair():
    test = oracle_of("A>C B>C C>D D>E")
    for knowledge in {"forbidden": [["C", "E"]]}, {"tiers": [["E"], ["C"]]}:
        graph = fci(test, constraints=constraints_of(test, **knowledge))
        assert "C" not in ancestors(graph.parents(), ["E"])
        assert graph.details["conflicts"]


@pytest.mark.parametrize(
    ("file", "expected"),
    [("chain_exact.csv", "A o-o B, B o-o C"), ("conflicting_colliders.csv", "A o-> B, B <-> C, D o-> C")],
)
def test_the_order_of_columns_does_not_matter(file, expected):
    frame = pd.read_csv(TABLES / file, dtype=str)
    assert {shown(cdmix.learn(frame[list(order)], method="fci")) for order in permutations(frame)} == {expected}


def test_renaming_the_variables_changes_nothing_on_a_sample(alarm):
    data = alarm.sample(3000, hide=["HR", "INTUBATION"], seed=0)
    new = dict(zip(data.variables, reversed(data.variables), strict=True))
    renamed = cdmix.learn(data.to_frame().rename(columns=new), method="fci")
    assert {(new[a], new[b]): m for (a, b), m in marks_of(renamed).items()} == marks_of(cdmix.learn(data, method="fci"))


def test_noisy_samples_give_no_cycle_and_experiments_add_true_marks(alarm):
    truth, right = Graph.of("dag", alarm.variables, alarm.arcs), Counter()
    for seed in range(3):
        for each in 0, 200:
            data = simulate(
                alarm, observe=3000, manipulate=dict.fromkeys(alarm.variables if each else (), each), seed=seed
            )
            graph = cdmix.learn(data, method="fci")
            marks, parents = marks_of(graph), graph.parents()
            assert not any(mark == ">" and b in ancestors(parents, [a]) for (a, b), mark in marks.items())
            settled, false = sum(mark != "o" for mark in marks.values()), len(false_marks(graph, truth))
            assert false < 0.15 * settled
            right[each] += settled - false
    assert right[200] > right[0]


@pytest.mark.parametrize("method", ["fci", "lcd"])
def test_progress_only_rises_and_ends_full(alarm, method):
    shares = []
    cdmix.learn(alarm.sample(2000), method=method, progress=lambda done, total: shares.append(done / total))
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == 1


def test_the_hash_seed_changes_nothing(alarm, tmp_path):
    simulate(alarm, observe=1000, manipulate={"CO": 200, "PAP,TPR": 200}, hide=["HR"]).to_frame().to_csv(
        tmp_path / "cases.csv", index=False
    )
    script = "import cdmix; print([cdmix.learn('cases.csv', method=m).to_json() for m in ('pc', 'fci', 'lcd')])"
    runs = ({"env": os.environ | {"PYTHONHASHSEED": seed}, "cwd": tmp_path} for seed in "12")
    first, second = (subprocess.check_output([sys.executable, "-c", script], **run) for run in runs)
    assert first == second
    assert b"o->" in first


def test_the_command_explains_and_draws_its_marks(command, tmp_path):
    printed = command("learn", TABLES / "conflicting_colliders.csv", "--method", "fci", "-o", "pag.dot").stdout
    assert "B <-> C" in printed
    assert "hidden cause" in printed
    assert '"A" -> "B" [dir=both, arrowtail=odot, arrowhead=normal]' in (tmp_path / "pag.dot").read_text()
    assert json.loads(command("learn", TABLES / "two_var_mixture.csv", "--method", "fci", "--json").stdout)[
        "edges"
    ] == [{"from": "X", "to": "Y", "type": "->"}]
