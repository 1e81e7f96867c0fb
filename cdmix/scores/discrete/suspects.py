"""The shifts that a score should weigh: the (variable, regime) that a good graph does not account for."""

from collections.abc import Sequence

import numpy as np

from cdmix.counting.tables import regime_family_counts
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Mask
from cdmix.scores.discrete.differences import dependent_within, differing
from cdmix.scores.discrete.manipulations import Manipulation

_LEVEL = 0.02  # Shared among the regimes. It is lax, since the score has the last word.
_MOST_SHARE = 0.2  # Of the variables in the experiments that have no control, that may differ among those.


class Suspects:
    """`marked` is by [variable, regime], and only ever grows. A variable's largest regime is never marked.

    An experiment that neither randomised its target nor was declared to be another source has only the other cases
    for a control. Its shifts can be told from its effects only while they are exceptions. If such experiments differ
    from each other all over, they are `trusted` as they were declared.
    """

    def __init__(
        self, data: Dataset, natural: Mask, manipulations: Sequence[Manipulation], treatments: frozenset[int]
    ) -> None:
        self._data, self._natural, self._manipulations, self._treatments = data, natural, manipulations, treatments
        self._cases = data.regime_sizes
        self.marked, self.trusted = np.zeros_like(natural), np.zeros(len(data.regimes), dtype=bool)
        self._seen: dict[int, Sequence[int]] = {}

    def chances(self) -> Floats:
        """The prior of a shift in each regime. One that shifts many variables, or is known to act, may shift more."""
        others = self.marked.sum(axis=0) - 1 + [regime.unknown for regime in self._data.regimes]
        return np.asarray((np.maximum(others, 0) + 1 / max(len(others) - 1, 1)) / (len(self.marked) + 2))

    def survey(self, dag: Sequence[Sequence[int]]) -> bool:
        """Mark what the DAG gives reason for. Returns whether any is new."""
        if len(self._cases) < 2:
            return False
        before, first = self.marked.sum(), not self._seen
        changed = {child: parents for child, parents in enumerate(dag) if self._seen.get(child) != parents}
        self._seen |= changed
        for child, parents in changed.items():
            self._mark(child, self._unexplained(child, parents))
        for target, regime, balanced, *_ in self._manipulations:
            # A parent that is still associated where its child was randomised may be an effect, in another population.
            for parent in changed.get(target, ()) if balanced else ():
                if dependent_within(self._data, target, parent, regime, _LEVEL):
                    self._mark(parent, np.arange(len(self._cases)) == regime)
        if first and self._differ_all_over(uncontrolled := self._uncontrolled(), dag):
            self.trusted = uncontrolled
        self.marked &= ~self.trusted
        return bool(self.marked.sum() > before)

    def _mark(self, child: int, regimes: Mask) -> None:
        base = self._natural[child] & ~self.marked[child]
        regimes[np.where(base, self._cases, -1).argmax()] = False
        self.marked[child] |= regimes & base

    def _unexplained(self, child: int, parents: Sequence[int]) -> Mask:
        base = self._natural[child] & ~self.marked[child] & ~self.trusted
        level = _LEVEL / max(base.sum(), 1)
        found = differing(self._data, child, parents, base, level)
        for treatment in self._treatments.intersection(parents):
            # Where it took several states it has its own control, so its effect need not rest on other cases. But
            # regimes that all allocated it alike cannot confound it, and are stronger evidence together.
            if differing(self._data, treatment, (), self._natural[child], level).any():
                found |= np.count_nonzero(regime_family_counts(self._data, treatment, ())[:, 0], axis=1) > 1
        return found

    def _uncontrolled(self) -> Mask:
        plain = [bool(r.targets) and not (r.name or r.batch or r.unknown) for r in self._data.regimes]
        uncontrolled = np.array(plain) & ~self._data.set_in[
            [self._data.index[name] for name in self._data.intents]
        ].any(axis=0)
        uncontrolled[[m.regime for m in self._manipulations if m.balanced or m.target in self._treatments]] = False
        return np.asarray(uncontrolled)

    def _differ_all_over(self, regimes: Mask, dag: Sequence[Sequence[int]]) -> bool:
        """Among themselves, so that a shift which they all share, as of a batch, is no bar."""
        compared = self._natural & regimes
        if regimes.sum() < 3 or (self.marked & regimes).sum() <= _MOST_SHARE * compared.sum():
            return False
        level = _LEVEL / regimes.sum()
        odd = sum(differing(self._data, child, dag[child], own, level).sum() for child, own in enumerate(compared))
        return bool(odd > max(_MOST_SHARE * compared.sum(), regimes.sum()))
