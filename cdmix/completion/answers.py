"""Pooling the results of `pair` and `predict`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cdmix.completion.extremes import extreme_fillings
from cdmix.completion.pooling import pooled
from cdmix.completion.samples import sample_notes
from cdmix.data.dataset import Dataset
from cdmix.effects.bounds import trial_bounds
from cdmix.effects.compliance import Compliance
from cdmix.effects.pair_analysis import PairAnalysis
from cdmix.effects.prediction import Belief, Prediction

if TYPE_CHECKING:
    import pandas as pd


def pooled_prediction(data: Dataset, answers: Sequence[Prediction]) -> Prediction:
    """Its basis and notes are those of a sample with the usual basis."""
    if len(answers) == 1:
        return answers[0]
    basis = Counter(answer.basis for answer in answers).most_common(1)[0][0]
    usual = next(answer for answer in answers if answer.basis == basis)
    averages = [answer.average for answer in answers if answer.average]
    spread = np.std([list(average.distribution.values()) for average in averages], axis=0) if averages else 0
    return replace(
        usual,
        answer=_belief(data, [answer.answer for answer in answers], usual),
        average=_belief(data, averages, usual) if usual.average and len(averages) > 1 else usual.average,
        error=usual.error if usual.error is None else float(np.max(spread)) / len(averages) ** 0.5,
        trial=usual.trial and _trial(data, [answer.trial for answer in answers if answer.trial]),
        notes=(*(note for note in usual.notes if "standard error" not in note), *sample_notes(data)),
    )


def with_gap_range(found: Prediction, data: Dataset, predict: Callable[[Dataset], Prediction]) -> Prediction:
    """With each state's probability, or the mean, when the target's gaps all count against it, and all for it."""
    asked = np.ones(data.rows, dtype=bool)
    for name, state in (found.do | found.given).items():
        if name in data.states:
            asked &= (data.recorded(name) == data.states[name].index(state)) | ~data.measured(name)
    ranges = {}
    for state, probability in found.answer.distribution.items():
        aim = state if found.target in data.states else None
        fillings = extreme_fillings(data, found.target, aim, asked) if found.target in data.gaps else ()
        ends = [probability, *(predict(filled).answer.distribution[state] for filled in fillings)]
        ranges[state] = min(ends), max(ends)
    return replace(found, gap_range=ranges)


def pooled_pair(data: Dataset, answers: Sequence[PairAnalysis]) -> PairAnalysis:
    if data.complete:
        return answers[0]
    table = np.array([list(answer.posterior.values()) for answer in answers])
    typical = answers[int(np.abs(table - table.mean(axis=0)).sum(axis=1).argmin())]
    posterior = dict(zip(typical.posterior, table.mean(axis=0).tolist(), strict=True))
    trials = [trial for answer in answers for trial in answer.trials]
    return replace(
        typical,
        posterior=posterior,
        raw_difference=None,  # One sample's would count filled values.
        summary=" ".join([typical.verdict(posterior), *sample_notes(data)]),
        y_observing_x=_mean(typical.y_observing_x, [answer.y_observing_x for answer in answers]),
        y_manipulating_x=_mean(typical.y_manipulating_x, [answer.y_manipulating_x for answer in answers]),
        trials=tuple(_trial(data, [own, *(each for each in trials if each.x == own.x)]) for own in typical.trials),
    )


def _belief(data: Dataset, beliefs: Sequence[Belief], asked: Prediction) -> Belief:
    estimates = [list(belief.distribution.values()) for belief in beliefs]
    mean, ends = pooled(
        estimates, [list(belief.interval.values()) for belief in beliefs], asked.level, bool(data.selection)
    )
    return Belief.of(list(beliefs[0].distribution), mean, (ends.clip(0, 1) if asked.target in data.states else ends).T)


def _mean(typical: "pd.DataFrame | None", frames: "Sequence[pd.DataFrame | None]") -> "pd.DataFrame | None":
    if typical is None:
        return None
    alike = [frame.to_numpy() for frame in frames if frame is not None and frame.shape == typical.shape]
    return typical * 0 + np.mean(alike, axis=0)


def _trial(data: Dataset, trials: Sequence[Compliance]) -> Compliance:
    """The mean counts, cut down to the cases that had both variables, so that no standard error counts a guess."""
    first = trials[0]
    rows = data.intended(first.intent) * data.row_cases
    both = data.measured(first.x) & data.measured(first.y)
    counts = np.mean([trial.counts for trial in trials if trial.arms == first.arms], axis=0)
    share = min(rows @ both / rows.sum(), data.row_cases @ both / counts.sum())
    return replace(
        first,
        counts=np.ceil(counts * share - 0.5).astype(np.int64),
        bounds=trial_bounds(np.rint(counts).astype(np.int64)),
    )
