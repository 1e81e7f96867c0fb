"""The local methods' logic, with d-separation in place of a test."""

import random
from itertools import permutations

import pytest

from cdmix.constraint.local.blanket import find_neighbourhood
from cdmix.constraint.local.skeleton import LocalSkeleton
from cdmix.constraint.local.variants import LOCAL_METHODS
from cdmix.data.dataset import Dataset
from cdmix.graphs.equivalence import equivalence_class
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.settings import Settings
from tests.reference.dags import dag_of, random_dag, random_targets
from tests.reference.local import true_sets
from tests.reference.oracle import Oracle


def settings_for(dag, knowledge=None, **settings):
    data = Dataset(dict.fromkeys(dag.variables, "a"), {name: [0] for name in dag.variables})
    return Settings((knowledge or Knowledge()).constraints(data), **settings)


def found_by(test, target, method, settings):
    neighbours = LocalSkeleton(test, settings, LOCAL_METHODS[method].heuristic)
    return find_neighbourhood(neighbours, test.variables.index(target), method)


def found_in(dag, target, method, targets=((),), knowledge=None, **settings):
    return found_by(Oracle(dag, targets), target, method, settings_for(dag, knowledge, **settings))


def assert_true_sets(found, dag):
    parents, children, spouses = true_sets(dag, found.target)
    assert {*found.causes, *found.effects, *found.unoriented} == parents | children
    assert set(found.causes) <= parents
    assert set(found.effects) <= children
    assert set(found.spouses) == (spouses if found.method.endswith("mb") else set())


@pytest.mark.parametrize(
    ("dags", "sizes"),
    [
        (200, (3, 7)),
        (5, (8, 12)),
        pytest.param(1000, (3, 7), marks=pytest.mark.slow),
        pytest.param(25, (8, 12), marks=pytest.mark.slow),
    ],
)
def test_random_dags_give_the_true_sets_and_every_direction_that_can_be_known(dags, sizes):
    rng = random.Random(0)
    for _ in range(dags):
        dag = random_dag(rng, rng.randint(*sizes))
        target, targets = rng.choice(dag.variables), random_targets(rng, dag.variables)
        known = {edge[:2] for edge in equivalence_class(dag, targets).edges if edge.type == "->"}
        test, settings = Oracle(dag, targets), settings_for(dag)
        for method in "mmpc", "hiton-pc", "mmmb", "hiton-mb":
            found = found_by(test, target, method, settings)
            assert_true_sets(found, dag)
            assert set(found.causes) == {a for a, b in known if b == target}
            assert set(found.effects) == {b for a, b in known if a == target}
            assert not found.notes


def test_without_observed_cases_nothing_is_oriented_wrongly():
    rng, oriented = random.Random(1), 0
    for _ in range(500):
        dag = random_dag(rng, rng.randint(3, 7))
        target = rng.choice(dag.variables)
        found = found_in(dag, target, "mmmb", random_targets(rng, dag.variables, observed=False))
        parents, children, spouses = true_sets(dag, target)
        assert set(found.causes) <= parents
        assert set(found.effects) <= children
        assert set(found.variables) <= parents | children | spouses
        oriented += len(found.causes + found.effects)
    assert oriented > 300


def test_true_knowledge_keeps_the_sets_true_and_orients_what_it_names():
    rng = random.Random(2)
    for _ in range(300):
        dag = random_dag(rng, rng.randint(3, 8))
        arcs, target = {edge[:2] for edge in dag.edges}, rng.choice(dag.variables)
        required = [arc for arc in sorted(arcs) if rng.random() < 0.2]
        forbidden = [arc for arc in permutations(dag.variables, 2) if arc not in arcs and rng.random() < 0.3]
        found = found_in(dag, target, "mmmb", knowledge=Knowledge(required, forbidden))
        assert_true_sets(found, dag)
        for name in found.unoriented:
            assert not {(name, target), (target, name)} & {*required, *forbidden}


def test_the_symmetry_check_removes_a_descendant_that_the_targets_own_search_keeps():
    dag = dag_of("T>C S>C C>D S>D")
    found = LocalSkeleton(Oracle(dag), settings_for(dag))
    found.explore_all()
    c, d, _, t = range(4)
    assert set(found.candidates[t]) == {c, d}
    assert found.adjacent(t) == [c]


@pytest.mark.parametrize("method", ["mmmb", "hiton-mb"])
def test_a_more_distant_variable_that_a_child_joins_to_the_target_is_no_spouse(method):
    found = found_in(dag_of("T>C S>C G>S C>D S>D E>D"), "T", method)
    assert (found.effects, found.spouses) == (("C",), ("S",))


def test_a_distant_collider_orients_a_chain():
    found = found_in(dag_of("A>C B>C C>D D>E E>T"), "T", "mmpc")
    assert [(member.name, member.role, member.oriented_by) for member in found.members] == [("E", "cause", "rules")]


def test_max_conditioning_keeps_what_only_a_larger_set_separates():
    dag = dag_of("A>B A>C B>T C>T")
    assert found_in(dag, "T", "mmpc", max_conditioning=1).variables == ("A", "B", "C")
    assert found_in(dag, "T", "mmpc", max_conditioning=2).variables == ("B", "C")


def test_a_hub_of_effects_is_searched_in_full():
    found = found_in(dag_of(" ".join(f"T>C{i}" for i in range(30)) + " A>P A>Q A>R P>T Q>T R>T"), "T", "mmpc")
    assert "A" not in found.variables
    assert (len(found.variables), found.notes) == (33, ())


def test_too_many_causes_are_searched_in_part_and_that_is_said():
    dag = dag_of(" ".join(f"A>P{i} P{i}>T" for i in range(11)))
    found = found_in(dag, "T", "mmpc")
    assert "A" in found.variables
    assert "max_conditioning=" in found.notes[0]
    assert "A" not in found_in(dag, "T", "mmpc", max_conditioning=11).variables


def test_a_hidden_common_cause_shows_as_a_conflict():
    dag = dag_of("A>T H>T H>B C>B")
    test = Oracle(dag, hidden=["H"])
    found = found_by(test, "T", "mmpc", settings_for(dag_of("", test.variables)))
    assert (found.causes, found.unoriented) == (("A",), ("B",))
    assert "conflicts" in found.notes[0]
