"""Read counts are noisy samples of the levels that act, at a depth that differs from row to row."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix.counting.working_scale import working_scale
from tests.reference.measurements import sample_linear


def screen(rng, slopes, genes, rows, means=(0, 3), knocked=()):
    """Each gene that is `knocked` is lowered in 300 rows."""
    target = np.array([*np.repeat(knocked, 300), *[""] * (rows - 300 * len(knocked))])
    changes = {name: lambda x, name=name: x - 2 * x.std() * (target == name) for name in knocked}
    depth, levels = rng.normal(0, 0.5, rows), sample_linear(slopes, genes, rows, rng, changes=changes)
    rates = {name: np.exp(depth + 0.6 * x / x.std() + rng.uniform(*means)) for name, x in levels.items()}
    return pd.DataFrame({name: rng.poisson(rate) for name, rate in rates.items()}).assign(manipulated=target)


def pairs(graph):
    return {frozenset(edge[:2]) for edge in graph.edges}


GENES = [f"g{i:02}" for i in range(80)]
CHAINS = {b: {a: 0.9 * (-1) ** i} for i, (a, b) in enumerate(pairwise(GENES)) if i % 4 < 3}
TRUTH = {frozenset((a, b)) for b in CHAINS for a in CHAINS[b]}


@pytest.mark.parametrize("method", ["auto", "pc"])
@pytest.mark.parametrize("seed", range(2))
def test_a_noisy_count_leaves_no_edge_between_its_neighbours(method, seed):
    frame = screen(np.random.default_rng(seed), CHAINS, GENES, 15_000, knocked=GENES[::4])
    graph = cdmix.learn(frame, method=method)
    assert len(pairs(graph) ^ TRUTH) <= len(TRUTH) / 10
    assert sum(map(len, graph.shifts.values())) <= 1
    if method == "auto":
        assert sum(a in CHAINS.get(b, ()) and type == "->" for a, b, type in graph.edges) >= 0.9 * len(TRUTH)


@pytest.mark.parametrize("genes", [8, 20])
def test_independent_genes_are_not_joined(genes):
    assert not cdmix.learn(screen(np.random.default_rng(0), {}, GENES[:genes], 10_000)).edges


@pytest.mark.parametrize("source", ["frame", "dataset", "anndata"])
def test_the_genes_that_are_left_out_still_measure_the_depth(source):
    cases = screen(np.random.default_rng(0), CHAINS, GENES, 4000, means=(1, 3))
    if source == "dataset":
        cases = cdmix.read(cases)
    elif source == "anndata":
        cases = pytest.importorskip("anndata").AnnData(cases[GENES].rename(index=str))
    graph = cdmix.learn(cases, columns=["g00", "g01", "g02", "g10", "g20"])
    assert pairs(graph) == {frozenset(("g00", "g01")), frozenset(("g01", "g02"))}


def test_other_variables_keep_their_edges_and_are_not_taken_for_reads():
    rng = np.random.default_rng(0)
    frame = screen(rng, CHAINS, GENES[:16], 4000, means=(2, 4))
    frame["age"] = rng.binomial(100, 0.5, 4000)
    frame["weight"] = frame["age"] + rng.normal(0, 10, 4000)
    data = cdmix.read(frame)
    assert working_scale(data).counts == set(GENES[:16])
    assert {pair for pair in pairs(cdmix.learn(data)) if not pair <= set(GENES)} == {frozenset(("age", "weight"))}


def test_inspect_shows_only_the_first_of_many_genes():
    found = cdmix.inspect(screen(np.random.default_rng(0), {}, [f"g{i:03}" for i in range(130)], 300, means=(2, 3)))
    assert "And 30 more rows." in str(found)
    assert len(found.to_json()["variables"]) == 130
