from cdmix.constraint.orientation import Conflict, Orientation


def test_an_edge_that_the_rules_force_both_ways_stays_undirected():
    orientation = Orientation([(0, 1), (1, 2), (2, 3)])
    orientation.offer([(0, 1), (3, 2)], "colliders")
    orientation.propagate()
    assert orientation.graph.undirected() == [(1, 2)]
    assert list(orientation.conflicts.values()) == [Conflict(1, 2, "rules", "rules")]


def test_only_the_new_arcs_on_a_cycle_are_refused():
    orientation = Orientation([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)])
    orientation.offer([(0, 1)], "knowledge")
    orientation.offer([(1, 2), (2, 0), (2, 3), (3, 4)], "colliders")
    assert orientation.graph.arcs() == [(0, 1), (2, 3), (3, 4)]


def test_no_rule_passes_through_a_triple_that_may_be_a_collider():
    orientation = Orientation([(0, 1), (1, 2), (1, 3)])
    orientation.offer([(0, 1)], "knowledge")
    orientation.propagate(unsure=[(0, 2)])
    assert orientation.graph.arcs() == [(0, 1), (1, 3)]
