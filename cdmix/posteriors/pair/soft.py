"""Manipulations that may not have cut a variable off from its causes."""

import math

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from cdmix.posteriors.pair.association import association, difference
from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.dirichlet import log_marginal_likelihood

# Prior weights of what a manipulation that left several states did. It randomised them: equally, with one arm of
# double size, or in any shares. Or it aimed at one state and failed in some cases. Or it changed how the variable
# responds to its causes (Eaton and Murphy, 2007).
_EQUAL, _ONE_DOUBLE, _ANY_SHARES, _FAILING, _SOFT = 0.47, 0.1, 0.2, 0.2, 0.03


def lingering(table: Floats, observed: Floats, ess: float) -> float:
    """The log Bayes factor for X being linked to Y's causes, from an X-by-Y table of cases that manipulated Y."""
    taken, natural = table.sum(axis=0), observed.sum(axis=0)
    if np.count_nonzero(taken) < 2:
        return 0.0
    perfect, failing, unlike = _randomised(taken[taken > 0].astype(np.int64)), math.log(_FAILING), 0.0
    if observed.any():
        # A failure leaves a case as it was, so those outside the state aimed at are like the observed ones.
        missed = np.arange(len(taken)) != np.argmax(taken / taken.sum() - natural / natural.sum())
        unlike = difference(np.array([observed[:, missed].ravel(), table[:, missed].ravel()]), ess)
        failing += log_expit(difference(np.array([natural, taken]), ess))  # It must have moved the margin.
    soft = np.logaddexp(math.log(_SOFT), failing - unlike) + association(table, ess)
    return float(np.logaddexp(perfect, soft) - logsumexp([perfect, math.log(_SOFT), failing]))


def chance_of_lingering(taken: Floats) -> float:
    """That a manipulation which left these counts of states did not cut its variable off from its causes."""
    return float(expit(math.log(_SOFT + _FAILING) - _randomised(taken[taken > 0].astype(np.int64))))


def _randomised(arms: Ints) -> float:
    """The log weight of randomisation, given the arms' sizes. Shares that could be anything have a likelihood of 1."""
    count, cases = len(arms), arms.sum()
    anything = float(log_marginal_likelihood(arms[None], count))
    equal = -cases * math.log(count) - anything
    doubled = logsumexp(arms * math.log(2), b=1 / count) - cases * math.log(count + 1) - anything
    return float(logsumexp([equal, doubled, 0], b=[_EQUAL, _ONE_DOUBLE, _ANY_SHARES]))
