import numpy as np
import pytest

import cdmix
from cdmix import Graph, InputError, LinearNetwork

LOOP = LinearNetwork({("A", "X"): 1, ("X", "Y"): 0.8, ("Y", "X"): 0.5}, {"A": 1, "X": 2, "Y": -1})


def cases(seed, size=300):
    return cdmix.simulate(LOOP, observe=size, manipulate={"X": size, "Y": size}, seed=seed)


def test_a_given_network_settles_where_its_equations_say():
    data = cases(0)
    assert cdmix.predict(data, "Y", do={"A": 3}, graph=LOOP).mean == pytest.approx((0.8 * 5 - 1) / (1 - 0.4))
    assert cdmix.predict(data, "Y", do={"X": 3}, graph=LOOP).mean == pytest.approx(1.4)
    assert cdmix.predict(data, "A", do={"Y": 0}, given={"X": 5}, graph=LOOP).mean == pytest.approx(2)


def test_weights_are_fitted_to_a_bare_graph_and_the_interval_covers():
    bare = Graph.of("cyclic", LOOP.variables, LOOP.arcs)
    found = [cdmix.predict(cases(seed), "Y", do={"A": 3}, graph=bare, level=0.8) for seed in range(12)]
    assert np.mean([one.mean for one in found]) == pytest.approx(5, abs=0.2)
    half_width = np.mean([np.ptp(one.interval) / 2 for one in found])
    assert half_width / 1.28 == pytest.approx(np.std([one.mean for one in found], ddof=1), rel=0.6)


def test_an_unstable_network_is_refused():
    with pytest.raises(InputError, match="unstable"):
        cdmix.predict(cases(0), "Y", do={"A": 1}, graph=LinearNetwork(LOOP.weights | {("Y", "X"): 2}))
