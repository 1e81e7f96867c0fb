"""What is reported of manipulations that disturbed X without setting it."""

from dataclasses import replace

import numpy as np

from cdmix.effects.estimation.analysis import Analysis
from cdmix.effects.estimation.arms import Estimate
from cdmix.effects.estimation.estimators import doubly_robust, estimated_arms
from cdmix.effects.estimation.result import Effect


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
    return replace(effect, soft=tuple(rows), notes=(note, *effect.notes))


def _at_home(analysis: Analysis, difference: Estimate) -> list[Estimate]:
    """The observed cases' arms, if they had this effect. Another population's own level of Y says nothing of theirs."""
    contrast, observed = analysis.contrast, analysis.cases.observed
    if contrast.settings is None:
        return []
    usual, level = float(observed.mean(observed.dose(contrast))), float(observed.mean(observed.outcome(contrast)))
    ends = [level + (arm - usual) * np.array(difference.interval) for arm in (0, 1)]
    arms = [Estimate(level, (float(both.min()), float(both.max())), 0) for both in ends]
    return arms if contrast.outcome is None else [arm.within(0, 1) for arm in arms]
