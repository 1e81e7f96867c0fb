"""The regressions against scikit-learn's."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge

from cdmix.regression.fitting import LINEAR, LOGISTIC, MULTINOMIAL, POISSON, ridge_fit
from cdmix.regression.terms import indicators

ROWS, RIDGE = 400, 2.0


def problem(seed):
    rng = np.random.default_rng(seed)
    return rng, np.vstack([np.ones(ROWS), rng.normal(size=(3, ROWS))]), rng.uniform(0.5, 3, ROWS)


@pytest.mark.parametrize("seed", range(3))
def test_each_link_finds_the_penalised_optimum(seed):
    rng, design, mass = problem(seed)
    linear = rng.normal(0, 0.6, (3, 4)) @ design
    classes = (linear + rng.gumbel(size=linear.shape)).argmax(axis=0)
    options = {"fit_intercept": False, "tol": 1e-9}
    for link, y, peer in [
        (LINEAR, rng.normal(linear[0]), Ridge(RIDGE, fit_intercept=False)),
        (LOGISTIC, 1.0 * (rng.random(ROWS) < expit(linear[0])), LogisticRegression(alpha=RIDGE, **options)),
        (MULTINOMIAL, classes, LogisticRegression(alpha=RIDGE, **options)),
        (POISSON, rng.poisson(np.exp(linear[0])), PoissonRegressor(alpha=RIDGE / mass.sum(), **options)),
    ]:
        found = ridge_fit(design, indicators(y, range(3)) if link is MULTINOMIAL else y, mass, RIDGE, link)
        assert found.coefficients == pytest.approx(peer.fit(design.T, y, mass).coef_.squeeze(), abs=1e-4)


def test_multinomial_draws_vary_as_the_curvature_of_the_posterior_says():
    rng, design, mass = problem(0)
    y = indicators(rng.integers(3, size=ROWS), range(3))
    fit = ridge_fit(design, y, mass, RIDGE, MULTINOMIAL, settled=1e-12)

    def log_posterior(at):
        return (y * np.log(softmax(at @ design, axis=0))).sum(axis=0) @ mass - RIDGE * (at**2).sum() / 2

    falls = [log_posterior(fit.coefficients) - log_posterior(fit.drawn(rng)) for _ in range(500)]
    assert np.mean(falls) == pytest.approx(fit.coefficients.size / 2, rel=0.08)
