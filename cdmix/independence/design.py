"""How the cases were gathered: the strata of a test, and what each experiment can be compared with."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.arms import is_balanced
from cdmix.data.dataset import Dataset
from cdmix.data.intents import with_intents_targeted
from cdmix.data.regime import Regime
from cdmix.data.trials import with_arms_joined
from cdmix.runtime.arrays import Ints

_FEW_CASES = 30  # With fewer in a state, the observed cases cannot show what that state does.
_MANY_REGIMES, _RARE_TARGET = 100, 0.05


class Context(NamedTuple):
    """A regime, and the one that it is compared with."""

    regime: Regime
    baseline: Regime

    @property
    def targets(self) -> frozenset[str]:
        """The indicator's known children. A variable that both regimes set may have been set differently."""
        return self.regime.targets | self.baseline.targets

    @property
    def unknown(self) -> bool:
        return self.regime.unknown or self.baseline.unknown


def contexts_of(cases: Mapping[Regime, int]) -> tuple[Context, ...]:
    """Each other regime, with the plainest regime of its batch or, if it is that one, the plainest of all."""
    ranked = sorted(cases, key=lambda regime: (regime.unknown, len(regime.targets), -cases[regime], regime.sort_key()))
    in_batch = {regime.batch: regime for regime in reversed(ranked)}
    return tuple(
        Context(regime, ranked[0] if in_batch[regime.batch] == regime else in_batch[regime.batch])
        for regime in cases
        if regime != ranked[0]
    )


class Design(NamedTuple):
    """Each regime of `data` is a stratum, except that an experiment in `controls` shares one with those observed cases.

    Sources may differ, so by default only an experiment that has no other control does. The `balanced` variables were
    set to several states in equal shares, as in a randomised trial.
    """

    data: Dataset
    model: str
    controls: dict[Regime, Regime]
    balanced: frozenset[str]

    @classmethod
    def of(cls, data: Dataset, model: str) -> Self:
        if model == "paper":
            data = data.pooled()
            observed = [regime for regime in data.regimes if regime.observed]
            controls = {one: control for control in observed for one in data.regimes if len(one.targets) == 1}
            return cls(data, model, controls, frozenset())
        data = with_arms_joined(with_intents_targeted(data, unless_always=True))
        set_to = _states_set(data)
        balanced = frozenset(name for name in set_to if is_balanced(np.sum([*set_to[name].values()], axis=0)))
        return cls(data, model, _borrowed_controls(data, set_to), balanced)

    def coarse(self) -> Self | None:
        """The design with each batch's small regimes as one, if they are very many. It forgets their rare targets."""
        small = {regime for regime, count in self.cases.items() if count < _FEW_CASES}
        if self.model == "paper" or len(small) < _MANY_REGIMES:
            return None
        times_set = Counter(name for regime in small for name in regime.targets)
        common = {name for name, times in times_set.items() if times > _RARE_TARGET * len(small)}
        merged = [Regime(r.targets & common, "small", r.batch, True) if r in small else r for r in self.data.regimes]
        return self.of(self.data.changed(regimes=merged), self.model) if len(set(merged)) < len(merged) / 2 else None

    @property
    def cases(self) -> dict[Regime, int]:
        return {regime: count for regime, count in self.data.regime_cases.items() if count}

    @property
    def cases_by_targets(self) -> dict[frozenset[str], int]:
        totals: Counter[frozenset[str]] = Counter()
        for regime, count in self.cases.items():
            totals[regime.targets] += count
        return dict(totals)


def _counts(data: Dataset, name: str, rows: Ints) -> Ints:
    weights = None if data.weights is None else data.weights[rows]
    return np.bincount(data.column(name)[rows], weights, len(data.states[name])).astype(np.int64)


def _states_set(data: Dataset) -> dict[str, dict[Regime, Ints]]:
    """For each discrete target and each regime that set it, the cases in each state."""
    counts: dict[str, dict[Regime, Ints]] = {}
    for place, regime in enumerate(data.regimes):
        for name in regime.targets & data.states.keys():
            counts.setdefault(name, {})[regime] = _counts(data, name, np.flatnonzero(data.regime == place))
    return counts


def _borrowed_controls(data: Dataset, set_to: dict[str, dict[Regime, Ints]]) -> dict[Regime, Regime]:
    """Each batch's observed cases, for the experiments that hold one target at a state which those hardly have."""
    observed = {batch: data.regimes[place] for batch, place in data.controls.items()}
    rows = {batch: np.flatnonzero(data.regime == place) for batch, place in data.controls.items()}
    return {
        regime: observed[regime.batch]
        for name, regimes in set_to.items()
        for regime, counts in regimes.items()
        if len(regime.targets) == 1 and not regime.unknown and np.count_nonzero(counts) == 1
        if regime.batch in rows and _counts(data, name, rows[regime.batch])[counts.argmax()] < _FEW_CASES
    }
