from itertools import permutations

import numpy as np
import pytest

from cdmix.networks.relations import RELATIONS, relation_matrix
from tests.reference.networks import random_network, relation_by_paths


@pytest.mark.parametrize("seed", range(25))
def test_relations_match_a_search_for_paths(seed):
    network = random_network(np.random.default_rng(seed), size=8, density=0.3)
    matrix = relation_matrix(network)
    for (i, x), (j, y) in permutations(enumerate(network.variables), 2):
        assert RELATIONS[matrix[i, j]] == relation_by_paths(network, x, y)
