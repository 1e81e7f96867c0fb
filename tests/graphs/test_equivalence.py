import math
from collections import Counter, defaultdict
from itertools import combinations, pairwise, product

import numpy as np
import pytest

import cdmix
from cdmix import InputError
from cdmix.data.dataset import Dataset
from cdmix.graphs.equivalence import equivalence_class, untested_notes
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.members import Members, members, one_member
from tests.reference.equivalence import all_dags, equivalent_dags, pattern, random_dag, shared_edges, subsets


def arcs(graph):
    return frozenset(edge[:2] for edge in graph.edges)


def undirected(pairs):
    return Graph.of("cpdag", (), [(a, b, "--") for a, b in pairs])


@pytest.mark.parametrize("names", ["AB", "ABC", "ABCD"])
def test_the_class_agrees_with_brute_force_for_every_dag_and_every_conservative_family(names):
    dags, sets = all_dags(names), subsets(names)
    graphs = [Graph.of("dag", names, dag) for dag in dags]
    patterns = {manipulated: [pattern(dag, manipulated) for dag in dags] for manipulated in sets}
    # Equivalent DAGs share a skeleton, so a bit for each such pair can hold what one manipulation tells apart.
    pairs = [(i, j) for i, j in combinations(range(len(dags)), 2) if patterns[()][i][0] == patterns[()][j][0]]
    differ = {
        t: sum((found[i] != found[j]) << bit for bit, (i, j) in enumerate(pairs)) for t, found in patterns.items()
    }
    splits = {t: sum(((a in t) != (b in t)) << bit for bit, (a, b) in enumerate(combinations(names, 2))) for t in sets}
    seen = set()
    for family in subsets(sets)[1:]:
        if set(family[0]).intersection(*family):
            continue
        told_apart = split = 0
        for manipulated in family:
            told_apart, split = told_apart | differ[manipulated], split | splits[manipulated]
        # Of the 64,594 families on four variables, most repeat both the question and its answer.
        if (case := (told_apart, split, () in family)) in seen:
            continue
        seen.add(case)
        keys, classes = list(zip(*(patterns[manipulated] for manipulated in family), strict=True)), defaultdict(list)
        for key, dag in zip(keys, dags, strict=True):
            classes[key].append(dag)
        for key, graph in zip(keys, graphs, strict=True):
            assert list(equivalence_class(graph, family).edges) == shared_edges(classes[key])
    assert len(seen) > len(names)


def test_the_public_function_takes_a_class_as_one_of_its_dags():
    chain = cdmix.equivalence_class([("A", "C"), ("C", "B")])
    assert [edge.type for edge in chain.edges] == ["--", "--"]
    assert cdmix.equivalence_class(chain) == chain


def test_classes_and_members_agree_with_brute_force_under_knowledge():
    rng, names = np.random.default_rng(0), "ABCDEF"
    data = Dataset(dict.fromkeys(names, "01"), {name: [0] for name in names})
    for _ in range(250):
        dag = random_dag(rng, names[: rng.integers(4, 7)], rng.uniform(0.4, 0.8))
        if len(dag) > 9:
            continue
        family = [(), *([name] for name in names if rng.random() < 0.08)]
        required = [arc for arc in sorted(dag) if rng.random() < 0.2]
        expected = [other for other in equivalent_dags(dag, family) if other.issuperset(required)]
        found = equivalence_class(Graph.of("dag", names, dag), family, Knowledge(required).constraints(data))
        assert list(found.edges) == shared_edges(expected)
        assert Counter(map(arcs, members(found))) == Counter(expected)
        assert arcs(one_member(found)) in expected


def test_rule_four_orients_what_knowledge_implies():
    dag = Graph.of("dag", (), ["CD", "DB", "AB", "AC", "AD"])
    data = Dataset(dict.fromkeys("ABCD", "01"), {name: [0] for name in "ABCD"})
    found = equivalence_class(dag, constraints=Knowledge([("C", "D")]).constraints(data))
    assert list(map(str, found.edges)) == ["A -> B", "A -- C", "A -- D", "C -> D", "D -> B"]


def test_alarm_has_four_reversible_arcs(alarm):
    found = equivalence_class(Graph.of("dag", alarm.variables, alarm.arcs))
    assert Counter(edge.type for edge in found.edges) == {"->": 42, "--": 4}


def test_one_manipulation_orients_a_long_chain():
    names = [f"V{i:05}" for i in range(10_000)]
    chain = Graph.of("dag", names, pairwise(names))
    assert equivalence_class(chain, [(), names[:1]]).edges == chain.edges
    assert one_member(equivalence_class(chain)).edges == chain.edges


def test_a_complete_class_has_a_member_for_each_order():
    assert Members(undirected(combinations("ABCDEFGHIJKLMNO", 2))).count == math.factorial(15)


def test_members_of_a_large_class_are_drawn_uniformly():
    lone_edges = [(f"X{i}", f"Y{i}") for i in range(70)]
    graph = undirected([("A", "B"), ("B", "C"), ("A", "C"), ("C", "D"), *lone_edges])
    drawn = Counter(member.edges[:4] for member in members(graph, limit=1600, seed=1))
    assert len(drawn) == 8
    assert all(abs(count - 200) < 55 for count in drawn.values())
    assert members(graph, limit=3, seed=1) == members(graph, limit=3, seed=1)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (undirected(product("AB", "CD")), "A -- C.*no DAG"),
        (Graph.of("cpdag", (), ["AB", "BC", "CA"]), "form a cycle"),
        (Graph.of("pag", (), [("A", "B", "<->")]), "A <-> B"),
    ],
)
def test_a_graph_with_no_member_is_refused(graph, message):
    with pytest.raises(InputError, match=message):
        one_member(graph)


def test_only_a_variable_set_in_every_case_has_untested_causes():
    assert untested_notes([("X",), ("X", "Z")]) == ("X was manipulated in every case, so its causes are untested.",)
    assert untested_notes([(), ("X",)]) == untested_notes([("X",), ("Z",)]) == ()
