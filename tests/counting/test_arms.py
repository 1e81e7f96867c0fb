import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import betabinom, binom

from cdmix.counting.arms import Arms, is_balanced


def test_two_arms_follow_bayes_rule():
    anything, unmoved = betabinom.pmf(18, 30, 1, 1), betabinom.pmf(18, 30, 71, 31)
    doubled = binom.pmf(18, 30, [1 / 3, 2 / 3]).mean()
    likelihoods = [binom.pmf(18, 30, 0.5), doubled, anything, anything**2 / (anything + unmoved), unmoved, anything]
    expected = softmax(np.log([0.47, 0.1, 0.2, 0.2, 0.47 / 49, 0.03]) + np.log(likelihoods))
    assert np.exp(Arms.of(np.array([18, 0, 12]), np.array([70, 0, 30]))) == pytest.approx(expected)


@pytest.mark.parametrize(("arms", "cases"), [(2, 40), (2, 5000), (5, 100), (50, 1000)])
def test_a_randomised_trial_is_balanced(arms, cases):
    trials = np.random.default_rng(0).multinomial(cases, np.full(arms, 1 / arms), 2000)
    assert sum(map(is_balanced, trials)) >= 1900


@pytest.mark.parametrize("taken", [[0, 500], [400, 100], [333, 167], [0, 0]])
def test_other_shares_are_not(taken):
    assert not is_balanced(np.array(taken))
