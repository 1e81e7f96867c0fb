"""An experiment's expected information by direct simulation, over a list of every DAG; and the fewest experiments."""

from itertools import combinations

import numpy as np

from cdmix import Dataset, Graph, Knowledge
from cdmix.graphs.settings import Settings
from cdmix.search.models import local_score
from tests.reference.posterior import adjacencies, reachable


def direct_gain(data, targets, size, posterior, runs, rng, relation=None):
    """The mean fall in entropy in bits, and its standard error. `posterior(data)` weighs each of `adjacencies`.

    A run draws a DAG, its parameters and the new cases, and works the posterior out again from all the cases.
    """
    dags, before = adjacencies(len(data.variables)), posterior(data)
    answer = np.arange(len(dags))
    if relation:
        x, y = (data.index[name] for name in relation)
        answer = reachable(dags)[:, x, y] + 2 * reachable(dags)[:, y, x]

    def entropy(shares):
        shares = np.bincount(answer, shares)
        return -sum(share * np.log2(share) for share in shares if share > 0)

    truths = rng.choice(len(dags), runs, p=before)
    after = [entropy(posterior(with_experiment(data, dags[truth], targets, size, rng))) for truth in truths]
    return entropy(before) - np.mean(after), np.std(after) / np.sqrt(runs)


def default_probabilities(data):
    """The default model's posterior of each of `adjacencies`."""
    constraints, dags = Knowledge().constraints(data), adjacencies(len(data.variables))
    scores = local_score(data, Settings(constraints)).all_families(constraints)
    bits = 1 << np.arange(len(scores) - 1)
    logs = sum(scores[child, np.delete(dags[:, :, child], child, axis=1) @ bits] for child in range(len(scores)))
    return np.exp(logs - np.logaddexp.reduce(logs))


def with_experiment(data, arcs, targets, size, rng):
    names, new = data.variables, {}
    for child in np.argsort(reachable(arcs[None])[0].sum(axis=0), kind="stable"):
        name, parents = names[child], [names[i] for i in np.flatnonzero(arcs[:, child])]
        draw = _measurements if data.continuous else _states
        new[name] = draw(data, name, None if name in targets else parents, new, size, rng)
    columns = {name: np.append(data.column(name), new[name]) for name in names}
    regime = np.append(data.regime, [len(data.regimes)] * size)
    return Dataset({name: data.states.get(name) for name in names}, columns, [*data.regimes, targets], regime)


def _states(data, name, parents, new, size, rng):
    if parents is None:
        return rng.integers(len(data.states[name]), size=size)
    counts = np.zeros([len(data.states[member]) for member in (*parents, name)])
    np.add.at(counts, tuple(data.column(member)[~data.manipulated(name)] for member in (*parents, name)), 1)
    table = np.apply_along_axis(rng.dirichlet, -1, counts + 1 / counts.size)
    chances = np.broadcast_to(table[tuple(new[parent] for parent in parents)], (size, counts.shape[-1]))
    return rng.multinomial(1, chances).argmax(axis=1)


def _measurements(data, name, parents, new, size, rng):
    """Regression with a flat prior."""
    usable = ~data.manipulated(name)
    y = data.column(name)[usable]
    if parents is None:
        return rng.normal(y.mean(), y.std(), size)
    x = np.column_stack([np.ones(len(y)), *(data.column(parent)[usable] for parent in parents)])
    fitted, squares, *_ = np.linalg.lstsq(x, y)
    variance = squares[0] / rng.chisquare(len(y) - len(fitted))
    slopes = rng.multivariate_normal(fitted, variance * np.linalg.inv(x.T @ x))
    return rng.normal(np.column_stack([np.ones(size), *(new[parent] for parent in parents)]) @ slopes, variance**0.5)


def fewest_experiments(dag):
    """The least vertex cover of the covered edges (Choo, Shiragur & Bhattacharyya 2022), for one target at a time."""
    parents = dag.parents()
    covered = {(a, b) for a, b, _ in dag.edges if {a, *parents[a]} == set(parents[b])}
    count = 0
    while covered:  # They form a forest, in which it is always best to take a leaf's neighbour.
        ends = [end for edge in covered for end in edge]
        taken = next(b if ends.count(a) == 1 else a for a, b in sorted(covered) if 1 in map(ends.count, (a, b)))
        covered, count = {edge for edge in covered if taken not in edge}, count + 1
    return count


def random_chordal_dag(rng, size):
    """Connected, with no collider, so observing orients nothing. Each new variable joins up to three adjacent ones."""
    names, parents = [f"V{i:02}" for i in range(size)], {}
    rng.shuffle(names)
    for place, name in enumerate(names):
        parents[name] = []
        if place:
            latest = rng.choice(names[:place])
            others = rng.sample(parents[latest], min(rng.choice([0, 0, 1, 2]), len(parents[latest])))
            parents[name] = [latest, *others]
        assert all(a in parents[b] or b in parents[a] for a, b in combinations(parents[name], 2))
    return Graph.of("dag", names, [(parent, name) for name in names for parent in parents[name]])
