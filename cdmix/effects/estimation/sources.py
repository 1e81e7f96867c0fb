"""Sorting the cases by what they can say about the effect of X on Y."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cdmix.counting.equal_depth import is_read_count
from cdmix.data.intents import imperfect_intent
from cdmix.data.regime import Regime
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.sample import Sample
from cdmix.effects.estimation.softness import soft_strata
from cdmix.effects.estimation.witnesses import Whole
from cdmix.runtime.arrays import Mask


class Sources(NamedTuple):
    """A sample's strata index `regimes`."""

    regimes: Sequence[Regime]
    randomised: Sample  # X was set, and each stratum has both arms.
    uncontrolled: Sample  # X was set, with no arm beside it to compare with.
    assigned: Sample  # X was meant to be set, and cases did not always comply.
    observed: Sample
    soft: Sample  # X was disturbed, but not set to the values that were recorded.
    doubtful: Sample  # The part of `soft` that could also be a trial on another population.

    def beside(self, sample: Sample) -> Sample:
        """The observed cases of this sample's batches."""
        batches = {self.regimes[place].batch for place in np.unique(sample.stratum).tolist()}
        return self.observed.within(np.array([regime.batch in batches for regime in self.regimes], dtype=bool))

    def matched(self, sample: Sample) -> Sample:
        """The cases `beside` it, weighted to have its mix of batches."""
        controls, batch = (
            self.beside(sample),
            np.unique([str(one.batch) for one in self.regimes], return_inverse=True)[1],
        )
        wanted, held = (np.bincount(batch[one.stratum], one.mass, len(batch)) for one in (sample, controls))
        own = batch[controls.stratum]
        return replace(controls, weight=controls.weight * wanted[own] / held[own])

    def also_set(self, sample: Sample, x: str) -> list[str]:
        places = np.flatnonzero(np.bincount(sample.stratum)).tolist()
        return sorted({name for place in places for name in _others(self.regimes[place], sample, x)})


def sort_cases(everyone: Sample, contrast: Contrast, earlier: Sequence[str], whole: Whole | None) -> Sources:
    data, x = everyone.data, contrast.x
    # An intent's rows are an experiment on it, and so on its variable if the intent always decided that.
    leaky = imperfect_intent(data, x)
    targets = [(x if meant == x and not leaky else one, data.intended(one)) for one, meant in data.intents.items()]
    regimes, regime = data.regimes_with(targets)
    everyone = everyone.stratified(everyone.own(regime).astype(np.int64))

    def plainest(eligible: Sequence[bool]) -> Sample:
        """Setting other variables may change the effect, so such cases speak only if there are no others."""
        kept = np.array(eligible) & [contrast.y not in one.targets for one in regimes]
        kept &= np.bincount(everyone.stratum, minlength=len(regimes)) > 0
        plain = kept & [not (_others(one, everyone, x) or one.unknown) for one in regimes]
        return everyone.within(plain if plain.any() else kept)

    observed = plainest([not one.targets & {x, leaky} for one in regimes])
    assigned = plainest([leaky in one.targets and x not in one.targets for one in regimes])
    were_set = plainest([x in one.targets for one in regimes])
    if is_read_count(data, x):  # A knockdown moves a gene's level. It does not choose the count in each cell.
        nobody = were_set.within(np.zeros(len(regimes), dtype=bool))
        return Sources(regimes, nobody, were_set, assigned, observed, nobody, nobody)
    soft, doubtful = soft_strata(were_set, observed, regimes, x, earlier, whole)
    if x in data.intents:  # An assignment is what it is recorded to be.
        soft[:] = doubtful[:] = False
    hard = _experiments(were_set.within(~soft), regimes, contrast)
    controlled = _controlled(hard, contrast, len(regimes))
    randomised, uncontrolled = hard.within(controlled), hard.within(~controlled)
    return Sources(regimes, randomised, uncontrolled, assigned, observed, *map(were_set.within, (soft, doubtful)))


def _others(regime: Regime, sample: Sample, x: str) -> frozenset[str]:
    return regime.targets - {x, *(intent for intent, meant in sample.data.intents.items() if meant == x)}


def _controlled(sample: Sample, contrast: Contrast, count: int) -> Mask:
    """The strata that have both arms, or several doses."""
    x = sample.column(contrast.x)
    if contrast.x in sample.data.values or contrast.settings is None:
        one = np.zeros(count, dtype=x.dtype)
        one[sample.stratum] = x
        return np.bincount(sample.stratum, x != one[sample.stratum], count) > 0
    return np.asarray(np.all([np.bincount(sample.stratum, x == code, count) for code in contrast.settings], axis=0))


def _experiments(sample: Sample, regimes: Sequence[Regime], contrast: Contrast) -> Sample:
    """Conditions of one batch that each lack an arm are the arms of one experiment, and so one stratum."""
    first: dict[object, int] = {}
    merged = np.arange(len(regimes))
    for place in np.flatnonzero(
        ~_controlled(sample, contrast, len(regimes)) & np.isin(merged, sample.stratum)
    ).tolist():
        merged[place] = first.setdefault((regimes[place].targets, regimes[place].batch), place)
    return sample.stratified(merged[sample.stratum])
