"""In how many of 100 data sets the check of assumptions names a variable, given the DAG that hill climbing learns.

python benchmarks/assumptions.py [NETWORK ...]
"""

import sys

import numpy as np
from parts import header, row

import cdmix
from cdmix.data.dataset import Dataset
from cdmix.independence.invariance import shifts

NETWORKS = ["asia", "child", "insurance", "alarm", "hepar2"]
# Observed cases, regimes, and the cases in each.
DESIGNS = {"3 of 200": (500, 3, 200), "4 of 2,500": (10_000, 4, 2500), "up to 36 of 50": (1000, 36, 50)}


def sound(network, rng, observed, regimes, size):
    targets = rng.permutation(network.variables)[:regimes].tolist()
    return cdmix.simulate(network, observe=observed, manipulate=dict.fromkeys(targets, size), seed=rng.integers(2**31))


def off_target(network, rng, observed, regimes, size):
    """One experiment also randomises a variable that its label leaves out."""
    victim, first, *others = rng.permutation(network.variables)[: regimes + 1].tolist()
    experiments = [([first, victim], size), *((name, size) for name in others)]
    data = cdmix.simulate(network, observe=observed, manipulate=experiments, seed=rng.integers(2**31))
    labels = [regime.targets - {victim} for regime in data.regimes]
    return Dataset(data.states, dict(zip(data.variables, data.codes, strict=True)), labels, data.regime)


def hidden(network, rng, observed, regimes, size):
    """A common cause is hidden, and two of its children are among the targets."""
    children = {name: [child for parent, child in network.arcs if parent == name] for name in network.variables}
    cause = str(rng.choice([name for name in children if len(children[name]) > 1]))
    names = [*rng.permutation(children[cause])[:2].tolist(), *rng.permutation(network.variables).tolist()]
    experiments = dict.fromkeys([name for name in dict.fromkeys(names) if name != cause][:regimes], size)
    return cdmix.simulate(network, observe=observed, manipulate=experiments, hide=[cause], seed=rng.integers(2**31))


def alarms(*names):
    header("network", "experiments", "sound", "off-target", "hidden cause")
    for name in names or NETWORKS:
        network = cdmix.load_network(name)
        for label, design in DESIGNS.items():
            rng, counts = np.random.default_rng(0), []
            for make in sound, off_target, hidden:
                sets = (make(network, rng, *design) for _ in range(100))
                graphs = ((data, cdmix.learn(data, method="hc", dag=True, jobs=1)) for data in sets)
                counts.append(sum(bool(shifts(data, graph.parents())) for data, graph in graphs))
            row(name.upper(), label, *counts)


if __name__ == "__main__":
    alarms(*sys.argv[1:])
