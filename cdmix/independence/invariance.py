"""The check of assumptions: a variable should follow its parents alike in all regimes that did not manipulate it.

A learned graph may lack a weak parent or reverse an arc, which also makes regimes differ. So a variable is named only
if a few such changes to its parents cannot remove the difference.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from cdmix.data.dataset import Dataset

ALPHA = 0.02  # For the whole data set, shared equally among all pairs of a variable and a regime.
_MOST_CHANGES = 3
_MARGIN = math.log(20)  # A change must lift the p-value well clear of the threshold, since it is the best of many.
_SHARE = 0.8  # Of the child's log p-value, which a further parent's own must reach.
_MOST_CANDIDATES = 40
_MOST_NAMED = 10


class Shift(NamedTuple):
    """A variable whose distribution given `parents` differs between regimes, and the regime that differs most."""

    variable: str
    parents: tuple[str, ...]
    regime: tuple[str, ...]
    log_p: float


def assumption_notes(data: Dataset, parents: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Sentences on the variables that break the assumptions, given a DAG's `parents`. Empty if none does."""
    found = shifts(data, parents)
    if not found:
        return ()
    named = [
        shift.variable
        + (f" given {', '.join(shift.parents)}" if shift.parents else "")
        + (
            f" differs in the cases that set {' and '.join(shift.regime)}."
            if shift.regime
            else " differs in the observed cases."
        )
        for shift in found[:_MOST_NAMED]
    ]
    more = [f"Likewise {', '.join(shift.variable for shift in found[_MOST_NAMED:])}."] * (len(found) > _MOST_NAMED)
    return (
        "The assumptions look broken: some variables differ between regimes that did not manipulate them. "
        "That is the sign of a hidden cause or an off-target effect, so an arc into one may not be causal.",
        *named,
        *more,
    )


def shifts(data: Dataset, parents: Mapping[str, Sequence[str]]) -> list[Shift]:
    """The variables that break the assumptions, the clearest first."""
    if len(data.regimes) < 2:
        return []
    check, names = _Check(data, parents), data.variables
    found = []
    for child, given in enumerate(check.parents):
        if names[child] in data.intents:  # The design decides an intent, and may do so differently in each regime.
            continue
        log_p, regime = check.worst(child, given)
        if log_p < check.threshold and not check.mendable(child, given, reversing=True):
            found.append(
                Shift(names[child], tuple(names[i] for i in given), tuple(sorted(data.regimes[regime].targets)), log_p)
            )
    return sorted(found, key=lambda shift: shift.log_p)


class _Check:
    def __init__(self, data: Dataset, parents: Mapping[str, Sequence[str]]) -> None:
        from cdmix.independence.regime_test import RegimeTest  # Data with one regime need not wait for numba.

        self._test = RegimeTest(data)
        self.worst = cache(self._test.worst)
        self.threshold = math.log(ALPHA / (len(data.variables) * (len(data.regimes) if len(data.regimes) > 2 else 1)))
        self._cleared = self.threshold + _MARGIN
        self.parents = [tuple(sorted(data.index[p] for p in parents.get(name, ()))) for name in data.variables]
        self._targets = [targets.nonzero()[0].tolist() for targets in data.set_in.T]
        self._neighbours = [list(given) for given in self.parents]
        for child, given in enumerate(self.parents):
            for parent in given:
                self._neighbours[parent].append(child)

    def mendable(self, child: int, given: tuple[int, ...], reversing: bool) -> bool:
        """Whether a greedy search finds parents under which the regimes agree."""
        for _ in range(_MOST_CHANGES):
            before, (log_p, regime) = given, self.worst(child, given)
            options = chain(self._reversals(child, given) if reversing else (), self._additions(child, given, regime))
            for option in options:
                if (changed := self.worst(child, option)[0]) >= self._cleared:
                    return True
                if changed > log_p:
                    log_p, given = changed, option
            if given == before:
                break
        return False

    def _reversals(self, child: int, given: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        """The sets without a parent that could be a child instead. Under a hidden cause, neither direction fits."""
        for parent in self.parents[child]:
            rest = tuple(other for other in given if other != parent)
            if self.worst(child, rest)[0] > self.worst(child, given)[0]:
                turned = _joined(self.parents[parent], child)
                if self.worst(parent, turned)[0] >= self._cleared or self.mendable(parent, turned, reversing=False):
                    yield rest

    def _additions(self, child: int, given: tuple[int, ...], regime: int) -> Iterator[tuple[int, ...]]:
        """The sets with one more variable, from near the child or near what the odd regime set.

        A variable can pass on only a difference that it shows itself. Any other would just thin out the tables.
        """
        needed = _SHARE * self.worst(child, given)[0]
        for other in self._nearest([child, *self._targets[regime]]):
            if other != child and other not in given and self._test.log_p(other, given, regime, child) <= needed:
                yield _joined(given, other)

    def _nearest(self, starts: Iterable[int]) -> list[int]:
        found = list(dict.fromkeys(starts))
        for node in found:
            if len(found) >= _MOST_CANDIDATES:
                break
            found += [other for other in self._neighbours[node][:_MOST_CANDIDATES] if other not in found]
        return found[:_MOST_CANDIDATES]


def _joined(members: tuple[int, ...], member: int) -> tuple[int, ...]:
    return tuple(sorted({*members, member}))
