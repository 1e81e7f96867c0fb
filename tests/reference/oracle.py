"""`IndependenceTest` in plain Python: an oracle that answers by d-separation."""

import numpy as np

from cdmix.data.regime import Regime
from cdmix.independence.design import contexts_of
from cdmix.independence.protocol import IndependenceTest

DEPENDENT = -1000.0


class OneAtATime(IndependenceTest):
    """For any class that has `variables` and `log_p`. The searches are then the protocol's plain ones."""

    model, regimes = "paper", {}

    def log_ps(self, x, candidates, given=()):
        return np.array([self.log_p(x, int(y), given) for y in candidates], dtype=float)


class Oracle(OneAtATime):
    """What the G² test would find with endless cases from each regime in `targets`, with each target randomised.

    `hidden` variables are not measured, though a regime may set one. Cases are selected on the `selection` variables,
    which are not measured either. Nodes are places in `self.variables`, not in the DAG's.
    """

    def __init__(self, dag, targets=((),), hidden=(), selection=(), model="default"):
        self.variables = tuple(name for name in dag.variables if name not in {*hidden, *selection})
        self.regimes = dict.fromkeys(sorted({frozenset(names) for names in targets}, key=sorted), 1)
        self.contexts = contexts_of({Regime(targets): 1 for targets in self.regimes})
        self.model, self.balanced = model, frozenset().union(*self.regimes if model != "paper" else ())
        self._parents, self._selection, self._reached = dag.parents(), frozenset(selection), {}

    def log_p(self, x, y, given=()):
        x, y = max(x, y), min(x, y)
        key = x, frozenset(given)
        assert y < len(self.variables)
        assert x != y
        assert not key[1] & {x, y}
        if key not in self._reached:
            self._reached[key] = self._connected(x, self._selection | {self.variables[i] for i in given})
        return DEPENDENT if self.variables[y] in self._reached[key] else 0.0

    def where_set(self, variable, was_set=True):
        view = super().where_set(variable, was_set)
        view._reached = {}
        return view

    def _connected(self, x, given):
        if x >= len(self.variables):
            # A distribution differs between the regimes if, in either, it depends on a target's table.
            context, reached = self.contexts[x - len(self.variables)], set()
            for regime in context:
                parents = self._cut(regime.targets) | {context: []}
                parents |= {name: [*parents[name], context] for name in context.targets}
                reached |= d_connected(parents, context, given)
            return reached
        name, reached = self.variables[x], set()
        for regime in self.regimes:
            # The real test leaves out the cases that set both ends.
            reached |= d_connected(self._cut(regime), name, given) - (regime if name in regime else set())
        return reached

    def _cut(self, targets):
        return {name: [] if name in targets else causes for name, causes in self._parents.items()}


def d_connected(parents, source, given):
    """The nodes that an open path joins to the source, by Shachter's Bayes ball."""
    children = {name: [] for name in parents}
    for name, causes in parents.items():
        for cause in causes:
            children[cause].append(name)
    seen, waiting = set(), [(source, True)]
    while waiting:
        name, from_child = visit = waiting.pop()
        if visit not in seen:
            seen.add(visit)
            if name not in given:
                waiting += [(child, False) for child in children[name]]
            if from_child != (name in given):
                waiting += [(parent, True) for parent in parents[name]]
    return {name for name, _ in seen} - set(given)
