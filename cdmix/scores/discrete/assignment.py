"""Judging the effects of a treatment by its assignment, where cases did not always comply.

Those who take a treatment may differ in hidden ways, so its association with an outcome is no evidence of an effect.
"""

import math
from collections.abc import Sequence

import numpy as np

from cdmix.counting.tables import regime_family_counts
from cdmix.data.dataset import NOT_INTENDED, Dataset
from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.formula import Formula, table_score

_SIGNALS = np.array([2.0, 8, 32, 128, 512])  # How many times its sampling variance an effect's square may be.
_DECISIVE = 5  # A log Bayes factor. Past it the effect is not in doubt, and only its route is.


def assignment_weights(data: Dataset, intent: str, formula: Formula, dag: Sequence[Sequence[int]]) -> Floats:
    """For the arc from the intent's variable to each other, a log weight that swaps one evidence for the other."""
    assigned, treatment = data.index[intent], data.index[data.intents[intent]]
    trial, arms = data.take(data.intended(intent)), [s for s in data.states[intent] if s != NOT_INTENDED]
    # With one arm, the observed cases are its only control.
    randomised = trial if len(arms) > 1 and trial.varies[assigned] else data
    weights = np.zeros(len(dag))
    for child in set(range(len(dag))) - {assigned, treatment}:
        evidence = _log_bayes_factor(_natural(randomised, child, [assigned]))
        others = [parent for parent in dag[child] if parent != treatment]
        swap = evidence - _as_treated(trial, formula, child, treatment, others)
        # A hidden cause can also cancel the association, so an effect that is not in doubt keeps its evidence.
        weights[child] = swap if evidence < _DECISIVE else max(swap, 0.0)
    return weights


def _natural(data: Dataset, child: int, parents: Sequence[int]) -> Ints:
    return regime_family_counts(data, child, parents).compress(~data.set_in[child], axis=0)


def _log_likelihood(counts: Ints) -> float:
    shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return float((counts * np.log(shares)).sum())


def _log_bayes_factor(counts: Ints) -> float:
    """For an association in [regime, arm, state], from its G² (Johnson 2008), with small effects expected too."""
    half = _log_likelihood(counts) - _log_likelihood(counts.sum(axis=1))
    arms, states = (np.maximum(counts.any(axis=axis).sum(axis=1) - 1, 0) for axis in (2, 1))
    logs = half * _SIGNALS / (1 + _SIGNALS) - arms @ states / 2 * np.log1p(_SIGNALS)
    return float(np.logaddexp.reduce(logs)) - math.log(len(logs))


def _as_treated(trial: Dataset, formula: Formula, child: int, treatment: int, others: Sequence[int]) -> float:
    """The most that the trial's cases would add to the arc's score, with the child's other parents or without."""
    table = _natural(trial, child, [treatment]).sum(axis=0)
    margin = table.sum(axis=0, keepdims=True)
    alone = _log_likelihood(table) - _log_likelihood(margin)
    with_it, without = (_natural(trial, child, parents).sum(axis=0) for parents in ([*others, treatment], others))
    beyond = max(0.0, _log_likelihood(with_it) - _log_likelihood(without) - alone)
    return float(table_score(formula, table) - table_score(formula, margin)) + beyond
