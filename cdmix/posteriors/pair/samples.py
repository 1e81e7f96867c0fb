"""A pair's cases, sorted by how they were gathered."""

from collections import Counter
from collections.abc import Callable, Collection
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
MIRRORED = dict(zip(KINDS, ("observed", "y_manipulated", "x_manipulated", "y_assigned", "x_assigned"), strict=True))


class Sample(NamedTuple):
    """Cases from one population, gathered in one way."""

    kind: str
    regimes: tuple[Regime, ...]
    arms: Ints  # Intent by X by Y. Kinds that have no intent have one arm.

    @property
    def table(self) -> Ints:
        return np.asarray(self.arms.sum(axis=0))

    def mirrored(self) -> Sample:
        """With X and Y exchanged."""
        return Sample(MIRRORED[self.kind], self.regimes, self.arms.mT)


Samples = dict[tuple[str, ...], list[Sample]]


class Gathering(NamedTuple):
    """What one regime did to the pair."""

    place: int
    regime: Regime
    cases: int
    kind: str
    intent: str | None  # In the assigned kinds.
    others: tuple[str, ...]  # The other variables that it manipulated.


def pair_samples(data: Dataset, x: str, y: str) -> Samples:
    """Each stratum's samples, by the other variables that it manipulated. The least disturbed come first."""
    data, ways = gatherings(data, x, y)
    imperfect = {way.intent for way in ways if way.intent}
    widest = max((len(data.states[intent]) for intent in imperfect), default=1)
    if len(data.regimes) * widest * len(data.states[x]) * len(data.states[y]) > MOST_CELLS:
        raise InputError(
            f"the tables of '{x}' by '{y}' in {len(data.regimes):,} regimes would have over {MOST_CELLS:,} cells. "
            "Merge some of their states."
        )
    tables: dict[str | None, Ints] = {name: regime_tables(data, [name, x, y]) for name in imperfect}
    tables[None] = regime_tables(data, [x, y])[:, None]

    def is_arm(way: Gathering) -> bool:
        others = {"x_manipulated": (0, 2), "y_manipulated": (0, 1)}.get(way.kind, (1, 2))
        return way.kind != "observed" and np.count_nonzero(tables[way.intent][way.place].sum(axis=others)) == 1

    def sample(joined: list[Gathering]) -> Sample:
        arms = tables[joined[0].intent][[way.place for way in joined]].sum(axis=0)
        return Sample(joined[0].kind, tuple(way.regime for way in joined), arms)

    return {others: list(map(sample, samples)) for others, samples in in_strata(ways, is_arm).items()}


def gatherings(data: Dataset, x: str, y: str) -> tuple[Dataset, list[Gathering]]:
    """The data with intents as targets, and its regimes. Those that set both variables, or meant to, are left out."""
    intents = {name: imperfect_intent(data, name) if not {x, y} & data.intents.keys() else None for name in (x, y)}
    data = _with_intents_as_targets(data, x, y, [intent for intent in intents.values() if intent])
    marks, ways = dict(zip(KINDS[1:], [x, y, intents[x], intents[y]], strict=True)), []
    for place, (regime, cases) in enumerate(data.regime_cases.items()):
        kinds = [kind for kind, mark in marks.items() if mark in regime.targets]
        if cases and len({kind[0] for kind in kinds}) < 2:
            kind, others = kinds[0] if kinds else "observed", tuple(sorted(regime.targets.difference(marks.values())))
            ways.append(Gathering(place, regime, cases, kind, marks[kind] if "assigned" in kind else None, others))
    return data, ways


def in_strata(
    ways: list[Gathering], is_arm: Callable[[Gathering], bool]
) -> dict[tuple[str, ...], list[list[Gathering]]]:
    """The regimes of each sample of each stratum.

    Conditions of one batch that each set the same variable to a single state are the arms of one experiment.
    """
    strata: dict[tuple[str, ...], dict[object, list[Gathering]]] = {}
    cases: Counter[tuple[str, ...]] = Counter()
    for way in ways:
        key = (way.kind, way.regime.batch) if is_arm(way) else way.regime
        strata.setdefault(way.others, {}).setdefault(key, []).append(way)
        cases[way.others] += way.cases
    order = sorted(strata, key=lambda key: (len(key), -cases[key], key))
    return {others: sorted(strata[others].values(), key=_disturbance) for others in order} or {(): []}


def _disturbance(joined: list[Gathering]) -> tuple[bool, bool, int]:
    return joined[0].kind != "observed", joined[0].regime.unknown, -sum(way.cases for way in joined)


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
    states, codes = {name: data.states.get(name) for name in names}, {name: data.column(name) for name in names}
    return Dataset(states, codes, regimes, regime, data.weights)
