"""What observed cases say, under each adjustment that the graph may call for."""

from typing import NamedTuple

from cdmix.effects.estimation.adjustment import Adjustment, Structure
from cdmix.effects.estimation.arms import DIFFERENCE, NO_ARMS, Arms, Mixture, averaged, mixed_estimate
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.estimators import estimated_arms, unaffected_arms
from cdmix.effects.estimation.result import Answer
from cdmix.effects.estimation.sample import Sample
from cdmix.runtime.names import listed

# A direction rests on arcs being absent, and a posterior is too quick to take a weak arc for none. So an answer stays
# open down to a small probability; and if the likeliest denies X an effect, down to a far smaller one.
_LEAST_OPEN = 0.01
_LEAST_OPEN_AGAINST_NONE = 0.0002

Readings = list[tuple[Adjustment, Arms]]


class Cohort(NamedTuple):
    """The adjustments, the likeliest first, and whether they were learned from the data."""

    readings: Readings
    learned: bool

    @property
    def usable(self) -> Readings:
        return [(one, arms) for one, arms in self.readings if arms.complete]

    @property
    def mixture(self) -> Mixture:
        """The readings under which the arms overlap. Empty if those are less probable than the rest."""
        return mixture_of(self.usable) if _probability(self.usable) >= 0.5 else []

    @property
    def open_answers(self) -> list[Readings]:
        """The readings that differ by more than chance, each with those like it, and the likeliest first."""
        groups: list[Readings] = []
        for reading in self.usable:
            like = next((group for group in groups if _alike(group[0], reading)), None)
            groups.append([reading]) if like is None else like.append(reading)
        groups.sort(key=lambda group: -_probability(group))
        least = _LEAST_OPEN_AGAINST_NONE if any(one.reverse for one, _ in groups[0]) else _LEAST_OPEN
        return [group for group in groups if _probability(group) >= least]

    @property
    def unsupported(self) -> float:
        return sum(one.probability * (arms.unsupported if arms.complete else 1) for one, arms in self.readings)

    @property
    def arms(self) -> Arms:
        return averaged(self.mixture or mixture_of(self.readings) or [(1, NO_ARMS)])


def observed_cohort(sample: Sample, contrast: Contrast, structure: Structure, direction_matters: bool) -> Cohort:
    """Beside a trial the direction does not matter, since the trial is the judge of what the cohort shows."""
    adjustments, learned = structure.adjustments(direction_matters)
    adjustments = [one._replace(reverse=one.reverse and direction_matters) for one in adjustments]
    sets = dict.fromkeys(one.covariates for one in adjustments if not one.reverse)
    arms = {covariates: estimated_arms(sample, contrast, covariates, randomised=False) for covariates in sets}
    unaffected = unaffected_arms(sample, contrast) if any(one.reverse for one in adjustments) else NO_ARMS
    return Cohort([(one, unaffected if one.reverse else arms[one.covariates]) for one in adjustments], learned)


def mixture_of(readings: Readings) -> Mixture:
    return [(one.probability, arms) for one, arms in readings]


def answer_of(readings: Readings, contrast: Contrast) -> Answer:
    first, (x, y) = readings[0][0], contrast[:2]
    words = f"{y} causes {x}" if first.reverse else f"{x} comes first, {adjusted_for(first.covariates, 4)}"
    whole, *parts = (mixed_estimate(one, DIFFERENCE, contrast.level) for one in to_span(readings))
    return Answer(words, _probability(readings), whole.spanning(parts))


def to_span(readings: Readings) -> list[Mixture]:
    """An answer's mixture, and each reading in it that is open on its own."""
    return [mixture_of(readings), *([(1.0, arms)] for one, arms in readings if one.probability >= _LEAST_OPEN)]


def _probability(readings: Readings) -> float:
    return round(sum(one.probability for one, _ in readings), 10)


def _alike(one: tuple[Adjustment, Arms], other: tuple[Adjustment, Arms]) -> bool:
    (value, variance), (other_value, other_variance) = one[1].moments(DIFFERENCE), other[1].moments(DIFFERENCE)
    return (value - other_value) ** 2 <= 2 * max(variance, other_variance)


def adjusted_for(covariates: tuple[str, ...], most: int = 8) -> str:
    return f"adjusted for {listed(covariates, most)}" if covariates else "with no adjustment"
