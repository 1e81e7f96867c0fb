"""Balke and Pearl's (1997) bounds on the response of Y to X, from a trial whose cases need not comply.

A response type says which Y a case would have under each X. Every arm has the same mixture of types, and any type may
take any X in any arm. The bounds are the extremes over the mixtures that give the trial's proportions.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.errors import RunError
from cdmix.scores.dirichlet import conditional

MOST_UNKNOWNS = 6_000  # Arms x states of X x response types.
_SLACK = 1e-9


class Bounds(NamedTuple):
    response: Floats  # On P(Y = y | manip(X = x)), shaped (X, Y, 2): lower, then upper.
    effect: Floats  # On that, less the same under the first X.
    misfit: float  # The share of the cases that must change cell before any mixture fits: 0 unless assumptions fail.
    sharp: bool  # Whether the bounds are the narrowest possible.


def trial_bounds(counts: Ints | Floats) -> Bounds:
    """Bounds from counts shaped (arms, X, Y), with a case in every arm."""
    arms, treatments, outcomes = counts.shape
    if arms * treatments * outcomes**treatments > MOST_UNKNOWNS:
        return _natural_bounds(counts)
    from scipy import optimize, sparse

    # responds[x, y, type]. The unknowns are P(type, x | arm), then each cell's excess and shortfall.
    responds = np.array(list(product(range(outcomes), repeat=treatments))).T[:, None] == np.arange(outcomes)[:, None]
    types, cells = responds.shape[-1], counts.size
    shown = sparse.block_diag([sparse.coo_array(block) for block in responds] * arms, dtype=float)
    mixtures = sparse.kron(np.ones((1, treatments)), sparse.eye_array(types))
    same_mixture = sparse.kron(np.diff(np.eye(arms), axis=0), mixtures)
    first_arm = sparse.kron(np.eye(1, arms), mixtures).tocsr()
    equations = sparse.block_array(
        [
            [shown, -sparse.eye_array(cells), sparse.eye_array(cells)],
            [same_mixture, None, None],
            [first_arm.sum(axis=0)[None], None, None],
        ]
    )
    sides = np.concatenate(
        [conditional(counts.reshape(arms, -1).astype(float)).ravel(), np.zeros((arms - 1) * types), [1]]
    )
    shares = np.repeat(counts.sum(axis=(1, 2)) / counts.sum(), treatments * outcomes)
    moved = np.concatenate([np.zeros(shown.shape[1]), shares / 2, shares / 2])

    def least(costs: Floats, most_moved: float) -> float:
        solution = optimize.linprog(costs, moved[None], [most_moved], equations, sides)
        if not solution.success:
            raise RunError(f"the bounds could not be found: {solution.message}")
        return float(solution.fun)

    # Chance alone can break the instrumental inequalities, so the bounds cover the nearest mixtures that keep them.
    misfit = least(moved, 1)

    def extremes(values: Floats) -> Floats:
        found = np.zeros((treatments, outcomes, 2))
        for x, y in zip(*np.nonzero(values.any(axis=-1)), strict=True):
            costs = np.concatenate([values[x, y] @ first_arm, np.zeros(2 * cells)])
            found[x, y] = least(costs, misfit + _SLACK), -least(-costs, misfit + _SLACK)
        return found.round(7) + 0.0

    return Bounds(extremes(responds * 1.0), extremes(responds * 1.0 - responds[0]), round(misfit, 7) + 0.0, True)


def _natural_bounds(counts: Ints | Floats) -> Bounds:
    """Wider bounds that need no programme: in every arm, the cases that took another X could have had any Y."""
    shown = counts / counts.sum(axis=(1, 2), keepdims=True)
    lower, upper = shown.max(axis=0), (shown + 1 - shown.sum(axis=2, keepdims=True)).min(axis=0)
    response = np.sort(np.stack([lower, upper], axis=-1))  # They cross only if the inequalities are broken.
    effect = response - response[0, :, ::-1]
    effect[0] = 0
    # Pearl's inequality says that these sums are at most 1.
    excess = max(0.0, float(lower.sum(axis=1).max()) - 1)
    return Bounds(response, effect, round(excess * counts.sum(axis=(1, 2)).min() / counts.sum(), 7), False)
