"""The cases that made the very manipulation that a query asks about, and what they say with no model."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import betaincinv, chdtrc, xlogy

from cdmix.data.dataset import Dataset
from cdmix.data.intents import imperfect_intent
from cdmix.effects.estimation.softness import soft_rows
from cdmix.effects.prediction import Belief
from cdmix.effects.question import Question, tails
from cdmix.runtime.arrays import Floats, Mask

ALPHA = 0.01


def matching(data: Dataset, states: Mapping[str, str]) -> Mask:
    """The rows that have all these states."""
    rows = np.ones(data.rows, dtype=bool)
    for name, state in states.items():
        rows &= data.column(name) == data.states[name].index(state)
    return rows


def direct_counts(data: Dataset, question: Question, model: str) -> Floats:
    """The target's counts in the cases that set `do` and nothing else, and that showed `given`."""
    target, do, given, _ = question
    # Intents choose the cases, so the cases are no sample of one.
    rows = matching(data, do | given | question.idle_intents(data)) & (target not in data.intents)
    rows &= np.array([regime.targets.issubset(do) for regime in data.regimes], bool)[data.regime]
    # An intent has no causes, so to see it is to set it.
    was_set = {name: data.manipulated(name) | (name in data.intents) for name in do}
    for intent, meant in data.intents.items():
        if meant in do and not imperfect_intent(data, meant):
            was_set[meant] |= data.intended(intent)
    rows &= np.all(list(was_set.values()), axis=0)
    for name in do if model != "paper" and rows.any() else ():
        rows &= ~soft_rows(data, name)
    return np.asarray(np.bincount(data.column(target)[rows], data.row_cases[rows], len(data.states[target])), float)


def misfit(counts: Floats, predicted: Floats) -> float:
    """The p-value of the counts under a prediction, by the G test. A prediction fitted to them makes it cautious."""
    expected = counts.sum() * predicted
    statistic = 2 * (xlogy(counts, counts) - xlogy(counts, expected)).sum()
    cases, freedom = max(int(counts.sum()), 1), max(len(counts) - 1, 1)
    return float(chdtrc(freedom, max(statistic, 0) / (1 + (len(counts) + 1) / (6 * cases))))  # Williams's correction.


def belief_from(counts: Floats, states: Sequence[str], ess: float, level: float) -> Belief:
    """Equation 9 for a variable with no parents. Each state's probability has a beta posterior."""
    shapes = counts + ess / len(counts)
    ends = betaincinv(shapes, shapes.sum() - shapes, tails(level)[:, None])
    return Belief.of(states, shapes / shapes.sum(), ends if len(counts) > 1 else np.ones((2, 1)))
