import json
import math
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix.api.simulate import simulate
from cdmix.constraint.lcd import lcd as lcd_with
from cdmix.graphs.graph import Graph, causal_order
from cdmix.graphs.settings import Settings
from tests.constraint.test_fci import TABLES, constraints_of, oracle_of, shown
from tests.reference.ancestral import false_marks
from tests.reference.dags import random_dag, random_targets
from tests.reference.g_squared import g_squared
from tests.reference.oracle import Oracle


def lcd(test, constraints=None):
    return lcd_with(test, Settings(constraints or constraints_of(test)))


def test_nothing_false_is_claimed_on_a_thousand_random_dags():
    rng, rules = random.Random(0), Counter()
    for _ in range(1000):
        dag = random_dag(rng, rng.randint(4, 8))
        order = causal_order(dag.parents())
        # The first tier's members may cause each other.
        first = order[: rng.randint(0, 2)]
        hidden = rng.sample(order[len(first) :], rng.randint(0, 2))
        test = Oracle(dag, random_targets(rng, dag.variables, observed=rng.random() < 0.6), hidden)
        graph = lcd(test, constraints=constraints_of(test, tiers=[first]))
        assert not false_marks(graph, dag)
        assert not graph.details["conflicts"]
        rules.update(finding["rule"] for finding in graph.details["findings"])
    assert min(rules[rule] for rule in ("no causes", "rule 1", "rule 2")) > 100


@pytest.mark.parametrize(
    ("arcs", "first_tier", "expected"),
    [
        ("A>B B>C", "A", "A -> B, A -> C, B -> C"),
        ("A>B B>C", "", ""),
        ("A>B B>C h>B h>C", "A", "A -> B, A -> C"),
        ("h>B h>A C>A", "", "B o-> A, C o-> A"),
        ("h>B h>A C>A", "C", "B o-> A, C -> A"),
        ("A>B h>B h>C D>C", "", "A o-> B, B <-> C, D o-> C"),
        ("A>B A>C", "AB", "A -> C"),
    ],
)
def test_the_two_rules(arcs, first_tier, expected):
    test = oracle_of(arcs)
    assert shown(lcd(test, constraints=constraints_of(test, tiers=[list(first_tier)]))) == expected


def test_a_manipulated_variable_has_no_causes_only_where_it_was_set():
    assert shown(lcd(oracle_of("A>B B>C C>D", ["", "B"]))) == "B -> C, B -> D, C -> D"


def test_an_intent_is_a_variable_with_no_causes():
    test = oracle_of("M>X X>Y")
    assert shown(lcd(test, constraints=constraints_of(test, {"M": "X"}))) == "M -> X, M -> Y, X -> Y"


def test_setting_one_state_only_still_shows_effects(garden):
    data = simulate(garden, observe=2000, manipulate={"Dose=high": 2000}, hide=["Soil"])
    assert shown(cdmix.learn(data, method="lcd")) == "Dose -> Crop"


def test_variables_set_in_step_are_not_credited_with_each_others_effects():
    rng = np.random.default_rng(0)
    a = rng.random(4000) < 0.5
    frame = pd.DataFrame({"A": a, "B": a ^ (rng.random(4000) < 0.2), "Y": a ^ (rng.random(4000) < 0.2)})
    assert shown(cdmix.learn(frame.assign(manipulated="A;B"), method="lcd")) == "A -> Y"


def test_knowledge_is_kept_and_what_contradicts_it_is_reported():
    test = oracle_of("A>B B>C")
    graph = lcd(test, constraints=constraints_of(test, tiers=[["A"]], required=[["C", "B"]]))
    assert shown(graph) == "A -> B, A -> C, C -> B"
    assert [(f["from"], f["to"], f["rule"]) for f in graph.details["conflicts"]] == [("B", "C", "rule 1")]
    assert "B -> C" in graph.notes[0]


def test_claims_on_samples_of_alarm_are_nearly_all_true(alarm):
    truth, claims, false = Graph.of("dag", alarm.variables, alarm.arcs), 0, 0
    for seed in range(3):
        data = simulate(alarm, observe=5000, manipulate=dict.fromkeys(alarm.variables[seed::4], 500), seed=seed)
        graph = cdmix.learn(data, method="lcd")
        claims, false = claims + len(graph.edges), false + len(false_marks(graph, truth))
    assert claims > 200
    assert false < 0.05 * claims


def test_independent_variables_give_no_claims():
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(1000, 100))).add_prefix("V")
    assert not cdmix.learn(frame, method="lcd", knowledge={"tiers": [["V0", "V1", "V2"]]}).edges


def test_each_finding_lists_tests_that_can_be_repeated(command, tmp_path):
    (tmp_path / "known.yaml").write_text("tiers: [[A], [B, C]]")
    words = "learn", TABLES / "chain_exact.csv", "--method", "lcd", "--knowledge", "known.yaml"
    result, test = (
        json.loads(command(*words, "--json").stdout),
        g_squared(cdmix.read(TABLES / "chain_exact.csv"), model="default"),
    )
    assert result["kind"] == "ancestral"
    assert [f["rule"] for f in result["findings"]] == ["no causes", "no causes", "rule 1"]
    for listed in result["findings"][-1]["tests"]:
        x, y, *given = map(test.variables.index, [listed["x"], listed["y"], *listed["given"]])
        assert listed["p"] == pytest.approx(math.exp(test.log_p(x, y, given)), abs=0)
        assert listed["dependent"] == (listed["p"] < 0.01)
    printed = command(*words).stdout
    assert "B causes C (rule 1)" in printed
    assert "A and C are independent given B: p = 1" in printed
    assert "directly or through other variables" in printed


def test_with_nothing_known_a_note_says_what_would_help():
    assert "first tier" in cdmix.learn(TABLES / "chain_exact.csv", method="lcd").notes[0]
