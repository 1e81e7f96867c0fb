import numpy as np
import pytest

from cdmix.graphs.sample import GraphSample, unpack
from tests.reference.dags import pack
from tests.reference.posterior import reachable


def sample_of(arcs, chain=None):
    return GraphSample(pack(arcs.transpose(0, 2, 1)), chain)


@pytest.mark.parametrize("variables", [1, 5, 64, 65, 130])
def test_arcs_and_paths_are_those_of_the_graphs(variables):
    rng = np.random.default_rng(variables)
    order = rng.permutation(variables)
    arcs = np.triu(rng.random((3, variables, variables)) < 3 / variables, 1)[:, order][:, :, order]
    graphs = sample_of(arcs)
    assert np.array_equal(unpack(graphs.parents, variables), arcs.transpose(0, 2, 1))
    assert np.array_equal(graphs.adjacency(2), arcs[2])
    assert np.allclose(graphs.arcs, arcs.mean(axis=0))
    assert np.allclose(graphs.paths, reachable(arcs).mean(axis=0))


def test_chains_that_never_move_are_doubted_where_the_same_independent_draws_are_not():
    arcs = np.zeros((400, 3, 3), dtype=bool)
    arcs[:, 0, 1] = arcs[:200, 1, 2] = True
    independent, chains = sample_of(arcs), sample_of(arcs, np.arange(400) // 100)
    assert independent.arc_errors[1, 2] == pytest.approx(0.025)
    assert not independent.doubtful_paths.any()
    assert chains.arc_errors[1, 2] == pytest.approx(np.std([1, 1, 0, 0], ddof=1) / 2)
    assert np.argwhere(chains.doubtful_arcs).tolist() == [[1, 2]]
    assert np.argwhere(chains.doubtful_paths).tolist() == [[0, 2], [1, 2]]
