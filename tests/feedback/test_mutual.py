import numpy as np
import pytest

import cdmix
from cdmix.feedback.mutual import mutual_effects
from tests.reference.loops import equilibria, random_weights

LOOP = np.array([[0, 0.6, 0], [0.4, 0, 0.7], [0, 0, 0]])


@pytest.mark.parametrize("style", ["random", "fixed", "soft", "half"])
def test_a_loop_is_noticed_and_an_acyclic_network_is_not(style):
    alarms = 0
    for seed in range(25):
        random = np.random.default_rng(seed)
        assert ("V0000", "V0001") in mutual_effects(equilibria(random, LOOP, 1000, 1000, style))
        weights = random_weights(random, 8, acyclic=True)
        alarms += bool(mutual_effects(equilibria(random, weights, 500, 300, style, hidden=2, skewed=True)))
    assert alarms <= 1


@pytest.mark.parametrize("style", ["unreliable", "patchy", "drifting"])
def test_flawed_experiments_raise_no_alarm(style):
    randoms = map(np.random.default_rng, range(25))
    cases = (equilibria(random, random_weights(random, 6, acyclic=True), 1000, 1000, style) for random in randoms)
    assert sum(bool(mutual_effects(data)) for data in cases) <= 1


def test_sound_discrete_experiments_raise_no_alarm():
    network = cdmix.load_network("child")
    design = dict.fromkeys(network.variables, 200)
    assert (
        sum(bool(mutual_effects(cdmix.simulate(network, observe=500, manipulate=design, seed=s))) for s in range(25))
        <= 1
    )


@pytest.mark.parametrize("bins", [None, 2])
def test_the_acyclic_methods_point_to_the_cyclic_ones(bins):
    data = cdmix.read(equilibria(np.random.default_rng(0), LOOP, 2000, 2000).to_frame(), discretize=bins)
    for result in cdmix.learn(data), cdmix.learn(data, method="pc"), cdmix.posterior(data):
        assert any("affect each other: (V0000, V0001)" in note and "cyclic" in note for note in result.notes)
    assert not any("each affect" in note for note in cdmix.learn(data, method="ccd").notes)
