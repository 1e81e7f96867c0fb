"""One column's regression on others across regimes, with the differences between regimes that pay for themselves.

It alternates between the slopes and those differences until neither changes.
"""

import math

import numpy as np

from cdmix.counting.moments import Moments
from cdmix.runtime.jit import inner
from cdmix.scores.gaussian.algebra import log_determinant
from cdmix.scores.gaussian.choices import choose_means, choose_states, score_apart
from cdmix.scores.gaussian.fraction import Fraction, rounded
from cdmix.scores.gaussian.least_squares import Regression, gather, solve
from cdmix.scores.gaussian.shifts import COMMON, CUT, LEFT_OUT, OWN_VARIANCE, Parts

_MOST_ROUNDS = 20
_SETTLED = 1e-3  # In the log score.


@inner
def regress(fit: Regression, moments: Moments, parts: Parts, fraction: Fraction, size: int, earlier: int) -> float:
    """The log score of the last of `size` columns. The first `earlier` are the same variable's, and are never cut."""
    gather(fit, moments, parts, size)
    for part in range(parts.used[0]):
        score_apart(fit, parts, part, size, earlier)
        fit.state[part] = fit.way[part] if parts.first_state[part] == CUT else parts.first_state[part]
        fit.weight[part] = fit.state[part] == COMMON
    # At first each regime's mean counts as one case. The slopes then come from within regimes, where a shift cannot
    # bias them, unless a parent varies only between regimes.
    for regime in range(len(moments.cases)):
        fit.own_mean[regime] = parts.mean_price[regime] == 0
        fit.mass[regime] = fit.weight[parts.part_of[regime]] * (1 if len(moments.cases) > 1 else moments.cases[0])
    best = -np.inf
    for round in range(_MOST_ROUNDS):
        cases = solve(fit, moments, parts, size)
        if round or len(moments.cases) == 1:
            before, best = best, max(best, _score(fit, moments, parts, fraction, size, cases))
            if best < before + _SETTLED or len(moments.cases) == 1:
                break
        changed = choose_means(fit, moments, parts, size, cases, round == 0)
        if not (choose_states(fit, moments, parts, size) or changed or round == 0):
            break
        for regime in range(len(moments.cases)):
            fit.mass[regime] = (not fit.own_mean[regime]) * moments.cases[regime] * fit.weight[parts.part_of[regime]]
    return float(best - fraction.price[size - 1])


@inner
def _score(fit: Regression, moments: Moments, parts: Parts, fraction: Fraction, size: int, cases: float) -> float:
    likelihood, price = 0.0, 0.0
    for regime in range(len(moments.cases)):
        price += fit.own_mean[regime] * parts.mean_price[regime]
    for part in range(parts.used[0]):
        if fit.state[part] == OWN_VARIANCE:
            likelihood += parts.cases[part] / 2 * math.log(fit.weight[part])
            price += parts.price[part, OWN_VARIANCE]
        elif COMMON < fit.state[part] < LEFT_OUT:
            likelihood += fit.apart[part]
    # As the difference of two sets' terms, so that graphs tie where no regime tells them apart.
    weight = -fraction.share * cases / 2
    within = rounded(fraction, weight * log_determinant(fit.factor, size))
    without = rounded(fraction, weight * log_determinant(fit.factor, size - 1))
    return within - without + rounded(fraction, fraction.share * likelihood - price)
