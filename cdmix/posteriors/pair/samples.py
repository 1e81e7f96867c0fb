"""A pair's cases, sorted by how they were gathered."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from cdmix.counting.tables import regime_tables
from cdmix.data.dataset import Dataset
from cdmix.data.intents import imperfect_intent
from cdmix.data.regime import Regime
from cdmix.runtime.arrays import Ints
from cdmix.runtime.errors import InputError

MOST_CELLS = 20_000_000
# In the assigned kinds a variable was meant to be set, and compliance was imperfect.
KINDS = ("observed", "x_manipulated", "y_manipulated", "x_assigned", "y_assigned")


class Sample(NamedTuple):
    """Cases from one population, gathered in one way."""

    kind: str
    regimes: tuple[Regime, ...]
    arms: Ints  # Intent by X by Y. Kinds that have no intent have one arm.

    @property
    def table(self) -> Ints:
        return np.asarray(self.arms.sum(axis=0))

    def mirrored(self) -> "Sample":
        """With X and Y exchanged."""
        return Sample({"x": "y", "y": "x"}.get(self.kind[0], self.kind[0]) + self.kind[1:], self.regimes, self.arms.mT)


Samples = dict[tuple[str, ...], list[Sample]]


def pair_samples(data: Dataset, x: str, y: str) -> Samples:
    """Each stratum's samples, by the other variables that it manipulated. The least disturbed come first.

    Cases that set both variables, or were meant to, say nothing and are left out.
    """
    intents = {name: imperfect_intent(data, name) if not {x, y} & data.intents.keys() else None for name in (x, y)}
    imperfect = [intent for intent in intents.values() if intent]
    data = _with_intents_as_targets(data, x, y, imperfect)
    widest = max((len(data.states[intent]) for intent in imperfect), default=1)
    if len(data.regimes) * widest * len(data.states[x]) * len(data.states[y]) > MOST_CELLS:
        raise InputError(
            f"the tables of '{x}' by '{y}' in {len(data.regimes):,} regimes would have over {MOST_CELLS:,} cells. "
            "Merge some of their states."
        )
    plain, by_arm = (
        regime_tables(data, [x, y])[:, None],
        {name: regime_tables(data, [name, x, y]) for name in imperfect},
    )
    marks = dict(zip(KINDS[1:], [x, y, intents[x], intents[y]], strict=True))
    strata: Samples = {}
    for place, regime in enumerate(data.regimes):
        kinds = [kind for kind, mark in marks.items() if mark in regime.targets]
        if plain[place].any() and len({kind[0] for kind in kinds}) < 2:
            kind = kinds[0] if kinds else "observed"
            arms = by_arm.get(marks.get(kind) or "", plain)[place]
            others = tuple(sorted(regime.targets.difference(marks.values())))
            strata.setdefault(others, []).append(Sample(kind, (regime,), arms))
    order = sorted(strata, key=lambda key: (len(key), -sum(sample.arms.sum() for sample in strata[key]), key))
    return {others: sorted(_arms_joined(strata[others]), key=_disturbance) for others in order} or {(): []}


def _arms_joined(samples: list[Sample]) -> list[Sample]:
    """Conditions of one batch that each set the same variable to a single state are the arms of one experiment."""
    joined: dict[object, Sample] = {}
    for sample in samples:
        others = {"x_manipulated": (0, 2), "y_manipulated": (0, 1)}.get(sample.kind, (1, 2))
        is_arm = sample.kind != "observed" and np.count_nonzero(sample.arms.sum(axis=others)) == 1
        key = (sample.kind, sample.regimes[0].batch) if is_arm else sample.regimes
        if earlier := joined.get(key):
            sample = Sample(sample.kind, earlier.regimes + sample.regimes, earlier.arms + sample.arms)
        joined[key] = sample
    return list(joined.values())


def _disturbance(sample: Sample) -> tuple[bool, bool, int]:
    return sample.kind != "observed", sample.regimes[0].unknown, -sample.arms.sum()


def _with_intents_as_targets(data: Dataset, x: str, y: str, imperfect: Collection[str]) -> Dataset:
    """The same cases, with each intended row marked as manipulating the target, or the intent if it is `imperfect`."""
    if not data.intents:
        return data
    regimes, regime = data.regimes_with(
        # An intent has no causes, so as X or Y it is as good as set in every row.
        (intent, np.ones(data.rows, dtype=bool))
        if intent in (x, y)
        else (intent if intent in imperfect else target, data.intended(intent))
        for intent, target in data.intents.items()
    )
    names = [x, y, *imperfect]
    states, codes = {name: data.states[name] for name in names}, {name: data.codes[data.index[name]] for name in names}
    return Dataset(states, codes, regimes, regime, data.weights)
