import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import cdmix
from cdmix import Graph, InputError

LOOPS = Graph.of("cyclic", "ABCD", ["AB", "BA", "BC", "CD", "DB"])


@pytest.mark.parametrize("suffix", ["json", "csv", "dot", "graphml", "dagitty"])
@pytest.mark.parametrize("graph", [LOOPS, Graph.of("cyclic", "AB", ["AB", "BA"])])
def test_loops_survive_each_format(tmp_path, suffix, graph):
    cdmix.write_graph(graph, tmp_path / f"graph.{suffix}")
    back = cdmix.read_graph(tmp_path / f"graph.{suffix}")
    assert (back.kind, back.edges) == ("cyclic", graph.edges)


def test_a_printed_network_is_read_with_its_weights(tmp_path):
    weights = {("A", "B"): 0.5, ("B", "A"): -1.25e-5, ("B", "C 2"): 120}
    (path := tmp_path / "printed.txt").write_text(str(Graph.of("cyclic", [], weights, weights=weights)))
    back = cdmix.read_graph(path)
    assert (back.kind, back.variables, back.weights) == ("cyclic", ("A", "B", "C 2"), weights)


def test_opposite_arcs_in_a_plain_list_are_a_loop_beside_other_loops(tmp_path):
    (path := tmp_path / "truth.csv").write_text("from,to\nA,B\nB,A\nB,C\nC,D\nD,B\n")
    assert cdmix.read_graph(path).edges == LOOPS.edges
    path.write_text("from,to\nA,B\nB,A\n")
    assert cdmix.read_graph(path).edges == (("A", "B", "--"),)
    assert cdmix.compare(path, Graph.of("cyclic", "AB", ["AB", "BA"])).shd == 0


def test_loops_are_compared_arc_by_arc():
    found = cdmix.compare(LOOPS, Graph.of("cyclic", "ABCD", ["BA", "CB", "CD", "DC", "AD"]))
    assert [edge[:2] for edge in found.missing] == [("A", "B"), ("D", "B")]
    assert [edge[:2] for edge in found.extra] == [("A", "D"), ("D", "C")]
    assert (found.shd, found.arrowhead_precision, found.adjacency_recall) == (5, 2 / 5, 3 / 4)
    assert "average_precision" not in found.to_json()


def test_a_method_that_needs_a_dag_names_the_cycle():
    data = cdmix.simulate("asia", observe=50)
    with pytest.raises(InputError, match="form a cycle"):
        cdmix.score(data, [("smoke", "lung"), ("lung", "smoke")])


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_is_scikit_learns_with_ties(seed):
    pairs = [(a, b) for a in "ABCD" for b in "ABCD" if a != b]
    scores = dict(zip(pairs, np.random.default_rng(seed).integers(0, 5, 12).tolist(), strict=True))
    arcs = {a.lower(): {b.lower(): scores[a, b] for b in "ABCD" if b != a} for a in "ABCD"}
    expected = average_precision_score([(*pair, "->") in LOOPS.edges for pair in pairs], list(scores.values()))
    found = cdmix.compare(LOOPS, Graph.of("cyclic", "abcd", [], details={"arcs": arcs}))
    assert found.average_precision == pytest.approx(expected)


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_a_posterior_is_ranked_by_its_probabilities(tmp_path, suffix):
    posterior = cdmix.posterior(cdmix.simulate("asia", observe=500), model="paper")
    posterior.write(path := tmp_path / f"posterior.{suffix}")
    arcs = cdmix.read_graph(path).arcs
    pairs, true = [(a, b) for a in arcs for b in arcs if a != b], cdmix.load_network("asia").arcs
    expected = average_precision_score([pair in true for pair in pairs], [arcs[a][b] for a, b in pairs])
    assert cdmix.compare("asia", path).average_precision == pytest.approx(expected)
    assert cdmix.compare("asia", posterior).average_precision == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("arcs", [[1], {"A": {"B": "high"}}, {"A": {"Z": 1}}])
def test_a_faulty_ranking_is_refused(arcs):
    with pytest.raises(InputError, match="'arcs'"):
        cdmix.compare(LOOPS, Graph.of("cyclic", "ABCD", [], details={"arcs": arcs}))
