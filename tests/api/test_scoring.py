import json
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from cdmix import InputError, learn, simulate
from cdmix.api.score import score
from cdmix.data.dataset import Dataset
from cdmix.graphs.equivalence import equivalence_class
from cdmix.graphs.members import members, one_member
from cdmix.io.data import read
from cdmix.io.graphs import read_graph
from tests.places import ROOT

TABLES = ROOT / "tests/inputs/tables"


def test_sachs_scores_match_bnlearn_for_each_variable(shared):
    data = read(shared / "data/sachs/sachs.interventional.txt", manipulated="INT")
    graphs = json.loads((shared / "data/sachs/bnlearn_scores.json").read_text())
    assert len(graphs) == 5
    for expected in graphs.values():
        found = score(data, expected["arcs"])
        assert found.by_variable == pytest.approx(expected["by_variable"], abs=1e-6, rel=0)
        assert found.log_score == pytest.approx(expected["log_score"], abs=1e-6, rel=0)


@pytest.mark.parametrize(("rows", "expected"), [("X,Y", -247.444994), ("Y,X", -277.029414), ("", -283.011272)])
def test_a_mixture_tells_cause_from_effect(command, tmp_path, rows, expected):
    (tmp_path / "g.csv").write_text(f"from,to\n{rows}\n")
    words = "score", TABLES / "two_var_mixture.csv", "--graph", "g.csv"
    assert json.loads(command(*words, "--json").stdout)["log_score"] == pytest.approx(expected, abs=1e-6)
    assert command(*words).stdout.endswith(f"Log score {expected}\n")


def test_unseen_states_keep_their_share_of_the_prior():
    path = TABLES / "unseen_parent_rows.csv"
    assert score(path, [("U", "Y"), ("V", "Y")]).by_variable["Y"] == pytest.approx(-13.499429, abs=1e-6)
    declared = read(path, states={"Y": list("pqrs")})
    assert score(declared, [("u", "y")]).by_variable["Y"] == pytest.approx(-12.476649, abs=1e-6)


@pytest.mark.parametrize("parents", [3, 70, 1100])
def test_any_number_of_parent_states_scores_as_exact_fractions_do(parents):
    codes = {f"P{i}": [0, 0, 0, 1] for i in range(parents)} | {"Y": [0, 0, 1, 1]}
    found = score(Dataset(dict.fromkeys(codes, "ab"), codes), [(name, "Y") for name in codes if name != "Y"])
    cell = Fraction(1, 2 ** (parents + 1))
    chance = cell * (cell + 1) * cell / (2 * cell * (2 * cell + 1) * (2 * cell + 2)) / 2
    assert found.by_variable["Y"] == pytest.approx(math.log(chance.numerator) - math.log(chance.denominator))


def test_a_class_scores_as_each_of_its_members(alarm):
    data = alarm.sample(300)
    whole = equivalence_class(read_graph(alarm))
    assert [score(data, dag).log_score for dag in members(whole)] == pytest.approx([score(data, whole).log_score] * 16)


def test_a_class_whose_members_differ_scores_as_its_best(alarm):
    whole = equivalence_class(read_graph(alarm))
    ends = {name for edge in whole.edges if edge.type == "--" for name in edge[:2]}
    data = simulate(alarm, observe=100, manipulate=dict.fromkeys(sorted(ends), 30))
    each = [score(data, dag).log_score for dag in members(whole)]
    assert score(data, whole).log_score == pytest.approx(max(each))
    assert max(each) > score(data, one_member(whole)).log_score + 1


def test_a_class_too_large_to_count_scores_as_one_of_its_dags(alarm, monkeypatch):
    monkeypatch.setattr("cdmix.graphs.members.MOST_WORK", 0)
    whole, data = equivalence_class(read_graph(alarm)), simulate(alarm, observe=100, manipulate={"LVFAILURE": 30})
    assert score(data, whole).log_score == score(data, one_member(whole)).log_score


@pytest.mark.parametrize("names", ["abc", "cba"])
def test_a_learned_class_with_a_curve_scores_as_it_did_in_learn(names):
    first, second, third = np.random.default_rng(0).normal(size=(3, 1000))
    second += 2 * np.cos(2 * first)
    data = read(pd.DataFrame(dict(zip(names, (first, second, third + second), strict=True))))
    graph = learn(data)
    assert [edge.type for edge in graph.edges] == ["--", "--"]
    found = score(data, graph)
    assert found.log_score == pytest.approx(graph.log_score)
    assert found.parents[names[1]] == [names[0]]


def test_an_intent_has_no_causes():
    data = Dataset({"X": "ab", "Z": "ab"}, {"X": [0, 1], "Z": [0, 1]}, intents={"Z": "X"})
    assert score(data, [("X", "Z", "--")]).parents == {"X": ["Z"], "Z": []}
    with pytest.raises(InputError, match="intent"):
        score(data, [("X", "Z")])


@pytest.mark.parametrize(
    ("graph", "ess", "message"),
    [([("X", "W")], 1, "'W' is not a variable"), ([("X", "Y", "o->")], 1, "X o-> Y"), ([], math.nan, "ess")],
)
def test_a_bad_request_is_refused(graph, ess, message):
    with pytest.raises(InputError, match=message):
        score(TABLES / "two_var_mixture.csv", graph, ess=ess)
