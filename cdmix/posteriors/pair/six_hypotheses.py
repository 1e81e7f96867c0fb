"""Six hypotheses for a pair: the paper's three, and each of them with a hidden common cause."""

import numpy as np
from scipy.special import logsumexp, softmax

from cdmix.posteriors.pair.confounded.evidence import Confounded, doubt
from cdmix.posteriors.pair.three_hypotheses import PairBelief, PairCounts
from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.dirichlet import conditional, log_marginal_likelihood, posterior_mean

TOLERANCE = 0.01


def six_hypotheses(counts: PairCounts, ess: float, tolerance: float = TOLERANCE) -> PairBelief:
    """Weigh the six RELATIONS under equal priors, to within `tolerance`, and average their predictions."""
    shape = np.broadcast_shapes(*(kind.shape for kind in counts))
    flat = PairCounts(*(np.broadcast_to(kind, shape).reshape(-1, *shape[-2:]) for kind in counts))
    closed = closed_forms(flat, ess)
    confounded = Confounded(flat.observed, flat.y_manipulated.sum(axis=2), flat.x_manipulated.sum(axis=1), ess)
    rivals = logsumexp(closed, axis=0)
    for table in np.flatnonzero(doubt(confounded.log_evidence - rivals, confounded.error) > tolerance):
        confounded.refine(int(table), rivals[table], tolerance)

    posterior = softmax(np.vstack([closed, confounded.log_evidence]), axis=0)
    observing, manipulating = averaged_predictions(posterior, flat, confounded.joint, ess)
    return PairBelief(list(posterior.reshape(6, *shape[:-2])), observing.reshape(shape), manipulating.reshape(shape))


def closed_forms(
    counts: PairCounts, ess: float, x_assigned: Ints | None = None, y_assigned: Ints | None = None
) -> Floats:
    """The log marginal likelihoods of the first five RELATIONS, along a new first axis.

    `x_assigned` counts assignment by Y in cases that need not have complied with the X assigned, and `y_assigned` is
    its mirror image.
    """
    observed, x_manipulated, y_manipulated = counts
    y_alone, y_effect, y_confounded = _families(observed, x_manipulated, x_assigned, ess)
    x_alone, x_effect, x_confounded = _families(observed.mT, y_manipulated.mT, y_assigned, ess)
    return np.stack(
        [x_alone + y_effect, y_alone + x_effect, x_alone + y_alone, x_alone + y_confounded, y_alone + x_confounded]
    )


def _families(observed: Ints, manipulated: Ints, assigned: Ints | None, ess: float) -> tuple[Floats, Floats, Floats]:
    """Equation 8 for the columns' variable: with no cause, as an effect of the rows', and as a confounded effect."""
    pooled = observed + manipulated
    alone, response = pooled.sum(axis=-2, keepdims=True), np.zeros(())
    if assigned is not None:
        alone, response = alone + assigned.sum(axis=-2, keepdims=True), log_marginal_likelihood(assigned, ess)
    return (
        log_marginal_likelihood(alone, ess),
        log_marginal_likelihood(pooled, ess) + response,
        log_marginal_likelihood(observed, ess) + log_marginal_likelihood(manipulated, ess) + response,
    )


def averaged_predictions(posterior: Floats, counts: PairCounts, joint: Floats, ess: float) -> tuple[Floats, Floats]:
    """P(Y | X) and P(Y | manip(X)) by Equation 10. `joint` is P(X, Y) under `confounded`."""
    observed, x_manipulated, y_manipulated = counts
    effect = posterior_mean(observed + x_manipulated, ess)
    alone = posterior_mean((observed + x_manipulated).sum(axis=-2, keepdims=True), ess)

    def as_cause(x_by_y: Ints) -> Floats:
        return conditional(posterior_mean(x_by_y.mT, ess).mT * alone)

    by_relation = [
        (effect, effect),
        (as_cause(observed + y_manipulated), alone),
        (alone, alone),
        (posterior_mean(observed, ess), posterior_mean(x_manipulated, ess)),
        (as_cause(observed), alone),
        (conditional(joint), joint.sum(axis=-2, keepdims=True)),
    ]
    observing, manipulating = np.zeros(observed.shape), np.zeros(observed.shape)
    for probability, (seeing, setting) in zip(posterior[..., None, None], by_relation, strict=True):
        observing += probability * seeing
        manipulating += probability * setting
    return observing, manipulating
