"""Ranking every arc, whether or not the search kept it."""

import numpy as np
from scipy.special import expit

from cdmix.feedback.search import Search
from cdmix.runtime.arrays import Floats

_MOST_FOR_TOTAL_EFFECT = 10  # Of log likelihood. However certain it is, such an effect may be indirect.
_OCCAM = 1  # What a free weight gains by chance, roughly.
_USUAL_CHILDREN = 0.5  # The weight, in arcs, of the network's density in each variable's own.
_ROUNDS = 10


def arc_scores(search: Search) -> Floats:
    """[cause, effect], on the scale of log odds. Arcs that are not allowed come last."""
    scores = _with_hubs(np.where(search.climb.allowed, _evidence(search) - _OCCAM, -np.inf))
    possible = scores[np.isfinite(scores)]
    scores[search.climb.required] = possible.max(initial=0) + 1
    return np.where(np.isfinite(scores), scores, possible.min(initial=0) - 1)


def _evidence(search: Search) -> Floats:
    """The mean of three log likelihood ratios, since real data mislead each in a different way.

    They are for the arc in the whole model, for a direct effect in the cause's own experiments, and for any effect
    there. The first is misled by hidden causes, the second by the effect's wrong parents, and the third by chains.
    """
    climb, system = search.climb, search.climb.system
    model, direct, total = np.zeros((3, *system.matrix.shape))
    for child, (equation, parents) in enumerate(zip(system.equations, system.parents, strict=True)):
        instruments, response, weights = search.instruments(child), system.response(child), system.weights(child)
        model[:, child] = equation.fit(parents, response).gains
        total[:, child] = instruments.misfit([], np.zeros(0)) ** 2 / 2
        direct[:, child] = instruments.misfit(parents, weights) ** 2 / 2
        for parent in parents:
            others = [i for i in parents if i != parent]
            direct[parent, child] = instruments.misfit(others, equation.fit(others, response).weights)[parent] ** 2 / 2
        # An arc that was turned down in spite of its likelihood, as when the experiments deny it, loses that.
        most = 0 if child in search.overruled else climb.cost[child]
        model[:, child] = np.where(system.matrix[:, child], model[:, child], np.minimum(model[:, child], most))
    for (a, b), gain in climb.turning.items():  # Where the reverse fits almost as well, the two share the evidence.
        if system.matrix[a, b] and not system.matrix[b, a]:
            model[b, a] = max(model[b, a], min(model[a, b], 2 * climb.cost[b] + gain))
            model[a, b] = min(model[a, b], 2 * climb.cost[b] - gain)
    return np.asarray((model + direct + np.minimum(total, _MOST_FOR_TOTAL_EFFECT)) / 3)


def _with_hubs(evidence: Floats) -> Floats:
    """Add prior odds that rise with the cause's other arcs, since a few regulators often have most of them."""
    size, scores = len(evidence), evidence - np.log(len(evidence))
    for _ in range(_ROUNDS):
        chances = expit(scores)
        density = (chances.sum() + 1) / (size * (size - 1) + 2)
        others = np.minimum(chances.sum(axis=1, keepdims=True) - chances, max(size - 2, 0))
        share = (others + _USUAL_CHILDREN) / (max(size - 2, 0) + _USUAL_CHILDREN / density)
        scores = evidence + np.log(share / (1 - share))
    return np.asarray(scores)
