"""How one variable is fitted given its parents. Inference sees only the Dirichlet posterior of each row of a table."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from cdmix.counting.tables import grouped_family_counts
from cdmix.data.dataset import Dataset
from cdmix.data.intents import with_intents_targeted
from cdmix.data.regime import Regime
from cdmix.networks.additive import AdditiveFit
from cdmix.networks.inference.models import FREE, Conditional, Models
from cdmix.networks.inference.tables import LEAST, Cases, count_tables
from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.dirichlet import conditional


class FamilyModel(Protocol):
    cases: Cases  # For DAGs that are too dense for tables, whose rows are fitted as they are reached.

    def tables(self, models: Models, query: Conditional, offset: Ints) -> Floats:
        """Each family's Dirichlet parameters, from `offset[family]` on, with an axis for each free parent."""


class PaperFamilies:
    """Equation 9, from all the cases that did not manipulate the child."""

    def __init__(self, data: Dataset, ess: float) -> None:
        self.cases = Cases.of(data, data.set_in, ess, np.empty((0, 0)))

    def tables(self, models: Models, query: Conditional, offset: Ints) -> Floats:
        shares = np.multiply.reduceat(1 / self.cases.sizes[models.members], models.start[:-1])
        priors = np.repeat(np.maximum(self.cases.ess * shares, LEAST), np.diff(offset))
        return np.asarray(count_tables(self.cases, models, query, offset) + priors)


class AdditiveFamilies:
    """Tables of the reference population, which lean on an additive fit where they have few cases.

    A regime in which the child is shifted has an intercept of its own in that fit, so it still shows the effects.
    """

    def __init__(self, data: Dataset, ess: float, shifts: Iterable[tuple[str, Regime]]) -> None:
        self._data = data = with_intents_targeted(data)
        # By [variable, regime]: 0 for the reference population, more for each other, and -1 where it was set.
        self._population = -(data.set_in & ~np.isin(data.variables, list(data.intents))[:, None]).astype(np.int64)
        for name, shifted in shifts:
            populations = self._population[data.index[name]]
            populations[data.regimes.index(shifted)] = populations.max() + 1
        margins = np.zeros((len(data.variables), data.sizes.max()))
        for child, states in enumerate(data.sizes):
            _, counts = grouped_family_counts(data, child, [], -np.sign(np.abs(self._population[child])))
            margins[child, :states] = conditional(counts.sum(axis=0) + ess / states)
        self.cases = Cases.of(data, self._population != 0, ess, margins)

    def tables(self, models: Models, query: Conditional, offset: Ints) -> Floats:
        tables = np.empty(offset[-1])
        for family in np.flatnonzero(np.diff(offset)):
            *parents, child = models.members[models.start[family] : models.start[family + 1]].tolist()
            tables[offset[family] : offset[family + 1]] = self._table(child, parents, query.fixed[parents]).ravel()
        return np.maximum(tables, LEAST)

    def _table(self, child: int, parents: list[int], fixed: Ints) -> Floats:
        data, ess, populations = self._data, self.cases.ess, self._population[child]
        seen, counts = grouped_family_counts(data, child, parents, populations)
        sizes = np.array([max(populations.max() + 1, 1), *data.sizes[parents]])
        factors = slice(int(sizes[0] == 1 and bool(parents)), None)  # One population needs no factor.
        fit = AdditiveFit.of(list(seen[factors]), sizes[factors].tolist(), counts, ess)

        # The rows that the query needs, and the place among them of each that was seen.
        lengths = np.where(fixed == FREE, sizes[1:], 1)
        strides, rows = lengths.prod() // lengths.cumprod(), np.arange(lengths.prod())
        levels = [0 * rows, *(rows // strides[:, None] % lengths[:, None] + fixed.clip(0)[:, None])][factors]
        needed = ((fixed == seen[1:].T) | (fixed == FREE)).all(axis=1)
        place, reference = strides @ (seen[1:] % lengths[:, None]), seen[0] == 0
        own, elsewhere = np.zeros((len(rows), counts.shape[1])), needed & ~reference
        own[place[needed & reference]] = counts[needed & reference]
        abroad = np.bincount(place[elsewhere], counts[elsewhere].sum(axis=1), len(rows))

        lent = fit.lent(levels, own.sum(axis=1))
        mean = conditional(own + (ess + lent)[:, None] * fit.predicted(levels))
        # Rows are drawn independently, so what they lend each other must not make each of them surer.
        return np.asarray(mean * (own.sum(axis=1) + ess + np.minimum(lent, abroad))[:, None])
