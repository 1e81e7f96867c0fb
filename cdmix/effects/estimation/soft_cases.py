"""What is reported of manipulations that disturbed X without setting it."""

from dataclasses import replace

import numpy as np

from cdmix.effects.estimation.analysis import Analysis
from cdmix.effects.estimation.arms import Estimate
from cdmix.effects.estimation.estimators import doubly_robust, estimated_arms
from cdmix.effects.estimation.result import Effect, Source
from cdmix.effects.estimation.sample import Sample
from cdmix.effects.estimation.softness import could_be_a_cause

_CLEAR = 3.5  # Standard errors.


def with_soft(analysis: Analysis, effect: Effect) -> Effect:
    """Say what each soft manipulation did to Y, without reading anything from X's values in it."""
    soft, contrast, rows = analysis.cases.soft, analysis.contrast, []
    if not soft.cases:
        return effect
    for place in np.unique(soft.stratum):
        own = soft.where(soft.stratum == place)
        both = own.joined(analysis.cases.beside(own))
        treated = np.isin(both.rows, own.rows)
        arms = doubly_robust(both, [~treated, treated], both.outcome(contrast), (), True, contrast.outcome is not None)
        rows += [analysis.source(str(analysis.cases.regimes[place]), own, [(1, arms)])] if arms.complete else []
    note = (
        f"In {soft.cases:,} cases the manipulation of {contrast.x} looks soft, like an inhibitor or a partial "
        "knockdown, so the values recorded are not taken as set."
    )
    doubtful = analysis.cases.doubtful
    as_trial = estimated_arms(doubtful, contrast, analysis.structure.earlier, randomised=True)
    if as_trial.complete and effect.difference and effect.basis == "adjustment":
        other = analysis.source("manipulated, if a trial", doubtful, [(1, as_trial)])
        wider = [
            arm.spanning([end]) for arm, end in zip(effect.arms.values(), _at_home(analysis, other.effect), strict=True)
        ]
        effect = replace(
            effect,
            difference=effect.difference.spanning([other.effect]),
            arms=dict(zip(effect.arms, wider, strict=True)),
            ratio=None,
            identified=False,
            sources=(*effect.sources, other),
        )
        note += " The interval allows that they were a trial on another population. If so, mark them with `batch=`."
    effect = replace(effect, soft=tuple(rows), notes=(note, *effect.notes))
    clear = [row for row in rows if row.effect.value**2 > _CLEAR**2 * row.effect.variance]
    return _led_by(analysis, effect, max(clear, key=lambda row: abs(row.effect.value))) if clear else effect


def allowing_for_reverse(analysis: Analysis, effect: Effect) -> Effect:
    """Reach to no effect, if what passed for a trial could as well be a partial knockdown, and Y a cause of X."""
    trial, (x, y) = analysis.cases.randomised, analysis.contrast[:2]
    if not effect.difference or effect.difference.interval[0] <= 0 <= effect.difference.interval[1]:
        return effect
    sites = (trial.where(trial.stratum == place) for place in np.unique(trial.stratum))
    in_doubt = all(could_be_a_cause(site, analysis.cases.beside(site), x, y) for site in sites)
    if not (in_doubt and analysis.structure.y_may_cause_x):
        return effect
    none, usual = Estimate(0, (0, 0), 0), float(trial.mean(trial.outcome(analysis.contrast)))
    note = (
        f"The manipulation could also be a partial knockdown, and {y} a cause of {x}, so the interval reaches 0. "
        f"If {x} was randomised or comes first, say so with `adjust=` or with tiers in `knowledge=`."
    )
    return replace(
        effect,
        difference=effect.difference.spanning([none]),
        arms={name: arm.spanning([none._replace(interval=(usual, usual))]) for name, arm in effect.arms.items()},
        ratio=effect.ratio and effect.ratio.spanning([none._replace(interval=(1, 1))]),
        identified=False,
        notes=(note, *effect.notes),
    )


def _led_by(analysis: Analysis, effect: Effect, moved: Source) -> Effect:
    """A manipulation that moves Y is better evidence that there is an effect than any estimate which ignores it."""
    way = "raises" if moved.effect.value > 0 else "lowers"
    lead = f"Manipulating {effect.x} clearly {way} {effect.measure}, in the {moved.cases:,} cases of {moved.name}."
    if disagree := _cannot_explain(analysis, effect, moved.effect):
        lead += f" The estimate from the levels of {effect.x} misses that, so the effect's size is not identified."
    return replace(
        effect, summary=f"{lead} {effect.summary}", identified=effect.identified and not disagree, soft_moves_y=True
    )


def _cannot_explain(analysis: Analysis, effect: Effect, change: Estimate) -> bool:
    """Whether observed cases show no effect, or the effect is too small to make this change over all of X's range."""
    if not effect.interval:
        return False
    low, high = effect.interval
    if effect.basis == "adjustment" and low <= 0 <= high:
        return True
    if len(analysis.data.states.get(effect.x, ())) > 2:  # Other states may account for it.
        return False
    steps = np.ptp(Sample.of(analysis.data).dose(analysis.contrast))
    return bool(max(-low, high) * steps < min(map(abs, change.interval)))


def _at_home(analysis: Analysis, difference: Estimate) -> list[Estimate]:
    """The observed cases' arms, if they had this effect. Another population's own level of Y says nothing of theirs."""
    contrast, observed = analysis.contrast, analysis.cases.observed
    if contrast.settings is None:
        return []
    usual, level = float(observed.mean(observed.dose(contrast))), float(observed.mean(observed.outcome(contrast)))
    ends = [level + (arm - usual) * np.array(difference.interval) for arm in (0, 1)]
    arms = [Estimate(level, (float(both.min()), float(both.max())), 0) for both in ends]
    return arms if contrast.outcome is None else [arm.within(0, 1) for arm in arms]
