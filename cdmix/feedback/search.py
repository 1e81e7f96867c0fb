"""The whole search: climb the likelihood from good starts, and let the experiments overrule it."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import chdtrc, ndtri

from cdmix.feedback.climb import Climb
from cdmix.feedback.instruments import Doses, Instruments
from cdmix.feedback.rows import Rows
from cdmix.feedback.system import System
from cdmix.graphs.knowledge import NO_TIER, Constraints
from cdmix.graphs.traversal import loops
from cdmix.runtime.arrays import Floats
from cdmix.runtime.progress import Progress, no_progress, stage

_AMPLE = 10  # The strength of experiments that find the larger arcs unaided: 100 cases at the natural spread.
_MOST_FOR_TWO_STARTS = 200  # Variables. With more, each start takes a minute or so.
_FAINT = 0.1  # The share of a child's noise by which the noise of a parent moves it.
_FEWEST_TO_DRIFT = 10  # Cases in an experiment. With fewer, its drift is lost in the noise.
_WIDE = 1.5  # The mean square of misfits above which chance would make arcs of some.
_FALSE_ALARMS = 0.01  # The chance that the experiments contradict a true network.


class Search:
    """After `run`, `climb.system` is the network, and `overruled` has the equations that rest on experiments alone."""

    def __init__(self, rows: Rows, known: Constraints) -> None:
        self.rows, self.known, self.doses = rows, known, Doses(rows)
        self.children = range(len(rows.values))
        self.climb = Climb(System(rows), known)
        self.overruled: set[int] = set()

    def run(self, acyclic: Callable[[], list[list[int]]], progress: Progress) -> None:
        """`acyclic` gives each variable's parents in a good DAG. That is a start where the experiments are too few."""
        climbs, small = [], len(self.children) <= _MOST_FOR_TWO_STARTS
        if self.ample or small or self.rows.held.any(axis=1).mean() > 0.5:
            self._fit_to_experiments(self.children)
            self._follow_experiments()
            self.climb.run(stage(progress, 0, 0.5))
            climbs.append(self.climb)
        if not climbs or (small and not self.ample):
            other = Climb(System(self.rows), self.known) if climbs else self.climb
            for child, parents in enumerate(acyclic()):
                other.refit(child, [i for i in parents if other.allowed[i, child]], search=False)
            other.run(stage(progress, 0.6, 0.8))
            self.climb = max([other, *climbs], key=lambda climb: round(climb.score(self.children)))
        if doubted := self._contradicted():  # The climb may only have stuck.
            self._fit_to_experiments(self._near(doubted))
            self.climb.run(stage(progress, 0.8, 0.95))
            self.overruled = self._near(self._contradicted())
            self._fit_to_experiments(self.overruled)
        self._drop_faint_feedback()

    @property
    def ample(self) -> bool:
        """Whether every possible cause has strong experiments."""
        return bool((self.doses.squares.sum(axis=1) >= _AMPLE**2)[self.climb.allowed.any(axis=1)].all())

    def instruments(self, child: int) -> Instruments:
        return Instruments(self.doses, self.climb.system.equations[child])

    def _follow_experiments(self) -> None:
        """Add arcs only the way that the experiments lean, however faintly. Few then need turning, which is slow."""
        if not self.ample:
            totals = np.abs([self.instruments(child).misfit([], np.zeros(0)) for child in self.children]).T
            self.climb.settle_within(totals >= totals.T)

    def drift(self) -> float:
        """The variance by which large experiments stray from the network for no reason that they declare.

        Where there is no arc, a misfit is a standard normal deviate, however many arcs there are. If those misfits are
        wider, the larger ones have been taken for arcs, and the share that stay small shows how wide they all are.
        """
        system, allowed = self.climb.system, self.climb.allowed
        size = np.median(self.rows.root[self.rows.root > 0] ** 2)
        if not self.overruled or size < _FEWEST_TO_DRIFT:
            return 0
        misfits = [self.instruments(j).misfit(system.parents[j], system.weights(j)) for j in self.children]
        tested = allowed & (np.transpose(misfits) != 0)
        squares = np.transpose(misfits)[tested & (system.matrix == 0)] ** 2
        if squares.sum() <= _WIDE * len(squares) or chdtrc(len(squares), squares.sum()) > _FALSE_ALARMS / 10:
            return 0
        small = ((squares < 2**2).sum() + 1) / ((tested | (system.matrix != 0)).sum() + 2)
        return float(max((2 / ndtri((1 + small) / 2)) ** 2 - 1, 0) / size)

    def _contradicted(self) -> list[int]:
        """The equations that some experiment does not bear out, or that their parents' together do not."""
        system, level, found = self.climb.system, _FALSE_ALARMS / len(self.children) / 2, []
        for child in self.children:
            parents = system.parents[child]
            misfit = self.instruments(child).misfit(parents, system.weights(child))
            worst = np.abs(misfit[self.climb.allowed[:, child]]).max(initial=0)
            together = chdtrc(max(np.count_nonzero(misfit[parents]), 1), (misfit[parents] ** 2).sum())
            if worst > -ndtri(level / 2 / len(misfit)) or together < level:
                found.append(child)
        return found

    def _drop_faint_feedback(self) -> None:
        """Errors of measurement leave faint false arcs that nothing contradicts. One in a loop must be seen to act."""
        climb, system = self.climb, self.climb.system
        noise = np.sqrt([system.equations[j].noise(system.parents[j], system.weights(j)) for j in self.children])
        faint = (np.abs(system.matrix) * noise[:, None] < _FAINT * noise) & ~climb.required
        for loop in map(set, loops(np.argwhere(system.matrix).tolist())):
            for child in sorted(loop - self.overruled):
                parents, weights = system.parents[child], system.weights(child)
                if suspects := [i for i in parents if i in loop and faint[i, child]]:
                    seen = self.instruments(child).misfit(parents, np.where(np.isin(parents, suspects), 0, weights))
                    kept = [i for i in parents if i not in suspects or seen[i] ** 2 > 2 * climb.cost[child]]
                    climb.refit(child, kept, search=False)

    def _near(self, children: list[int]) -> set[int]:
        """A hidden cause also puts false arcs, too faint to contradict, among the neighbours of its effects."""
        linked = self.climb.system.matrix != 0
        linked |= linked.T
        neighbours = linked[children].any(axis=0)
        return {*children, *np.flatnonzero(neighbours | linked[neighbours].any(axis=0)).tolist()}

    def _fit_to_experiments(self, children: Iterable[int]) -> None:
        self.climb.system.set_equations({child: self._equation_from_experiments(child) for child in sorted(children)})

    def _equation_from_experiments(self, child: int) -> tuple[list[int], Floats]:
        """Drop the parents that fail to earn their cost, and add each that its experiments call for."""
        climb, instruments = self.climb, self.instruments(child)
        parents = sorted({*climb.system.parents[child], *np.flatnonzero(climb.required[:, child]).tolist()})
        response = climb.system.response(child)
        by_experiment = set(np.flatnonzero(instruments.strength >= _AMPLE).tolist())
        untried, bar = climb.allowed[:, child].copy(), 2 * climb.cost[child]
        for _ in range(4 * climb.most_parents[child] + len(parents) + 1):
            weights, squares = instruments.solved(parents, by_experiment, response)
            found = parents, weights
            squares[climb.required[parents, child]] = np.inf
            if squares.min(initial=np.inf) < bar:
                parents = [i for k, i in enumerate(parents) if k != squares.argmin()]
                continue
            calls = np.where(untried, instruments.misfit(parents, weights) ** 2, 0)
            if calls.max() < bar or len(parents) >= climb.most_parents[child]:
                break
            by_experiment.add(new := int(calls.argmax()))
            parents, untried[new] = sorted({*parents, new}), False
        return found


def fitted(rows: Rows, arcs: Iterable[tuple[int, int]]) -> System:
    """The weights of these arcs, and of no others."""
    size = len(rows.values)
    search = Search(rows, Constraints(np.full(size, NO_TIER), tuple(arcs), parentless=frozenset(range(size))))
    search.run(lambda: [[]] * size, no_progress)
    return search.climb.system
