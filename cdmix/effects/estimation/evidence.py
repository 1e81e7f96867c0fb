"""The effect, from the best evidence that the data hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.data.intents import imperfect_intent
from cdmix.effects.estimation.adjustment import Structure
from cdmix.effects.estimation.arms import DIFFERENCE, Arms, Mixture, mixed_estimate
from cdmix.effects.estimation.borrowing import borrowed, disagreement, pull
from cdmix.effects.estimation.compliers import Noncompliance, noncompliance
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.estimators import doubly_robust, estimated_arms
from cdmix.effects.estimation.figures import figures_of
from cdmix.effects.estimation.observed import Cohort, adjusted_for, answer_of, observed_cohort, to_span
from cdmix.effects.estimation.result import Basis, Effect, Source
from cdmix.effects.estimation.sample import Sample
from cdmix.effects.estimation.sources import Sources, sort_cases
from cdmix.effects.estimation.uncontrolled import uncontrolled_arms
from cdmix.runtime.arrays import Floats
from cdmix.runtime.names import listed

_MOST_SITES_SHOWN = 12
_CLEAR = 2.5  # Standard errors.
_NOTABLY_UNSUPPORTED = 0.05


def estimate_effect(data: Dataset, contrast: Contrast, structure: Structure, weights: Floats | None = None) -> Effect:
    """From complete cases. Every `Estimate` in the result has a sandwich variance.

    `weights` are the rows' sampling weights. Their scale does not matter, and a row of weight 0 is left out.
    """
    evidence = _Evidence(data, contrast, structure, sort_cases(Sample.of(data, weights), contrast, structure.earlier))
    found = evidence.randomised() or evidence.compliers() or evidence.uncontrolled() or evidence.observed()
    return evidence.with_soft(replace(found, compliance=evidence.compliance))


@dataclass(frozen=True)
class _Evidence:
    """Each kind of evidence gives an Effect, or None if the data lack it."""

    data: Dataset
    contrast: Contrast
    structure: Structure
    cases: Sources

    def randomised(self) -> Effect | None:
        sample, covariates, x = self.cases.randomised, self.structure.earlier, self.contrast.x
        trial = estimated_arms(sample, self.contrast, covariates, randomised=True)
        if not trial.complete:
            return None
        summary = f"{x} was randomised in {sample.cases:,} cases" + f", {adjusted_for(covariates)}" * bool(covariates)
        sources = [*self._sites(), self._source("randomised", sample, [(1, trial)])]
        notes = [*self._scope(sample), *self._overlap(trial.unsupported)]
        is_unguided = not covariates and self.structure.named is None
        figures = self._figures([(1, trial)])
        details = {"adjusted": covariates, "notes": tuple(notes), "identified": not trial.unsupported}
        details["could_adjust"] = is_unguided and len(self.data.variables) > 2 + len(self.data.intents)
        observed = self.cases.observed
        cohort = self._cohort(observed, False) if self._has_both_arms(observed) else Cohort([], False)
        if not cohort.mixture:
            return self._effect("randomised", f"{summary}.", sources=tuple(sources), **figures, **details)
        sources.append(self._source("observed", observed, cohort.mixture))
        gap, those = disagreement(trial, cohort.arms), f"The {observed.cases:,} observed cases"
        if abs(gap) > 2:
            say = "little" if pull(gap) else "nothing"
            summary += (
                f". {those} disagree, as a hidden cause or another population would make them, and count for {say}."
            )
        else:
            summary += f". {those} agree, and sharpen the estimate. The interval does not rely on them."
        figures = figures_of(self.data, self.contrast, [(1, trial)]).moved_to(borrowed(trial, cohort.arms))._asdict()
        basis: Basis = "combined" if pull(gap) else "randomised"
        return self._effect(basis, summary, sources=tuple(sources), **figures, **details)

    @cached_property
    def compliance(self) -> Noncompliance | None:
        assigned, intent = self.cases.assigned, imperfect_intent(self.data, self.contrast.x)
        if not (intent and assigned.cases):
            return None
        return noncompliance(assigned, self.cases.beside(assigned), intent, self.contrast, self.structure.earlier)

    def compliers(self) -> Effect | None:
        if not (trial := self.compliance):
            return None
        x, y = self.contrast[:2]
        if np.isnan(trial.compliers.value):
            return self._effect("none", f"{trial.intent} did not change {x}, so the effect of {x} is not identified.")
        summary = (
            f"{trial.intent} was randomised in {trial.cases:,} cases, but did not always decide {x}. So the effect is "
            f"identified only among the compliers, whose {x} it did decide. That assumes that {trial.intent} acts on "
            f"{y} only through {x}, and that no case does the opposite of what it is assigned."
        )
        sources = (Source("compliers", trial.cases, trial.compliers),)
        details: dict[str, Any] = {"adjusted": self.structure.earlier, "notes": tuple(self._scope(self.cases.assigned))}
        return self._effect("compliers", summary, difference=trial.compliers, sources=sources, **details)

    def uncontrolled(self) -> Effect | None:
        sample = self.cases.uncontrolled
        if not sample.cases:
            return None
        beside = self.cases.beside(sample)
        controls = beside if beside.cases else self.cases.observed
        arms, used, against = uncontrolled_arms(sample, controls, self.contrast, lambda: self._cohort(controls).arms)
        if not arms.complete:
            return None
        summary = (
            f"{self.contrast.x} was set in {sample.cases:,} cases that have no randomised control, so they are "
            f"compared with {against}. That assumes that both are from one population."
        )
        sources = [Source("experiment", used, arms.estimate(DIFFERENCE, self.contrast.level))]
        spanned: list[Mixture] = []
        if self._has_both_arms(controls) and (cohort := self._cohort(controls)).mixture:
            sources.append(self._source("observed", controls, cohort.mixture))
            if abs(disagreement(arms, cohort.arms)) > _CLEAR:
                summary += " The observed cases alone disagree, so the interval spans both answers."
                spanned = [[(1, arms)], cohort.mixture]
                # A hidden cause would leave a link among the observed cases. With none, another population is likelier.
                value, variance = self._cohort(controls, False).arms.moments(DIFFERENCE)
                if self.contrast.x not in self.data.values and value**2 < _CLEAR**2 * variance:
                    arms, summary = cohort.arms, f"{summary} They show no link at all, so the estimate is theirs."
        apart = ["The arms are from different batches, whose differences pass for the effect."] * (not beside.cases)
        return self._effect(
            "experiment",
            summary,
            **self._figures([(1, arms)], spanned),
            identified=bool(beside.cases) and not spanned and arms.unsupported < _NOTABLY_UNSUPPORTED,
            sources=tuple(sources),
            notes=(*apart, *self._scope(sample), *self._overlap(arms.unsupported)),
        )

    def observed(self) -> Effect:
        sample, (x, y) = self.cases.observed, self.contrast[:2]
        if not self._has_both_arms(sample):
            lack = f"too few cases have each value of {x}, with {y} left alone"
            return self._effect("none", f"The effect is not identified: {lack}.")
        cohort = self._cohort(sample)
        if not cohort.mixture:
            covariates = next(one.covariates for one, arms in cohort.readings if not arms.complete)
            why = f"{x} is all but decided by {listed(covariates) or 'the batch'}, so the arms do not overlap"
            return self._effect("none", f"The effect is not identified: {why}.", adjusted=covariates)
        groups = cohort.open_answers
        likeliest, several = groups[0][0][0], tuple(answer_of(one, self.contrast) for one in groups if len(groups) > 1)
        figures = self._figures(cohort.mixture, [part for group in groups for part in to_span(group)])
        summary = f"No experiment set {x}, so this is from {sample.cases:,} observed cases"
        if several:
            summary += (
                ". They do not settle the graph, so the effect is not identified, and the interval spans the answers"
            )
        elif likeliest.reverse:
            summary += f", in which {y} comes before {x}"
        else:
            summary += f", {adjusted_for(likeliest.covariates)}" + " in the likeliest graphs" * cohort.learned
        return self._effect(
            "adjustment",
            f"{summary}. It assumes that {x} and {y} have no hidden common cause.",
            **figures,
            identified=not several and cohort.unsupported < _NOTABLY_UNSUPPORTED,
            adjusted=() if likeliest.reverse else likeliest.covariates,
            sources=(Source("observed", sample.cases, figures["difference"]),),
            answers=several,
            notes=(*self._scope(sample), *self._overlap(cohort.unsupported)),
        )

    def with_soft(self, effect: Effect) -> Effect:
        """Say what each soft manipulation did to Y, without reading anything from X's values in it."""
        soft, x, rows = self.cases.soft, self.contrast.x, []
        if not soft.cases:
            return effect
        for place in np.unique(soft.stratum):
            own = soft.where(soft.stratum == place)
            both = own.joined(self.cases.beside(own))
            treated, binary = np.isin(both.rows, own.rows), self.contrast.outcome is not None
            arms = doubly_robust(both, [~treated, treated], both.outcome(self.contrast), (), True, binary)
            rows += [self._source(str(self.cases.regimes[place]), own, [(1, arms)])] if arms.complete else []
        notes = [f"{soft.cases:,} cases disturbed {x} without setting it, so their values of {x} were not used."]
        as_set = estimated_arms(self.cases.doubtful, self.contrast, self.structure.earlier, randomised=True)
        if as_set.complete and effect.difference and effect.basis == "adjustment":
            other = self._source(f"if {x} was set as recorded", self.cases.doubtful, [(1, as_set)])
            theirs = figures_of(self.data, self.contrast, [(1, as_set)]).arms
            arms = {setting: arm.spanning([theirs[setting]]) for setting, arm in effect.arms.items()}
            effect = replace(effect, difference=effect.difference.spanning([other.effect]), arms=arms, ratio=None)
            effect = replace(effect, identified=False, sources=(*effect.sources, other))
            notes.append(
                "The interval allows that they were a trial on another population. If so, say it with `batch=`."
            )
        return replace(effect, soft=tuple(rows), notes=(*notes, *effect.notes))

    def _cohort(self, sample: Sample, direction_matters: bool = True) -> Cohort:
        key = sample, direction_matters
        if key not in self._cohorts:
            self._cohorts[key] = observed_cohort(sample, self.contrast, self.structure, direction_matters)
        return self._cohorts[key]

    @cached_property
    def _cohorts(self) -> dict[tuple[Sample, bool], Cohort]:
        return {}

    def _has_both_arms(self, sample: Sample) -> bool:
        x = sample.column(self.contrast.x)
        if self.contrast.x in self.data.values:
            return sample.cases > 3 and bool(x.min() < x.max())
        return all(sample.count @ (x == code) > 1 for code in self.contrast.settings or ())

    def _effect(self, basis: Basis, summary: str, **details: Any) -> Effect:
        return Effect.of(self.data, self.contrast, basis, summary, **details)

    def _figures(self, mixture: Mixture, spanned: Sequence[Mixture] = ()) -> dict[str, Any]:
        return figures_of(self.data, self.contrast, mixture, spanned)._asdict()

    def _source(self, name: str, sample: Sample, mixture: Mixture) -> Source:
        return Source(name, sample.cases, mixed_estimate(mixture, DIFFERENCE, self.contrast.level))

    def _sites(self) -> list[Source]:
        sample = self.cases.randomised
        places = np.unique(sample.stratum).tolist()
        if not 1 < len(places) <= _MOST_SITES_SHOWN:
            return []
        sites = {str(self.cases.regimes[place]): sample.where(sample.stratum == place) for place in places}
        found: dict[str, Arms] = {
            name: estimated_arms(site, self.contrast, self.structure.earlier, True) for name, site in sites.items()
        }
        return [self._source(name, sites[name], [(1, arms)]) for name, arms in found.items() if arms.complete]

    def _scope(self, sample: Sample) -> list[str]:
        others = self.cases.also_set(sample, self.contrast.x)
        return [f"The answer is for cases that also manipulated {listed(others)}."] * bool(others)

    def _overlap(self, unsupported: float) -> list[str]:
        if unsupported < _NOTABLY_UNSUPPORTED:
            return []
        if self.contrast.x in self.data.values:
            return [f"The cases do not cover these values of {self.contrast.x}, so the answer is an extrapolation."]
        return [
            f"The arms do not overlap for {unsupported:.0%} of the cases. For those the effect is not identified: it "
            "is extrapolated, and the interval is wider for that."
        ]
