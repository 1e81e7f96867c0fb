"""The paper's method for two variables: the posterior over H1, H2 and H3, and predictions averaged over them."""

from typing import NamedTuple

import numpy as np

from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.dirichlet import conditional, log_marginal_likelihood, posterior_mean


class PairCounts(NamedTuple):
    """X-by-Y counts of the three kinds of case. Leading axes, which broadcast, hold separate data sets."""

    observed: Ints
    x_manipulated: Ints
    y_manipulated: Ints


class PairBelief(NamedTuple):
    posterior: list[Floats]  # In the order of RELATIONS.
    y_observing_x: Floats  # P(Y | X = x), a row for each x.
    y_manipulating_x: Floats  # P(Y | manip(X = x))


def three_hypotheses(counts: PairCounts, ess: float) -> PairBelief:
    """Weigh X -> Y, Y -> X and no arc under equal priors (Equation 2), and average their predictions (Equation 10)."""
    # A case counts towards a family unless it manipulated the child.
    y_given_x = counts.observed + counts.x_manipulated
    x_given_y = (counts.observed + counts.y_manipulated).mT
    y_alone, x_alone = y_given_x.sum(axis=-2, keepdims=True), x_given_y.sum(axis=-2, keepdims=True)

    # Bayes factors against H3, with which each of the others shares a family.
    forward = log_marginal_likelihood(y_given_x, ess) - log_marginal_likelihood(y_alone, ess)
    backward = log_marginal_likelihood(x_given_y, ess) - log_marginal_likelihood(x_alone, ess)
    best = np.maximum(np.maximum(forward, backward), 0)
    weights = np.exp(forward - best), np.exp(backward - best), np.exp(-best)
    total = sum(weights)
    posterior = [weight / total for weight in weights]

    h1, h2, h3 = (probability[..., None, None] for probability in posterior)
    y_marginal = posterior_mean(y_alone, ess)
    as_effect = h1 * posterior_mean(y_given_x, ess)
    # Under H2, seeing X is evidence about its cause Y, by Bayes' rule. Setting X is not.
    as_cause = h2 * conditional(posterior_mean(x_given_y, ess).mT * y_marginal)
    return PairBelief(posterior, as_effect + as_cause + h3 * y_marginal, as_effect + (h2 + h3) * y_marginal)
