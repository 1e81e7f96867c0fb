"""Random linear Gaussian networks and their cases. It needs only NumPy, so that a peer's Python can import it."""

import numpy as np


def network(variables, degree, rng):
    """Weights by [parent, child], from 0.25 to 1 in size, of an Erdős-Rényi graph; and a causal order."""
    arcs = np.triu(rng.random((variables, variables)) < degree / (variables - 1), 1)
    weights = arcs * rng.uniform(0.25, 1, arcs.shape) * rng.choice([-1, 1], arcs.shape)
    place = rng.permutation(variables)
    return weights[np.ix_(place, place)], place.argsort()


def cases(weights, order, target, rng, change=None):
    """By [row, variable], standardised. `change` gives a variable's values in the rows that `target` it."""
    values = np.zeros((len(weights), len(target)))
    for child in order:
        parents, rows = np.flatnonzero(weights[:, child]), target == child
        values[child] = weights[parents, child] @ values[parents]
        values[child] += rng.normal(0, np.sqrt(rng.uniform(0.5, 2)), len(target))
        if rows.any():
            values[child, rows] = change(values[child], rows)
    values -= values.mean(axis=1, keepdims=True)
    values /= values.std(axis=1, keepdims=True)
    return values.T


def observed(variables, degree, seed, rows=1000):
    rng = np.random.default_rng([variables, degree, seed])
    weights, order = network(variables, degree, rng)
    return weights != 0, cases(weights, order, np.full(rows, -1), rng)


def wrong_adjacencies(found, truth):
    return int(((found | found.T) != (truth | truth.T)).sum()) // 2
