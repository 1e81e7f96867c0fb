"""Equation 10 from whole joint tables, and the truth behind simulated cases."""

import numpy as np

from cdmix.networks.network import Network
from cdmix.networks.sampling import draw_cases
from tests.reference.posterior import adjacencies, dag_probabilities


def estimated_table(data, child, parents, ess):
    """Equation 9, with an axis for each parent and then the child."""
    family = [data.index[name] for name in (*parents, child)]
    table = np.full(data.sizes[family], ess / data.sizes[family].prod())
    weights = ~data.manipulated(child) * (1 if data.weights is None else data.weights)
    np.add.at(table, tuple(data.codes[family]), weights)
    return table / table.sum(axis=-1, keepdims=True)


def answer(states, parents, tables, target, do, given):
    place = {name: i for i, name in enumerate(states)}
    operands = []
    for name in states:
        if name not in do:
            operands += [tables[name], [place[member] for member in (*parents[name], name)]]
    for name, state in (do | given).items():
        operands += [np.array(states[name]) == state, [place[name]]]
    weights = np.einsum(*operands, [place[target]])
    return weights / weights.sum()


def from_dag(data, parents, target, do, given, ess=1):
    tables = {name: estimated_table(data, name, parents[name], ess) for name in data.variables}
    return answer(data.states, parents, tables, target, do, given)


def parents_of(arcs, names):
    return {name: [names[i] for i in np.flatnonzero(arcs[:, child])] for child, name in enumerate(names)}


def from_every_dag(data, target, do, given, ess=1):
    return sum(
        probability * from_dag(data, parents_of(arcs, data.variables), target, do, given, ess)
        for probability, arcs in zip(dag_probabilities(data, ess), adjacencies(len(data.variables)), strict=True)
        if probability > 1e-8
    )


def network_from_prior(rng, variables, ess):
    names = [f"V{i}" for i in range(variables)]
    parents, tables = parents_of(rng.choice(adjacencies(variables)), names), {}
    for name in names:
        shape = [2] * len(parents[name])
        tables[name] = rng.dirichlet(np.full(2, ess / 2 ** (len(shape) + 1)), shape)
    return Network(dict.fromkeys(names, ("0", "1")), parents, tables)


def mixed_cases(network, observed, each, seed, targets=None):
    groups = [((), observed), *((name, each) for name in targets or network.variables)]
    return draw_cases(network, groups, (), seed)


def coverage(predict, networks, ess, level=0.95):
    """The share of intervals that hold the truth, on networks drawn from the prior."""
    rng, covered = np.random.default_rng(0), 0
    for seed in range(networks):
        network = network_from_prior(rng, 4, ess)
        do, given = {"V1": "0"}, {"V2": "0"} if seed % 2 else {}
        data = mixed_cases(network, 60, 20, seed, ["V1", "V3"])
        result = predict(data, "V0", do=do, given=given, ess=ess, level=level, seed=seed, jobs=1)
        lower, upper = result.interval["0"]
        covered += lower <= answer(network.states, network.parents, network.tables, "V0", do, given)[0] <= upper
    return covered / networks
