"""The effect, from the best evidence that the data hold."""

from dataclasses import replace

import numpy as np

from cdmix.counting.equal_depth import AT_EQUAL_DEPTH, at_equal_depth
from cdmix.data.dataset import Dataset
from cdmix.effects.estimation.adjustment import Structure
from cdmix.effects.estimation.analysis import NOTABLY_UNSUPPORTED, Analysis
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.experiments import from_compliers, from_trial, from_uncontrolled
from cdmix.effects.estimation.observed import adjusted_for, answer_of, to_span
from cdmix.effects.estimation.result import Effect, Source
from cdmix.effects.estimation.sample import Sample
from cdmix.effects.estimation.soft_cases import allowing_for_reverse, with_soft
from cdmix.effects.estimation.sources import sort_cases
from cdmix.effects.estimation.witnesses import Whole
from cdmix.runtime.arrays import Floats
from cdmix.runtime.names import listed


def estimate_effect(
    data: Dataset, contrast: Contrast, structure: Structure, weights: Floats | None = None, whole: Whole | None = None
) -> Effect:
    """From complete cases. Every `Estimate` in the result has a sandwich variance.

    `weights` are the rows' sampling weights. Their scale does not matter, and a row of weight 0 is left out.
    """
    recorded, data = data, at_equal_depth(data, contrast.x, contrast.y)
    cases = sort_cases(Sample.of(data, weights), contrast, structure.earlier, whole)
    analysis = Analysis(data, contrast, structure, cases)
    if trial := from_trial(analysis):
        trial = allowing_for_reverse(analysis, trial)
    found = trial or from_compliers(analysis) or from_uncontrolled(analysis) or _from_observed(analysis)
    notes = (*found.notes, *[AT_EQUAL_DEPTH] * (data is not recorded))
    return with_soft(analysis, replace(found, compliance=analysis.compliance, notes=notes))


def _from_observed(analysis: Analysis) -> Effect:
    sample, (x, y) = analysis.cases.observed, analysis.contrast[:2]
    if not analysis.has_both_arms(sample):
        lack = f"too few cases have each value of {x}, with {y} left alone"
        return analysis.effect("none", f"The effect is not identified: {lack}.", notes=(_remedy(analysis),))
    cohort = analysis.cohort(sample)
    if not cohort.mixture:
        covariates = next(one.covariates for one, arms in cohort.readings if not arms.complete)
        why = f"{x} is all but decided by {listed(covariates) or 'the batch'}, so the arms do not overlap"
        return analysis.effect(
            "none", f"The effect is not identified: {why}.", adjusted=covariates, notes=(_remedy(analysis),)
        )
    groups = cohort.open_answers
    likeliest, several = groups[0][0][0], tuple(answer_of(one, analysis.contrast) for one in groups if len(groups) > 1)
    figures = analysis.figures(cohort.mixture, [part for group in groups for part in to_span(group)])
    known = " to known values" * bool(analysis.cases.soft.cases)
    summary = f"No experiment set {x}{known}, so this is from {sample.cases:,} observed cases"
    if several:
        summary += ". They do not settle the graph, so the effect is not identified, and the interval spans the answers"
    elif likeliest.reverse:
        summary += f", in which {y} comes before {x}"
    else:
        summary += f", {adjusted_for(likeliest.covariates)}" + " in the likeliest graphs" * cohort.learned
    notes = [*analysis.scope(sample), *analysis.overlap(cohort.unsupported)]
    if likeliest.reverse and cohort.learned and not several:
        notes.append(
            f"The effect is 0 because of the learned direction, which feedback or a hidden cause can reverse. If you "
            f"know that {x} comes before {y}, name their common causes in `adjust=`."
        )
    return analysis.effect(
        "adjustment",
        f"{summary}. It assumes that {x} and {y} have no hidden common cause.",
        **figures,
        identified=not several and cohort.unsupported < NOTABLY_UNSUPPORTED,
        adjusted=() if likeliest.reverse else likeliest.covariates,
        sources=(Source("observed", sample.cases, figures["difference"]),),
        answers=several,
        notes=tuple(notes),
    )


def _remedy(analysis: Analysis) -> str:
    """For a contrast that the cases cannot speak to."""
    sample, contrast, x = analysis.cases.observed, analysis.contrast, analysis.contrast.x
    if x in analysis.data.states:
        cases = np.bincount(sample.column(x), sample.count)
        commonest = sorted(code for code in np.argsort(-cases, kind="stable")[:2].tolist() if cases[code] > 1)
        if len(commonest) == 2 and set(commonest) != set(contrast.settings or ()):
            states = ",".join(analysis.data.states[x][code] for code in commonest)
            return f"Compare the commonest states of {x} with `contrast='{states}'`, or add cases that randomise it."
    return f"Add cases that randomise {x}."
