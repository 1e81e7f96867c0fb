"""Equation 1 by listing every DAG, and networks drawn from its prior."""

from functools import cache

import numpy as np
import pandas as pd

from cdmix.data.dataset import Dataset
from tests.reference.equivalence import all_dags
from tests.reference.score import family_score


@cache
def adjacencies(count):
    """Every DAG on this many variables, as [graph, source, target]."""
    dags = all_dags(range(count))
    arcs = np.zeros((len(dags), count, count), dtype=bool)
    for graph, dag in enumerate(dags):
        for source, target in dag:
            arcs[graph, source, target] = True
    return arcs


def dag_probabilities(data, ess=1, arc_weight=1, possible=True):
    """The posterior of each of `adjacencies`. `possible` marks those that the prior allows."""
    names, arcs = data.variables, adjacencies(len(data.variables))
    logs = arcs.sum(axis=(1, 2)) * np.log(arc_weight)
    for child, name in enumerate(names):
        sets, place = np.unique(arcs[:, :, child], axis=0, return_inverse=True)
        scores = [family_score(data, name, [names[i] for i in np.flatnonzero(row)], ess) for row in sets]
        logs += np.array(scores)[place.ravel()]
    logs = np.where(possible, logs, -np.inf)
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def reachable(arcs):
    """Whether a directed path leads from each source to each target."""
    paths = arcs
    for _ in range(arcs.shape[-1]):
        paths = paths | paths @ arcs
    return paths


def arcs_and_paths(data, **prior):
    probabilities, arcs = dag_probabilities(data, **prior), adjacencies(len(data.variables))
    return np.tensordot(probabilities, arcs, 1), np.tensordot(probabilities, reachable(arcs), 1)


def drawn_from_prior(rng, variables, cases, arc_weight=1, cell_count=None):
    """A DAG, its tables, and cases, half of which set one variable. The priors are by default the paper's."""
    weights = float(arc_weight) ** adjacencies(variables).sum(axis=(1, 2))
    arcs = rng.choice(adjacencies(variables), p=None if arc_weight == 1 else weights / weights.sum())
    sizes, regime = rng.integers(2, 4, variables), rng.integers(1, variables + 1, cases) * rng.integers(2, size=cases)
    codes = np.zeros((variables, cases), dtype=int)
    for child in np.argsort(reachable(arcs).sum(axis=0)):
        row, rows = np.zeros(cases, dtype=int), 1
        for parent in np.flatnonzero(arcs[:, child]):
            row, rows = row * sizes[parent] + codes[parent], rows * sizes[parent]
        table = rng.dirichlet(np.full(sizes[child], cell_count or 1 / (rows * sizes[child])), rows)
        natural = (rng.random((cases, 1)) > table.cumsum(axis=1)[row, :-1]).sum(axis=1)
        codes[child] = np.where(regime == child + 1, rng.integers(sizes[child], size=cases), natural)
    names = [f"V{i}" for i in range(variables)]
    states = {name: list(map(str, range(size))) for name, size in zip(names, sizes, strict=True)}
    return arcs, Dataset(states, dict(zip(names, codes, strict=True)), [(), *zip(names)], regime)


def calibration(posterior, networks, variables, cases, **priors):
    """For arcs and for paths: in each fifth of the scale, the pairs, their mean probability and the share that hold."""
    rng, pairs, found = np.random.default_rng(0), ~np.eye(variables, dtype=bool), {"arcs": [], "paths": []}
    for seed in range(networks):
        arcs, data = drawn_from_prior(rng, variables, cases, **priors)
        result = posterior(data, seed=seed, jobs=1)
        found["arcs"] += zip(result.arcs.to_numpy()[pairs], arcs[pairs], strict=True)
        found["paths"] += zip(result.paths.to_numpy()[pairs], reachable(arcs)[pairs], strict=True)
    tables = {}
    for kind, rows in found.items():
        frame = pd.DataFrame(rows, columns=["stated", "true"])
        fifths = frame.groupby(np.minimum(frame.stated * 5, 4).astype(int).to_numpy())
        tables[kind] = fifths.mean().assign(pairs=fifths.size())
    return tables
