"""Pooling the results of `effect`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cdmix.completion.extremes import extreme_fillings
from cdmix.completion.pooling import pooled
from cdmix.completion.samples import sample_notes
from cdmix.data.dataset import Dataset
from cdmix.effects.estimation.arms import Estimate
from cdmix.effects.estimation.compliers import Noncompliance
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.result import Answer, Effect, Source


def pooled_effect(data: Dataset, answers: Sequence[Effect]) -> Effect:
    """Every figure by Rubin's rules. The words are those of a sample with the usual basis."""
    kinds = [(answer.basis, answer.identified) for answer in answers]
    usual = answers[kinds.index(Counter(kinds).most_common(1)[0][0])]
    usual, level = replace(usual, notes=(*usual.notes, *sample_notes(data))), usual.level
    # Compliers are another population, so their effect does not mix with the rest.
    answers = [answer for answer in answers if (answer.basis == "compliers") == (usual.basis == "compliers")]
    if len(answers) == 1:
        return usual
    is_chance = usual.outcome is not None
    arms = _by_name(usual.arms, [answer.arms for answer in answers], level)
    ratios = [answer.ratio for answer in answers if answer.ratio]
    return replace(
        usual,
        difference=usual.difference and _estimate([each.difference for each in answers if each.difference], level),
        arms={name: arm.within(0, 1) if is_chance else arm for name, arm in arms.items()},
        ratio=usual.ratio and _estimate(ratios, level).within(0, np.inf),
        sources=_rows(usual.sources, [answer.sources for answer in answers], level),
        answers=_rows(usual.answers, [answer.answers for answer in answers], level),
        soft=_rows(usual.soft, [answer.soft for answer in answers], level),
        compliance=usual.compliance and _trial([each.compliance for each in answers if each.compliance], level),
    )


def with_gap_range(found: Effect, data: Dataset, asked: Contrast, estimate: Callable[[Dataset], Effect]) -> Effect:
    """With the effect when the outcome's gaps all count against it, and all for it."""
    x = data.recorded(asked.x)
    if asked.settings is None:
        treated = x > x[data.measured(asked.x)].mean()
    elif asked.x in data.continuous:
        treated = np.abs(x - asked.settings[1]) < np.abs(x - asked.settings[0])
    else:
        treated = x == asked.settings[1]
    fillings = extreme_fillings(data, asked.y, found.outcome, treated) if asked.y in data.gaps else ()
    ends = [end for end in (found.estimate, *(estimate(filled).estimate for filled in fillings)) if end is not None]
    return replace(found, gap_range=(min(ends), max(ends)) if ends else None)


def _estimate(estimates: Sequence[Estimate], level: float) -> Estimate:
    values, intervals, variances = zip(*estimates, strict=True)
    if len(values) == 1 or not np.isfinite(values).all():
        return estimates[0]
    mean, (low, high) = pooled(values, intervals, level)
    variance = np.mean(variances) + (1 + 1 / len(values)) * np.var(values, ddof=1)
    return Estimate(float(mean), (float(low), float(high)), float(variance))


def _by_name(own: Mapping[str, Estimate], every: Sequence[Mapping[str, Estimate]], level: float) -> dict[str, Estimate]:
    return {name: _estimate([each[name] for each in every if name in each], level) for name in own}


def _rows[Row: (Source, Answer)](own: Sequence[Row], every: Sequence[Sequence[Row]], level: float) -> tuple[Row, ...]:
    named = [{row[0]: row.effect for row in rows} for rows in every]
    effects = _by_name({row[0]: row.effect for row in own}, named, level)
    return tuple(row._replace(effect=effects[row[0]]) for row in own)


def _trial(trials: Sequence[Noncompliance], level: float) -> Noncompliance:
    trial = trials[0]._replace(
        assignment=_estimate([each.assignment for each in trials], level),
        uptake=_estimate([each.uptake for each in trials], level),
        compliers=_estimate([each.compliers for each in trials], level),
    )
    bounded = [(each.bounds, each.bounds_interval) for each in trials if each.bounds and each.bounds_interval]
    if len(bounded) < 2:
        return trial
    # Each bound is an estimate, of whose interval only the outer end is wanted.
    (low, high), ends = pooled([own for own, _ in bounded], [[wider, wider] for _, wider in bounded], level)
    return trial._replace(bounds=(float(low), float(high)), bounds_interval=(float(ends[0, 0]), float(ends[1, 1])))
