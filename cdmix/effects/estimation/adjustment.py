"""What to adjust for: what the user names, what is known to precede X, or what precedes it in each probable DAG."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.data.intents import without_stray_intents
from cdmix.graphs.knowledge import NO_TIER, Constraints, Knowledge
from cdmix.graphs.sample import GraphSample, holds, unpack
from cdmix.graphs.traversal import reachable
from cdmix.runtime.arrays import Mask
from cdmix.runtime.drawing import systematic_counts

_MOST_SETS = 40
_FEWEST_SETS = 8  # For each direction.
_MOST_IDLE_TERMS = 60


class Adjustment(NamedTuple):
    probability: float
    covariates: tuple[str, ...]
    reverse: bool = False  # Whether Y causes X, which leaves X no effect.


@dataclass(frozen=True)
class Structure:
    """What is known of the graph around X and Y. `graphs` is called only if the rest leaves something open."""

    data: Dataset
    x: str
    y: str
    knowledge: Knowledge
    graphs: Callable[[], GraphSample]
    named: Sequence[str] | None = None
    graphs_are_given: bool = False

    @cached_property
    def earlier(self) -> tuple[str, ...]:
        """The covariates that X is known not to affect. A trial's balance cannot show that: a weak effect hides."""
        if self.named is not None:
            return tuple(self.named)
        if self.graphs_are_given:
            sets = [set(one.covariates) for one in self._of_graphs]
            return tuple(sorted(sets[0].intersection(*sets)))
        return self._names(self._before)

    def adjustments(self, direction_matters: bool) -> tuple[list[Adjustment], bool]:
        """The sets for observed cases, and whether they were learned from the data."""
        if self.named is not None:
            return [Adjustment(1.0, self.earlier)], False
        x, y = self.data.index[self.x], self.data.index[self.y]
        doubtful = _reached(self._allowed.T, x) & ~self._before & self._usable
        doubtful[y] = direction_matters and _reached(self._allowed.T, x)[y] and not self._before[y]
        if self.graphs_are_given or doubtful.any():
            return self._of_graphs, not self.graphs_are_given
        return [Adjustment(1.0, self.earlier, bool(self._before[y]))], False

    @property
    def y_may_cause_x(self) -> bool:
        """As far as the user has said."""
        is_open = self.named is None and not self.graphs_are_given
        return is_open and bool(_reached(self._allowed.T, self.data.index[self.x])[self.data.index[self.y]])

    def probably_precedes(self, name: str) -> bool:
        """Whether neither X nor Y causes the variable, in most graphs."""
        causes = self.graphs().ancestors[:, self.data.index[name]]
        later = holds(causes, self.data.index[self.x]) | holds(causes, self.data.index[self.y])
        return name in self.earlier or bool(later.mean() < 0.1)

    @cached_property
    def _constraints(self) -> Constraints:
        # An intent's variable may be left out here, where only its effect on Y is asked for.
        return self.knowledge.constraints(without_stray_intents(self.data))

    @cached_property
    def _allowed(self) -> Mask:
        return self._constraints.allowed_matrix()

    @cached_property
    def _before(self) -> Mask:
        tier, x = self._constraints.tier, self.data.index[self.x]
        return np.asarray(~_reached(self._allowed, x) | ((tier != NO_TIER) & (tier < tier[x])))

    @cached_property
    def _usable(self) -> Mask:
        return np.asarray(self.data.varies & ~np.isin(self.data.variables, [self.x, self.y, *self.data.intents]))

    def _names(self, marked: Mask) -> tuple[str, ...]:
        return tuple(self.data.variables[i] for i in np.flatnonzero(marked & self._usable))

    @cached_property
    def _of_graphs(self) -> list[Adjustment]:
        """In a DAG, any set that holds X's parents and none of its descendants is valid.

        A search drops weak arcs. So Y counts as a descendant unless it is an ancestor, and where there is room the set
        takes in every variable that is not a descendant.
        """
        graphs, x, y = self.graphs(), self.data.index[self.x], self.data.index[self.y]
        reverse = holds(graphs.ancestors[:, x], y)
        later = holds(graphs.ancestors, x) | holds(graphs.ancestors, y)
        sets = (~later | self._before) & self._usable
        terms = self.data.freedom
        near = unpack(graphs.parents[:, x] | graphs.parents[:, y], len(terms)) | self._before
        sets &= near | (sets @ terms <= _MOST_IDLE_TERMS)[:, None]
        found = []
        for is_reverse in np.unique(reverse).tolist():
            distinct, counts = np.unique(np.packbits(sets[reverse == is_reverse], axis=1), axis=0, return_counts=True)
            # A systematic sample of the sets, each standing for an equal share of the graphs.
            draws = max(round(_MOST_SETS * counts.sum() / len(graphs)), _FEWEST_SETS)
            shares = counts / len(graphs)
            if len(counts) > _MOST_SETS / 2:
                hits = systematic_counts(np.cumsum(counts) * draws / counts.sum(), 0.5)
                shares = hits * shares.sum() / draws
            for place in np.flatnonzero(shares):
                marked = np.unpackbits(distinct[place], count=len(terms)).astype(bool)
                found.append(Adjustment(float(shares[place]), self._names(marked), is_reverse))
        return sorted(found, key=lambda one: -one.probability)


def _reached(arcs: Mask, start: int) -> Mask:
    return np.isin(np.arange(len(arcs)), list(reachable([start], lambda node: np.flatnonzero(arcs[node]).tolist())))
