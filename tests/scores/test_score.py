from math import lgamma

import numpy as np
import pytest

from cdmix.scores.dirichlet import log_marginal_likelihood, posterior_mean


def test_the_papers_worked_example():
    # The counts of section 2.2. The paper prints 5.97e-7, which is a slip in the last place.
    x1, x2_given_x1 = np.array([[4, 5]]), np.array([[2, 1], [1, 3]])
    chance = np.exp(log_marginal_likelihood(x1, 1) + log_marginal_likelihood(x2_given_x1, 1))
    assert chance == pytest.approx(5.9605e-7, abs=5e-12)


@pytest.mark.parametrize("largest", [1, 4, 10**7])
def test_a_batch_scores_as_equation_8_does_term_by_term(largest):
    batch = np.random.default_rng(0).integers(largest, size=(20, 3, 4))
    expected = [
        sum(
            lgamma(2 / 3) - lgamma(2 / 3 + sum(row)) + sum(lgamma(1 / 6 + n) - lgamma(1 / 6) for n in row)
            for row in table
        )
        for table in batch.tolist()
    ]
    assert log_marginal_likelihood(batch, 2) == pytest.approx(expected, rel=1e-11)


def test_equation_9_adds_the_prior_to_each_cell():
    assert posterior_mean(np.array([[2, 1], [0, 0]]), 1) == pytest.approx(np.array([[9 / 14, 5 / 14], [0.5, 0.5]]))
