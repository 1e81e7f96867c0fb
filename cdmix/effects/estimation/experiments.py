"""The effect from each kind of experiment, or None if the data lack that kind."""

from typing import Any

import numpy as np

from cdmix.counting.equal_depth import is_read_count
from cdmix.effects.estimation.analysis import NOTABLY_UNSUPPORTED, Analysis
from cdmix.effects.estimation.arms import DIFFERENCE, Arms, Mixture
from cdmix.effects.estimation.borrowing import borrowed, disagreement, pull
from cdmix.effects.estimation.estimators import estimated_arms
from cdmix.effects.estimation.figures import figures_of
from cdmix.effects.estimation.observed import Cohort, adjusted_for
from cdmix.effects.estimation.result import Basis, Effect, Source
from cdmix.effects.estimation.uncontrolled import uncontrolled_arms

_MOST_SITES_SHOWN = 12
_CLEAR = 2.5  # Standard errors.


def from_trial(analysis: Analysis) -> Effect | None:
    sample, covariates, x = analysis.cases.randomised, analysis.structure.earlier, analysis.contrast.x
    trial = estimated_arms(sample, analysis.contrast, covariates, randomised=True)
    if not trial.complete:
        return None
    summary = f"{x} was randomised in {sample.cases:,} cases" + f", {adjusted_for(covariates)}" * bool(covariates)
    sources = [*_sites(analysis), analysis.source("randomised", sample, [(1, trial)])]
    notes = [*analysis.scope(sample), *analysis.overlap(trial.unsupported)]
    is_unguided = not covariates and analysis.structure.named is None
    alone = figures_of(analysis.data, analysis.contrast, [(1, trial)])
    details = {"adjusted": covariates, "notes": tuple(notes), "identified": not trial.unsupported}
    details["could_adjust"] = is_unguided and len(analysis.data.variables) > 2 + len(analysis.data.intents)
    observed = analysis.cases.observed
    cohort = analysis.cohort(observed, False) if analysis.has_both_arms(observed) else Cohort([], False)
    if not cohort.mixture:
        idle = f" The {observed.cases:,} observed cases add nothing, since {x} hardly differs between similar ones."
        summary += "." + idle * bool(observed.cases)
        return analysis.effect("randomised", summary, sources=tuple(sources), **alone._asdict(), **details)
    sources.append(analysis.source("observed", observed, cohort.mixture))
    gap, those = disagreement(trial, cohort.arms), f"The {observed.cases:,} observed cases"
    if abs(gap) > 2:
        say = "little" if pull(gap) else "nothing"
        summary += f". {those} disagree, as a hidden cause or another population would make them, and count for {say}."
    else:
        summary += f". {those} agree, and sharpen the estimate. The interval does not rely on them."
    figures = alone.moved_to(borrowed(trial, cohort.arms))._asdict()
    basis: Basis = "combined" if pull(gap) else "randomised"
    return analysis.effect(basis, summary, sources=tuple(sources), **figures, **details)


def _sites(analysis: Analysis) -> list[Source]:
    sample = analysis.cases.randomised
    places = np.unique(sample.stratum).tolist()
    if not 1 < len(places) <= _MOST_SITES_SHOWN:
        return []
    sites = {str(analysis.cases.regimes[place]): sample.where(sample.stratum == place) for place in places}
    found: dict[str, Arms] = {
        name: estimated_arms(site, analysis.contrast, analysis.structure.earlier, True) for name, site in sites.items()
    }
    return [analysis.source(name, sites[name], [(1, arms)]) for name, arms in found.items() if arms.complete]


def from_compliers(analysis: Analysis) -> Effect | None:
    if not (trial := analysis.compliance):
        return None
    x, y = analysis.contrast[:2]
    if np.isnan(trial.compliers.value):
        return analysis.effect("none", f"{trial.intent} did not change {x}, so the effect of {x} is not identified.")
    summary = (
        f"{trial.intent} was randomised in {trial.cases:,} cases, but did not always decide {x}. So the effect is "
        f"identified only among the compliers, whose {x} it did decide. That assumes that {trial.intent} acts on "
        f"{y} only through {x}, and that no case does the opposite of what it is assigned."
    )
    sources = (Source("compliers", trial.cases, trial.compliers),)
    details: dict[str, Any] = {
        "adjusted": analysis.structure.earlier,
        "notes": tuple(analysis.scope(analysis.cases.assigned)),
    }
    return analysis.effect("compliers", summary, difference=trial.compliers, sources=sources, **details)


def from_uncontrolled(analysis: Analysis) -> Effect | None:
    sample = analysis.cases.uncontrolled
    if not sample.cases:
        return None
    beside = analysis.cases.matched(sample)
    controls = beside if beside.cases else analysis.cases.observed
    arms, used, against = uncontrolled_arms(sample, controls, analysis.contrast, lambda: analysis.cohort(controls).arms)
    if not arms.complete:
        return None
    summary = (
        f"{analysis.contrast.x} was manipulated in {sample.cases:,} cases with no randomised control, so they are "
        f"compared with {against}. That assumes that both are from one population."
    )
    sources = [Source("experiment", used, arms.estimate(DIFFERENCE, analysis.contrast.level))]
    spanned: list[Mixture] = []
    # A knockdown takes a gene far below its observed levels, so that their slope is no check on it.
    can_check = analysis.has_both_arms(controls) and not is_read_count(analysis.data, analysis.contrast.x)
    if can_check and (cohort := analysis.cohort(controls)).mixture:
        sources.append(analysis.source("observed", controls, cohort.mixture))
        if abs(disagreement(arms, cohort.arms)) > _CLEAR:
            summary += " The observed cases alone disagree, so the interval spans both answers."
            spanned = [[(1, arms)], cohort.mixture]
            # A hidden cause would leave a link among the observed cases. With none, another population is likelier.
            value, variance = analysis.cohort(controls, False).arms.moments(DIFFERENCE)
            if analysis.contrast.x not in analysis.data.values and value**2 < _CLEAR**2 * variance:
                arms, summary = cohort.arms, f"{summary} They show no link at all, so the estimate is theirs."
    apart = ["The arms are from different batches, whose differences pass for the effect."] * (not beside.cases)
    return analysis.effect(
        "experiment",
        summary,
        **analysis.figures([(1, arms)], spanned),
        identified=bool(beside.cases) and not spanned and arms.unsupported < NOTABLY_UNSUPPORTED,
        sources=tuple(sources),
        notes=(*apart, *analysis.scope(sample), *analysis.overlap(arms.unsupported)),
    )
