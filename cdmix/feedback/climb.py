"""Searching for the sparse network, loops allowed, under which the cases are most likely."""

import math
from collections.abc import Iterable

import numpy as np

from cdmix.feedback.system import System
from cdmix.graphs.knowledge import Constraints
from cdmix.runtime.arrays import Mask
from cdmix.runtime.progress import Progress

_SETTLED = 0.01  # Of log likelihood.
_QUICK_SWEEPS, _MOST_SWEEPS, _MOST_ROUNDS = 3, 30, 8
_MOST_PARENTS = 30
_CASES_PER_PARENT = 3


class Climb:
    """Each step refits one variable's equation, or turns one arc round. `turning` has what that gained, by arc."""

    def __init__(self, system: System, known: Constraints) -> None:
        self.system, size = system, len(system.parents)
        self.allowed, self.required = known.allowed_matrix(), known.required_matrix()
        for child, equation in enumerate(system.equations):
            self.allowed[:, child] &= equation.varies & equation.varies[child]
        cases = np.array([equation.cases for equation in system.equations])
        self.cost = np.log(np.maximum(cases, 1)) / 2 + math.log(size)  # BIC, and a prior of about one parent each.
        limit = _MOST_PARENTS if known.max_parents is None else known.max_parents
        self.most_parents = np.minimum(cases // _CASES_PER_PARENT, limit)
        self.turning: dict[tuple[int, int], float] = {}

    def run(self, progress: Progress) -> None:
        children = range(len(self.system.parents))
        changed = self.settle(children, _QUICK_SWEEPS).union(children)
        for done in range(_MOST_ROUNDS):
            progress(done + 1, _MOST_ROUNDS + 1)
            arcs = [(a, b) for b in children for a in self.system.parents[b] if a in changed or b in changed]
            if not (turned := {end for arc in arcs if self._turn(*arc) for end in arc}):
                break
            changed = turned | self.settle(turned, _QUICK_SWEEPS)
        self.settle(children, _MOST_SWEEPS)

    def settle_within(self, arcs: Mask) -> None:
        """Settle, adding no arc but these."""
        allowed, self.allowed = self.allowed, self.allowed & arcs
        self.settle(range(len(arcs)), _QUICK_SWEEPS)
        self.allowed = allowed

    def settle(self, children: Iterable[int], sweeps: int) -> set[int]:
        """Refit until nothing gains, and return the variables whose parents changed."""
        before, waiting = list(self.system.parents), sorted(children)
        for _ in range(sweeps):
            gained = [child for child in waiting if self._improve(child) > _SETTLED]
            if not gained:
                break
            near = self.system.matrix[gained].any(axis=0) | self.system.matrix[:, gained].any(axis=1)
            waiting = sorted({*gained, *np.flatnonzero(near).tolist()})
        return {child for child, parents in enumerate(self.system.parents) if parents != before[child]}

    def score(self, children: Iterable[int]) -> float:
        """The part of the score that these variables' equations can change."""
        system = self.system
        return system.log_jacobian() + sum(
            system.equations[j].log_likelihood(system.parents[j], system.weights(j))
            - self.cost[j] * len(system.parents[j])
            for j in children
        )

    def _improve(self, child: int) -> float:
        system, before = self.system, self.score([child])
        old = system.parents[child], system.weights(child)
        self.refit(child, old[0])
        if (gain := self.score([child]) - before) < -_SETTLED:  # The response is an average, so a long step can fail.
            system.set_equation(child, *old)
        return gain

    def refit(
        self, child: int, start: Iterable[int], search: bool = True, keep: int | None = None, bar: int | None = None
    ) -> None:
        equation, response = self.system.equations[child], self.system.response(child)
        kept, allowed = self.required[:, child].copy(), self.allowed[:, child].copy()
        if keep is not None:
            kept[keep] = True
        if bar is not None:
            allowed[bar] = False
        parents, seen = sorted({*start, *np.flatnonzero(kept).tolist()}), set()
        fit = equation.fit(parents, response)
        while search and tuple(parents) not in seen:
            seen.add(tuple(parents))
            net = fit.gains - self.cost[child]
            weakest = min((i for i in parents if not kept[i]), key=net.__getitem__, default=None)
            offers = np.where(allowed, net, -np.inf)
            offers[parents] = -np.inf
            if weakest is not None and (net[weakest] < 0 or len(parents) > self.most_parents[child]):
                parents = [i for i in parents if i != weakest]
            elif offers.max() > 0 and len(parents) < self.most_parents[child]:
                parents = sorted([*parents, int(offers.argmax())])
            else:
                break
            fit = equation.fit(parents, response)
        self.system.set_equation(child, parents, fit.weights)

    def _turn(self, a: int, b: int) -> bool:
        """Try b -> a for a -> b. Each end may take other parents too, as it must to stay in the same class."""
        system = self.system
        if a not in system.parents[b] or self.required[a, b] or not (self.allowed[b, a] and self.most_parents[a]):
            return False
        before, old = self.score((a, b)), {j: (system.parents[j], system.weights(j)) for j in (a, b)}
        self.refit(b, [i for i in system.parents[b] if i != a], search=False)
        self.refit(a, system.parents[a], keep=b)
        self.refit(b, system.parents[b], bar=a)
        gain = self.score((a, b)) - before
        if gain > _SETTLED:
            self.turning[b, a] = -gain
            return True
        self.turning[a, b] = gain
        system.set_equations(old)
        return False
