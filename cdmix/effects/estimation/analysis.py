"""One question with its sorted cases, and what every kind of evidence needs of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cdmix.data.dataset import Dataset
from cdmix.data.intents import imperfect_intent
from cdmix.effects.estimation.adjustment import Structure
from cdmix.effects.estimation.arms import DIFFERENCE, Mixture, mixed_estimate
from cdmix.effects.estimation.compliers import Noncompliance, noncompliance
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.figures import figures_of
from cdmix.effects.estimation.observed import Cohort, observed_cohort
from cdmix.effects.estimation.result import Basis, Effect, Source
from cdmix.effects.estimation.sample import Sample
from cdmix.effects.estimation.sources import Sources
from cdmix.runtime.names import listed

NOTABLY_UNSUPPORTED = 0.05


@dataclass(frozen=True)
class Analysis:
    data: Dataset
    contrast: Contrast
    structure: Structure
    cases: Sources

    @cached_property
    def compliance(self) -> Noncompliance | None:
        assigned, intent = self.cases.assigned, imperfect_intent(self.data, self.contrast.x)
        if not (intent and assigned.cases):
            return None
        return noncompliance(assigned, self.cases.beside(assigned), intent, self.contrast, self.structure.earlier)

    def cohort(self, sample: Sample, direction_matters: bool = True) -> Cohort:
        key = sample, direction_matters
        if key not in self._cohorts:
            self._cohorts[key] = observed_cohort(sample, self.contrast, self.structure, direction_matters)
        return self._cohorts[key]

    @cached_property
    def _cohorts(self) -> dict[tuple[Sample, bool], Cohort]:
        return {}

    def has_both_arms(self, sample: Sample) -> bool:
        x = sample.column(self.contrast.x)
        if self.contrast.x in self.data.values:
            return sample.cases > 3 and bool(x.min() < x.max())
        return all(sample.count @ (x == code) > 1 for code in self.contrast.settings or ())

    def effect(self, basis: Basis, summary: str, **details: Any) -> Effect:
        return Effect.of(self.data, self.contrast, basis, summary, **details)

    def figures(self, mixture: Mixture, spanned: Sequence[Mixture] = ()) -> dict[str, Any]:
        return figures_of(self.data, self.contrast, mixture, spanned)._asdict()

    def source(self, name: str, sample: Sample, mixture: Mixture) -> Source:
        found = mixed_estimate(mixture, DIFFERENCE, self.contrast.level)
        return Source(name, sample.cases, found if self.contrast.outcome is None else found.within(-1, 1))

    def scope(self, sample: Sample) -> list[str]:
        others = self.cases.also_set(sample, self.contrast.x)
        return [f"The answer is for cases that also manipulated {listed(others)}."] * bool(others)

    def overlap(self, unsupported: float) -> list[str]:
        if unsupported < NOTABLY_UNSUPPORTED:
            return []
        if self.contrast.x in self.data.values:
            return [f"The cases do not cover these values of {self.contrast.x}, so the answer is an extrapolation."]
        return [
            f"The arms do not overlap for {unsupported:.0%} of the cases. For those the effect is not identified: it "
            "is extrapolated, and the interval is wider for that."
        ]
