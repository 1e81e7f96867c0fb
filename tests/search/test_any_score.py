"""Every search and both posteriors work with a score of which they know nothing."""

import numpy as np
import pytest

from cdmix.graphs.knowledge import NO_TIER, Constraints
from cdmix.graphs.settings import Settings
from cdmix.posteriors.exact.average import exact_average
from cdmix.posteriors.mcmc import sample_graphs
from cdmix.search.exact import exact_search
from cdmix.search.greedy import greedy_search
from cdmix.search.methods import tabu_search, thorough_search
from cdmix.search.space import Space
from tests.reference.posterior import adjacencies
from tests.reference.scores import OracleScore


def free(size):
    return Settings(Constraints(np.full(size, NO_TIER)))


def masks_of(arcs):
    return (arcs << np.arange(arcs.shape[-1])[:, None]).sum(axis=-2)


@pytest.mark.parametrize("search", [greedy_search, tabu_search, thorough_search, exact_search])
@pytest.mark.parametrize("seed", range(5))
def test_a_search_finds_the_graph_that_an_oracle_prefers(search, seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(9)
    truth = np.triu(rng.random((9, 9)) < 0.3, 1)[order][:, order]
    errors = np.bitwise_count(np.arange(2**9) ^ masks_of(truth)[:, None])
    found = search(OracleScore(-errors.astype(float)), Space.of(free(9).constraints), free(9))
    assert found == ([np.flatnonzero(column).tolist() for column in truth.T], 0)


@pytest.mark.parametrize("seed", range(3))
def test_arbitrary_scores_give_the_optimum_and_the_posterior_of_enumeration(seed):
    values, dags = np.random.default_rng(seed).integers(-12, 0, (4, 16)) / 4, adjacencies(4)
    score, logs = OracleScore(values), values[np.arange(4), masks_of(dags)].sum(axis=1)
    arcs = np.tensordot(np.exp(logs) / np.exp(logs).sum(), dags, 1)
    assert exact_search(score, Space.of(free(4).constraints), free(4)).log_score == logs.max()
    assert exact_average(score, free(4))[0] == pytest.approx(arcs, abs=1e-9)
    assert sample_graphs(score, free(4)).arcs == pytest.approx(arcs, abs=0.03)
