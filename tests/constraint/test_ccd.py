from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import cdmix
from cdmix import Graph
from cdmix.constraint.ccd import ccd
from cdmix.constraint.ccd.marks import Ancestry
from cdmix.graphs.graph import ENDS_OF_TYPE
from cdmix.graphs.projection import cyclic_ancestral_graph
from cdmix.graphs.settings import Settings
from tests.constraint.test_fci import constraints_of
from tests.reference.loops import equilibria, names_for, separated
from tests.reference.oracle import Oracle


def random_graph(seed, most=9):
    random = np.random.default_rng(seed)
    names = names_for(size := random.integers(4, most + 1))
    arcs = np.argwhere((random.random((size, size)) < random.uniform(0.8, 1.6) / size) & ~np.eye(size, dtype=bool))
    ring = random.choice(size, random.integers(2, 5), replace=False)
    arcs = [*arcs, *zip(ring, np.roll(ring, 1), strict=True)]
    return Graph.of("cyclic", names, [(names[a], names[b]) for a, b in arcs]), random


def by_oracle(graph, targets=((),)):
    test = Oracle(graph, targets)
    return ccd(test, Settings(constraints_of(test)))


def subsets(names):
    return (given for size in range(len(names) + 1) for given in combinations(names, size))


def check_sound(graph, found):
    arcs = graph.to_networkx()
    for edge in found.edges:
        for (a, b), mark in zip((edge[:2], edge[1::-1]), ENDS_OF_TYPE[edge.type], strict=True):
            assert mark in ("o", "-" if nx.has_path(arcs, a, b) else ">"), edge
    for a, b, c in found.details["underlined"]:
        assert nx.has_path(arcs, b, a) or nx.has_path(arcs, b, c)
    for a, b, c in found.details["dotted"]:
        assert not any(nx.has_path(arcs, child, b) for child in set(arcs[a]) & set(arcs[c]))
    assert not found.details["conflicts"]


@pytest.mark.parametrize("seed", range(12))
def test_the_oracle_and_the_true_adjacencies_agree_with_moral_graphs(seed):
    graph, _ = random_graph(seed, 5)
    oracle, arcs, inseparable = Oracle(graph), graph.to_networkx(), set()
    for x, y in combinations(graph.variables, 2):
        sets = list(subsets([name for name in graph.variables if name not in (x, y)]))
        answers = [separated(arcs, x, y, given) for given in sets]
        place = oracle.index
        assert answers == [oracle.log_p(place[x], place[y], [*map(place.get, given)]) == 0 for given in sets]
        inseparable |= set() if any(answers) else {frozenset((x, y))}
    assert {frozenset(edge[:2]) for edge in cyclic_ancestral_graph(graph).edges} == inseparable


@pytest.mark.parametrize("experiments", [False, True])
@pytest.mark.parametrize("seeds", [range(100), pytest.param(range(100, 1000), marks=pytest.mark.slow)])
def test_every_edge_and_mark_is_true(seeds, experiments):
    dotted = 0
    for seed in seeds:
        graph, random = random_graph(seed)
        targets = [
            random.choice(graph.variables, random.integers(1, 3), False).tolist() for _ in range(3 * experiments)
        ]
        found = by_oracle(graph, [(), *targets])
        check_sound(graph, found)
        assert cdmix.compare(graph, found).shd == 0
        dotted += len(found.details["dotted"])
    assert dotted > 10


def test_no_mark_is_false_without_observed_cases():
    for seed in range(100):
        graph, random = random_graph(seed, 7)
        found = by_oracle(graph, [[name] for name in random.choice(graph.variables, 2, False).tolist()])
        assert not cdmix.compare(graph, found).misoriented


def test_richardsons_example_from_the_oracle_and_from_cases():
    a, b, x, y = names = names_for(4)
    expected = Graph.of("pag", names, [(a, x), (a, y), (b, x), (b, y), (x, y, "--")]).edges
    assert by_oracle(Graph.of("cyclic", names, [(a, x), (b, y), (x, y), (y, x)])).edges == expected
    weights = np.zeros((4, 4))
    weights[[0, 1, 2, 3], [2, 3, 3, 2]] = 0.8, 0.8, 0.5, 0.5
    cases = (equilibria(np.random.default_rng(seed), weights, 5000, 0, targets=[]) for seed in range(10))
    found = [cdmix.learn(data, method="ccd") for data in cases]
    assert sum(graph.edges == expected for graph in found) >= 8
    assert any("lie on a loop" in str(graph) for graph in found)


@pytest.mark.parametrize("style", ["random", "fixed", "soft"])
@pytest.mark.parametrize(("back", "type"), [(0.5, "--"), (-0.5, "--"), (0, "->")])
def test_experiments_tell_a_loop_of_two_from_an_arc(style, back, type):
    weights = np.array([[0, 0.8], [back, 0]])
    cases = (equilibria(np.random.default_rng(seed), weights, 2000, 2000, style) for seed in range(10))
    assert sum(cdmix.learn(data, method="ccd").edges == ((*names_for(2), type),) for data in cases) >= 8


def test_paths_that_cancel_are_not_taken_for_a_loop():
    diamond = np.zeros((4, 4))
    diamond[[0, 0, 1, 2], [1, 2, 3, 3]] = 0.8, 0.8, 0.8, -0.8
    for seed in range(5):
        data = equilibria(np.random.default_rng(seed), diamond, 5000, 0, targets=[])
        assert not cdmix.learn(data, method="ccd").details["dotted"]


def test_causes_that_lead_round_in_a_ring_are_a_loop():
    ring = Ancestry({0: {1, 2}, 1: {0, 2}, 2: {0, 1}})
    ring.offer([(0, 1, True), (1, 2, True), (2, 0, True)], "manipulations")
    ring.follow_paths()
    assert [edge.type for edge in ring.edges("ABC")] == ["--"] * 3


def test_knowledge_marks_an_edge():
    data = equilibria(np.random.default_rng(0), np.array([[0, 0.8], [0, 0]]), 500, 0, targets=[])
    known = cdmix.Knowledge(tiers=[[name] for name in data.variables])
    assert cdmix.learn(data, method="ccd", knowledge=known).edges == ((*data.variables, "->"),)
