"""What depends on a variable in the cases that set it, and whether that shows an effect.

Where a manipulation fails, the variable follows its causes as usual, and so still depends on them, but more weakly. The
strength of a dependence is measured as a normal deviate, which grows with the root of the number of cases.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from cdmix.constraint.moves import Moves
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.arrays import Floats, Mask

# A manipulation that works in 30% of the cases leaves at most 70% of the mutual information.
_MOST_LEFT = math.sqrt(0.7)
_SLACK = 1.3  # One manipulation weakens some dependences more than others.
_SUSPECT, _CLEAR, _PLAIN = 1, 2, 3  # Standard errors.


def effects_of_setting(test: IndependenceTest, x: int, related: Sequence[int], alpha: float) -> dict[int, float]:
    """Those of the `related` variables that x is seen to cause, with their log p-values in the cases that set x."""
    view = test.where_set(x)
    log_ps = view.log_ps(x, related)
    found = log_ps <= math.log(alpha)
    if found.any() and test.model != "paper" and len(view.regimes) < len(test.regimes):
        moves = Moves(test, x, related, alpha)
        found &= _not_left_by_failures(test, x, related, log_ps, moves, alpha) & ~moves.stayed
    return {y: log_p for y, log_p, caused in zip(related, log_ps.tolist(), found, strict=True) if caused}


def _not_left_by_failures(
    test: IndependenceTest, x: int, ys: Sequence[int], log_ps: Floats, moves: Moves, alpha: float
) -> Mask:
    inside, outside = test.where_set(x), test.where_set(x, False)
    names = [test.variables[y] for y in ys]
    ratio = _cases_leaving(inside, names) / np.maximum(_cases_leaving(outside, names), 1)
    seen, usual = _deviates(log_ps), _deviates(outside.log_ps(x, ys)) * np.sqrt(ratio)
    error = np.sqrt(1 + ratio)
    # A dependence that has all but gone shows how seldom the manipulation failed.
    shares = ((seen + _CLEAR * error) / np.maximum(usual, 1))[~np.isnan(log_ps)]
    left = min(_MOST_LEFT, _SLACK * shares.min())
    effects: Mask = seen > left * usual + _CLEAR * np.sqrt(1 + left**2 * ratio * (usual > 0))
    doubtful = (log_ps <= math.log(alpha)) & ~effects
    if not doubtful.any():
        return effects
    # Two more signs of an effect: y shifts, as a cause would not, and its dependence is as strong as ever.
    weakened, shifted = np.where(doubtful, (usual - seen) / error, -math.inf), moves.shifted
    if not moves.is_trial:
        return effects | (shifted & (weakened <= _CLEAR))
    # Equal arms speak for a trial, so either sign will do, unless another variable shows plainly that it can fail.
    return effects | shifted | ((weakened <= _SUSPECT) & (weakened[~shifted] <= _PLAIN).all())


def _cases_leaving(view: IndependenceTest, names: Collection[str]) -> Floats:
    """For each variable, the cases that did not set it."""
    cases = dict.fromkeys(names, sum(view.regimes.values()))
    for targets, count in view.regimes.items():
        for name in targets & cases.keys():
            cases[name] -= count
    return np.array([*cases.values()], float)


def _deviates(log_ps: Floats) -> Floats:
    return np.asarray(np.sqrt(-2 * np.fmin(log_ps, 0)))
