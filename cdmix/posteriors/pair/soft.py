"""Manipulations that may not have cut a variable off from its causes."""

import numpy as np

from cdmix.counting.arms import Arms
from cdmix.posteriors.pair.association import association, difference
from cdmix.runtime.arrays import Floats


def lingering(table: Floats, observed: Floats, ess: float) -> float:
    """The log Bayes factor for X being linked to Y's causes, from an X-by-Y table of cases that manipulated Y."""
    taken, natural = table.sum(axis=0), observed.sum(axis=0)
    if np.count_nonzero(taken) < 2:
        return 0.0
    arms, unlike = Arms.of(taken, natural), 0.0
    if observed.any():
        # A failure leaves a case as it was, so those outside the state aimed at are like the observed ones.
        missed = np.arange(len(taken)) != np.argmax(taken / taken.sum() - natural / natural.sum())
        unlike = difference(np.array([observed[:, missed].ravel(), table[:, missed].ravel()]), ess)
    soft = np.logaddexp(arms.weakened, np.logaddexp(arms.partial, arms.idle) - unlike)
    return float(np.logaddexp(arms.hard, soft + association(table, ess)))
