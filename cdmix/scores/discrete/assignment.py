"""Judging the effects of a treatment by its assignment, where cases did not always comply.

Those who take a treatment may differ in hidden ways, so its association with an outcome is no evidence of an effect.
"""

import math
from collections.abc import Sequence

import numpy as np

from cdmix.counting.goodness_of_fit import log_likelihood
from cdmix.counting.tables import regime_family_counts
from cdmix.data.dataset import NOT_INTENDED, Dataset
from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.formula import Formula, table_score
from cdmix.scores.structure_prior import StructurePrior

_SIGNALS = np.array([2.0, 8, 32, 128, 512])  # How many times its sampling variance an effect's square may be.
_DECISIVE = 5  # A log Bayes factor. Past it the effect is not in doubt, and only its route is.


class Assignment:
    """One intent's evidence on each variable, and the weights that put it in the place of the as-treated evidence."""

    def __init__(self, data: Dataset, intent: str, formula: Formula) -> None:
        assigned, self.treatment, self.formula = data.index[intent], data.index[data.intents[intent]], formula
        self.trial, arms = data.take(data.intended(intent)), [s for s in data.states[intent] if s != NOT_INTENDED]
        # With one arm, the observed cases are its only control.
        randomised = self.trial if len(arms) > 1 and self.trial.varies[assigned] else data
        others = sorted(set(range(len(data.variables))) - {assigned, self.treatment})
        self.evidence = {child: _log_bayes_factor(_natural(randomised, child, [assigned])) for child in others}
        self.onward = {parent: self._onward(parent) for parent, evidence in self.evidence.items() if evidence > 0}

    def weigh(self, prior: StructurePrior, dag: Sequence[Sequence[int]]) -> StructurePrior:
        weights = np.zeros(len(dag))
        for child, evidence in self.evidence.items():
            others = [parent for parent in dag[child] if parent != self.treatment]
            swap = evidence - _as_treated(self.trial, self.formula, child, self.treatment, others)
            # A hidden cause can also cancel the association, so an effect that is not in doubt keeps its evidence.
            weights[child] = swap if evidence < _DECISIVE else max(swap, 0.0)
        for parent, own in {self.treatment: weights, **self.onward}.items():
            prior = prior.with_more([parent], own)
        return prior

    def _onward(self, parent: int) -> Floats:
        """An effect would pass the treatment's association on, so its own arcs count only within each treatment."""
        weights = np.zeros(len(self.trial.variables))
        for child, evidence in self.evidence.items():
            if child != parent and evidence < min(_DECISIVE, self.evidence[parent]):
                plain, within = (_gain(self.trial, child, parent, given) for given in ([], [self.treatment]))
                weights[child] = min(within - plain, 0) + min(evidence, 0)
        return weights


def _gain(trial: Dataset, child: int, parent: int, given: Sequence[int]) -> float:
    with_it, without = (_natural(trial, child, parents).sum(axis=0) for parents in ([*given, parent], given))
    return log_likelihood(with_it) - log_likelihood(without)


def _natural(data: Dataset, child: int, parents: Sequence[int]) -> Ints:
    return regime_family_counts(data, child, parents).compress(~data.set_in[child], axis=0)


def _log_bayes_factor(counts: Ints) -> float:
    """For an association in [regime, arm, state], from its G² (Johnson 2008), with small effects expected too."""
    half = log_likelihood(counts) - log_likelihood(counts.sum(axis=1))
    arms, states = (np.maximum(counts.any(axis=axis).sum(axis=1) - 1, 0) for axis in (2, 1))
    logs = half * _SIGNALS / (1 + _SIGNALS) - arms @ states / 2 * np.log1p(_SIGNALS)
    return float(np.logaddexp.reduce(logs)) - math.log(len(logs))


def _as_treated(trial: Dataset, formula: Formula, child: int, treatment: int, others: Sequence[int]) -> float:
    """The most that the trial's cases would add to the arc's score, with the child's other parents or without."""
    table = _natural(trial, child, [treatment]).sum(axis=0)
    margin = table.sum(axis=0, keepdims=True)
    beyond = max(0.0, _gain(trial, child, treatment, others) - log_likelihood(table) + log_likelihood(margin))
    return float(table_score(formula, table) - table_score(formula, margin)) + beyond
