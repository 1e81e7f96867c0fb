"""A prediction for one manipulated variable, as an arm of its effect."""

from typing import NamedTuple

import numpy as np

from cdmix.data.dataset import NOT_INTENDED, Dataset
from cdmix.effects.direct_cases import matching
from cdmix.effects.estimation.adjustment import Structure
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.evidence import estimate_effect
from cdmix.effects.prediction import MEAN, Belief
from cdmix.effects.question import Question
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.sample import GraphSample

_MOST_OUTCOMES = 12  # Each state of the target is an analysis of its own.


class Arm(NamedTuple):
    belief: Belief
    notes: tuple[str, ...]


def arm_of_effect(data: Dataset, question: Question, graphs: GraphSample, known: Knowledge, ess: float) -> Arm | None:
    """None where `effect` has no answer: the question sets several variables, say, or the arms do not overlap."""
    y, do, given, level = question
    labels = data.states.get(y, (MEAN,))
    if (
        len(do) != 1
        or y in data.intents
        or len(labels) > _MOST_OUTCOMES
        or given.keys() & {*data.values, *data.intents}
    ):
        return None
    ((x, typed),) = do.items()
    structure = Structure(data, x, y, known, lambda: graphs, graphs_are_given=graphs.given)
    rows = matching(data, given)
    if not (data.varies[data.index[x]] and rows.any() and all(map(structure.probably_precedes, given))):
        return None
    settings, place = _settings(data, x, typed)
    outcomes = [None] if y in data.values else [1] if len(labels) == 2 else range(len(labels))
    arms = []
    for outcome in outcomes:
        effect = estimate_effect(data, Contrast(x, y, settings, outcome, level), structure, rows.astype(float))
        if not effect.arms or (given and not effect.identified):
            return None
        arms.append(list(effect.arms.values())[place])
    means, ends = np.array([arm.value for arm in arms]), np.array([arm.interval for arm in arms]).T
    if len(labels) == 2:
        means, ends = np.r_[1 - means, means], np.hstack([1 - ends[::-1], ends])
    if y not in data.values:
        means = means.clip(ess / len(labels) / (data.cases + ess))  # No state is impossible for being unseen.
        means /= means.sum()
        ends = np.array([np.minimum(ends[0], means), np.maximum(ends[1], means)])
    hint = ["`effect` shows each answer, and tiers in `knowledge=` settle which is right."] * bool(effect.answers)
    return Arm(Belief.of(labels, means, ends), (effect.summary, *hint, *effect.notes))


def _settings(data: Dataset, x: str, typed: str) -> tuple[tuple[float, float], int]:
    """A contrast that has this setting, and its place there. It is the default contrast, where that has it."""
    if x in data.values:
        value, column = float(typed), data.values[x].astype(float)
        return (value + np.copysign(column.std() / 100, column.mean() - value), value), 1
    code, usual = data.states[x].index(typed), Contrast.usual_settings(data, x)
    assert usual
    if code in usual:
        return usual, usual.index(code)
    return ((code, usual[1]), 0) if typed == NOT_INTENDED else ((usual[0], code), 1)
