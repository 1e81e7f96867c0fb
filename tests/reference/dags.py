"""Random DAGs, manipulations and networks, for property tests. `rng` is a `random.Random`."""

from itertools import combinations

import numpy as np

from cdmix.graphs.graph import Graph
from cdmix.networks.network import Network


def dag_of(arcs, variables=()):
    """A DAG from text such as "A>B B>C"."""
    return Graph.of("dag", variables, [tuple(arc.split(">")) for arc in arcs.split()])


def random_dag(rng, size, density=None):
    """Variables V00, V01, ..., whose causal order has nothing to do with their names."""
    names = [f"V{i:02}" for i in range(size)]
    rng.shuffle(names)
    density = rng.uniform(0.15, 0.6) if density is None else density
    return Graph.of("dag", names, [arc for arc in combinations(names, 2) if rng.random() < density])


def random_targets(rng, variables, observed=True, most_regimes=3, most_targets=3):
    """Distinct sorted sets of variables to manipulate, at least one. The empty set is among them if `observed`."""
    variables = sorted(variables)
    sets = {
        tuple(sorted(rng.sample(variables, rng.randint(1, min(most_targets, len(variables))))))
        for _ in range(rng.randint(0 if observed else 1, most_regimes))
    }
    return tuple(sorted(sets | {()} if observed else sets))


def random_network(rng, dag, most_states=3, concentration=0.5):
    """The DAG with tables drawn from a Dirichlet distribution."""
    draws, parents = np.random.default_rng(rng.getrandbits(32)), dag.parents()
    sizes = {name: rng.randint(2, most_states) for name in dag.variables}
    tables = {
        name: draws.dirichlet([concentration] * size, [sizes[parent] for parent in parents[name]])
        for name, size in sizes.items()
    }
    return Network({name: [f"s{i}" for i in range(size)] for name, size in sizes.items()}, parents, tables)


def pack(members):
    """Turn the last axis, of one Boolean for each variable, into the words of a bit set."""
    padding = [(0, 0)] * (members.ndim - 1) + [(0, -members.shape[-1] % 64)]
    packed = np.packbits(np.pad(members, padding), axis=-1, bitorder="little")
    return np.ascontiguousarray(packed).view("<u8").astype(np.uint64)
