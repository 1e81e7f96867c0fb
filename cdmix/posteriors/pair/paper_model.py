"""A pair under the paper's model: the posterior from all its strata, and predictions for the first."""

import logging
import math
from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp, softmax

from cdmix.networks.relations import UNRELATED
from cdmix.posteriors.pair.confounded.evidence import MOST_CELLS, Confounded, doubt
from cdmix.posteriors.pair.six_hypotheses import TOLERANCE, averaged_predictions, closed_forms
from cdmix.posteriors.pair.strata import Strata, over_strata
from cdmix.posteriors.pair.three_hypotheses import PairBelief, PairCounts
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError

_AIM = TOLERANCE / 2  # One pair can afford more care than a study's million.


def paper_belief(strata: Strata, log_prior: Floats, ess: float) -> PairBelief:
    hidden = np.isfinite(log_prior[-1])
    if hidden and (cells := strata.observed[0].size) > MOST_CELLS:
        raise InputError(
            f"the pair's table has {cells:,} cells, and the paper's model allows {MOST_CELLS:,} under six hypotheses. "
            "Merge some states, or use `hypotheses=3` or `model='default'`."
        )
    kept = _informative(strata)
    counts = PairCounts(strata.observed[kept], strata.x_manipulated[kept], strata.y_manipulated[kept])
    # Who complies may be confounded with the outcome, so the state that a case took is not used.
    x_assigned, y_assigned = (
        None if t is None else t[kept].sum(axis=2) for t in (strata.x_assigned, strata.y_assigned)
    )
    closed = closed_forms(counts, ess, x_assigned, y_assigned)

    def log_weights(confounded: Floats) -> Floats:
        return log_prior + over_strata(np.vstack([closed, confounded]))

    if not hidden:
        weights, joint = log_weights(closed[UNRELATED]), np.ones(counts.observed.shape[1:])
    else:
        x_alone, y_alone = counts.y_manipulated.sum(axis=2), counts.x_manipulated.sum(axis=1)
        x_alone += 0 if y_assigned is None else y_assigned.sum(axis=1)
        y_alone += 0 if x_assigned is None else x_assigned.sum(axis=1)
        confounded = Confounded(counts.observed, x_alone, y_alone, ess)
        _refine(confounded, log_weights)
        weights, joint = log_weights(confounded.log_evidence), confounded.joint[0]

    posterior = softmax(weights)
    first = PairCounts(*(kind[0] for kind in counts))
    observing, manipulating = averaged_predictions(posterior, first, joint, ess)
    return PairBelief(list(posterior), observing, manipulating)


def _informative(strata: Strata) -> list[int]:
    """The first stratum, and the others in which both variables vary.

    Equation 8 slightly favours a link to a constant, and over dozens of small strata that would add up to one.
    """
    cases = strata.observed + strata.x_manipulated + strata.y_manipulated
    cases += 0 if strata.x_assigned is None else strata.x_assigned.sum(axis=1)
    cases += 0 if strata.y_assigned is None else strata.y_assigned.sum(axis=1).mT
    varied = (cases.any(axis=1).sum(axis=1) > 1) & (cases.any(axis=2).sum(axis=1) > 1)
    return [0, *(1 + np.flatnonzero(varied[1:])).tolist()]


def _refine(confounded: Confounded, log_weights: Callable[[Floats], Floats]) -> None:
    """Improve the strata's evidence, least certain first, for as long as that could move the posterior."""

    def log_odds() -> float:
        weights = log_weights(confounded.log_evidence)
        return float(weights[-1] - logsumexp(weights[:-1]))

    share = _AIM / math.sqrt(np.count_nonzero(confounded.error) or 1)
    refined: dict[int, float] = {}  # How far the odds were from even when each stratum was last worked on.
    # Twice round, since how much one stratum's error matters depends on the estimates for the others.
    for stratum in np.tile(np.argsort(-confounded.error, kind="stable"), 2).tolist():
        odds, error = log_odds(), confounded.error[stratum]
        if doubt(odds, confounded.error.sum()) <= _AIM:
            return
        if stratum in refined:
            worthwhile = doubt(odds, error) > share and abs(odds) < refined[stratum]
        else:
            worthwhile = error > share
        if worthwhile:
            confounded.refine(stratum, confounded.log_evidence[stratum] - odds, share)
            refined[stratum] = abs(log_odds())
    if (remaining := doubt(log_odds(), math.hypot(*confounded.error))) > TOLERANCE:
        logging.getLogger(__name__).info(f"The tables are so sparse that probabilities may be out by {remaining:.2f}.")
