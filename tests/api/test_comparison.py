import json
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from cdmix import InputError
from cdmix.api.compare import compare
from cdmix.graphs.equivalence import equivalence_class
from cdmix.graphs.graph import Graph
from cdmix.graphs.projection import maximal_ancestral_graph
from cdmix.io.graphs import read_graph, write_graph
from tests.reference.equivalence import random_dag, subsets

CHAIN = [("A", "B"), ("B", "C")]


def test_each_kind_of_error_counts_once():
    found = compare([*CHAIN, ("C", "D"), ("D", "E")], [("A", "B"), ("C", "B"), ("A", "D")])
    assert (found.shd, len(found.missing), len(found.extra), len(found.misoriented)) == (4, 2, 1, 1)
    assert (found.adjacency_precision, found.adjacency_recall) == (2 / 3, 2 / 4)
    assert (found.arrowhead_precision, found.arrowhead_recall) == (1 / 3, 1 / 4)


@pytest.mark.parametrize("targets", [[()], [(), ("LVFAILURE",), ("TPR",)]])
@pytest.mark.parametrize("name", ["g.json", "g.csv"])
def test_the_true_class_is_at_distance_zero(alarm, command, tmp_path, targets, name):
    write_graph(equivalence_class(read_graph(alarm), targets), tmp_path / name)
    found = json.loads(command("compare", "alarm", name, "--json").stdout)
    assert (found["shd"], found["arrowhead_precision"], found["arrowhead_recall"]) == (0, 1, 1)


def test_an_edge_that_the_manipulations_orient_must_be_oriented(command, tmp_path):
    write_graph(read_graph(CHAIN), tmp_path / "truth.csv")
    write_graph(equivalence_class(read_graph(CHAIN)), tmp_path / "g.csv")
    printed = command("compare", "truth.csv", "g.csv", "--targets", "", "--targets", "c").stdout
    assert "misoriented  B -- C  (truth: B -> C)" in printed
    assert "distance 1:" in printed


def test_equivalent_dags_differ_as_dags_but_not_as_classes():
    backward = [("C", "B"), ("B", "A")]
    assert compare(CHAIN, backward).shd == compare(CHAIN, backward, targets=[(), "B"]).shd == 2
    assert compare(CHAIN, backward, classes=True).shd == 0
    assert compare(CHAIN, backward, classes=True).arrowhead_precision is None
    assert compare(equivalence_class(read_graph(CHAIN)), backward).shd == 0


def test_knowledge_narrows_the_true_class_too():
    estimate = Graph.of("cpdag", (), CHAIN)
    assert compare(CHAIN, estimate).shd == 2
    assert compare(CHAIN, estimate, knowledge={"tiers": [["A"], ["B"]]}).shd == 0


def test_a_variable_that_the_estimate_lacks_is_hidden():
    assert compare(CHAIN, Graph.of("cpdag", (), [("A", "C", "--")])).shd == 0
    truth = [("A", "B"), ("H", "B"), ("H", "C"), ("D", "C")]
    pag = compare(truth, Graph.of("pag", (), [("A", "B", "o->"), ("B", "C", "<->"), ("D", "C", "o->")]))
    assert (pag.shd, pag.arrowhead_recall) == (0, 1)
    assert compare(truth, Graph.of("cpdag", (), [("A", "B"), ("B", "C"), ("D", "C")])).shd == 1


def test_ancestral_claims_are_judged_by_ancestry():
    found = compare(CHAIN, Graph.of("ancestral", "ABC", [("A", "C"), ("C", "B", "o->")]))
    assert (found.extra, len(found.misoriented), found.arrowhead_precision) == ((), 1, 0.5)


def test_names_match_in_any_case_and_a_misspelling_is_refused(alarm):
    assert compare(alarm, [("hr", "co"), ("HR", "HRBP")]).adjacency_precision == 1
    with pytest.raises(InputError, match="Did you mean 'HISTORY'"):
        compare(alarm, [("HISTORI", "CO")])
    with pytest.raises(InputError, match="not in the true graph"):
        compare(CHAIN, [("X", "Y")])


def test_the_ancestral_graph_joins_the_pairs_that_nothing_visible_separates():
    rng, names, kept = np.random.default_rng(0), "ABCDEFGHI", "ABCDE"
    for _ in range(300):
        arcs = set(random_dag(rng, kept, 0.35))
        arcs |= {(hidden, str(name)) for hidden in names[5:] for name in rng.choice(list(kept), 2)}
        dag = Graph.of("dag", names, arcs if rng.random() < 0.6 else random_dag(rng, names, 0.3))
        graph, expected = dag.to_networkx(), set()
        for a, b in combinations(kept, 2):
            if not any(nx.is_d_separator(graph, a, b, set(z)) for z in subsets(sorted(set(kept) - {a, b}))):
                forward, backward = nx.has_path(graph, a, b), nx.has_path(graph, b, a)
                expected.add((b, a, "->") if backward else (a, b, "->" if forward else "<->"))
        assert set(maximal_ancestral_graph(dag, kept).edges) == expected


def test_a_table_of_edges_is_a_graph_and_one_name_is_one_target():
    table = pd.DataFrame({"to": ["XY"], "from": ["X"]})
    assert compare([("X", "XY")], table).shd == 0
    assert compare([("XY", "X")], table, targets="XY").shd == 1
