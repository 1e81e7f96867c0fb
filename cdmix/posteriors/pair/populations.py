"""The evidence for one variable of a pair, when its samples need not come from one population.

The variable is Y, and `Sample.mirrored` serves for X. Evidence is a log Bayes factor against Y having one distribution
in all the cases that did not set it.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import softmax

from cdmix.data.regime import Regime
from cdmix.posteriors.pair.association import association_within, difference
from cdmix.posteriors.pair.samples import Sample
from cdmix.runtime.arrays import Floats

SHIFT = 0.2  # The prior probability that a variable works differently in some of the samples.

Grouping = tuple[int, ...]  # Each sample's population. The first sample's is 0.


class _Gathered(Protocol):
    @property
    def kind(self) -> str: ...

    @property
    def regimes(self) -> tuple[Regime, ...]: ...


class Mechanism(NamedTuple):
    log_evidence: float
    shifted: Floats  # For each sample, the probability that its population is not the first one's.
    grouping: Grouping  # The most probable.


def mechanism(
    samples: Sequence[Sample], ess: float, *, caused: bool, apart: Collection[str] = (), misfit: float = 0
) -> Mechanism:
    """Y with X as its parent, if `caused`, or with none. The kinds of sample in `apart` have tables of their own.

    `misfit` is further log evidence against there being one population.
    """
    priors, logs = groupings(samples), []
    refined = [numbered(zip(each, (sample.kind in apart for sample in samples), strict=True)) for each in priors]
    for grouping, prior in zip(refined, priors.values(), strict=True):
        margins = _summed([sample.table.sum(axis=0) for sample in samples], grouping)
        within = association_within(grouped(samples, grouping, "observed", "x_manipulated"), ess) if caused else 0
        logs.append(math.log(prior) + (difference(np.array(margins), ess) if len(margins) > 1 else 0) + within)
    logs[0] -= misfit
    # Who complies may be confounded with the outcome, so the state that a case took is not used.
    assigned = [sample.arms.sum(axis=1).astype(float) for sample in samples if caused and sample.kind == "x_assigned"]
    evidence = float(np.logaddexp.reduce(logs)) + association_within(assigned, ess)
    return Mechanism(evidence, softmax(logs) @ (np.array(list(priors)) > 0), refined[int(np.argmax(logs))])


def grouped(samples: Sequence[Sample], grouping: Iterable[Hashable], *kinds: str) -> list[Floats]:
    """The X-by-Y table of each population, from the samples of these kinds."""
    kept = [(sample.table, group) for sample, group in zip(samples, grouping, strict=True) if sample.kind in kinds]
    return _summed([table for table, _ in kept], [group for _, group in kept])


def mixture(first: Mechanism, second: Mechanism, share: float) -> Mechanism:
    """Either of two accounts, where the second has this prior probability."""
    logs = [math.log1p(-share) + first.log_evidence, math.log(share) + second.log_evidence]
    shifted = softmax(logs) @ np.array([first.shifted, second.shifted])
    return Mechanism(float(np.logaddexp.reduce(logs)), shifted, (first if logs[0] > logs[1] else second).grouping)


def differs(sample: Sample, reference: Sample, ess: float) -> bool:
    """Whether two samples, taken alone, are more likely to differ than not."""
    return any(mechanism([reference, sample], ess, caused=caused).shifted[1] > SHIFT for caused in (False, True))


def shifted_regimes[Kind: _Gathered](
    samples: Sequence[Kind], roles: Sequence[Mechanism], chances: Floats, differs: Callable[[Kind, Kind], bool]
) -> list[Regime]:
    """Those of the samples that are probably shifted, given each role's chance, and also differ from the first."""
    probabilities = chances @ np.array([role.shifted for role in roles])
    likely = [sample for sample, probability in zip(samples, probabilities, strict=True) if probability > 0.5]
    return [regime for sample in likely if differs(sample, samples[0]) for regime in sample.regimes]


def groupings(samples: Sequence[_Gathered]) -> dict[Grouping, float]:
    """Prior probabilities: of one population, or one for each kind, batch or sample, or of one sample standing out."""
    places = range(len(samples))
    together = (0,) * len(samples)
    if len(samples) < 2:
        return {together: 1}
    weights: Counter[Grouping] = Counter()
    for labels in [sample.kind for sample in samples], [sample.regimes[0].batch for sample in samples], places:
        weights[numbered(labels)] += len(samples)
    weights.update(numbered(place == odd for place in places) for odd in places)
    del weights[together]
    return {together: 1 - SHIFT} | {each: SHIFT * weight / weights.total() for each, weight in weights.items()}


def numbered(labels: Iterable[Hashable]) -> Grouping:
    numbers: dict[Hashable, int] = {}
    return tuple(numbers.setdefault(label, len(numbers)) for label in labels)


def _summed(counts: Sequence[np.ndarray], groups: Iterable[Hashable]) -> list[Floats]:
    sums: dict[Hashable, Floats] = {}
    for each, group in zip(counts, groups, strict=True):
        sums[group] = sums.get(group, 0.0) + each
    return list(sums.values())
