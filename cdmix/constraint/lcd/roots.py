"""The things that have no causes, each with the cases in which that is so."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cdmix.constraint.ancestry import manipulated, nodes_named, sole_target
from cdmix.constraint.lcd.findings import Evidence
from cdmix.graphs.knowledge import NO_TIER, Constraints
from cdmix.graphs.traversal import reachable
from cdmix.independence.design import Context
from cdmix.independence.protocol import IndependenceTest


class Root(NamedTuple):
    test: IndependenceTest
    node: int
    name: str
    cause: int | None  # The variable through which alone it acts, if there is one.
    peers: frozenset[int] = frozenset()  # Variables that may be its causes after all, or share one with it.
    companions: tuple[int, ...] = ()  # Those that may vary with it, and so be the real cause of what it seems to do.
    cases: str = "all cases"
    rule: str = "no causes"  # The name for a finding that `cause` causes what depends on the root.
    through: tuple[int, ...] = ()  # A shift that these do not account for is off target, or one between sources.

    def evidence(self, y: int, given: Sequence[int], log_p: float, dependent: bool) -> Evidence:
        names = self.test.variables
        return Evidence(self.name, names[y], tuple(names[i] for i in given), log_p, dependent, self.cases)


def roots_of(test: IndependenceTest, known: Constraints, alpha: float) -> list[Root]:
    contexts = enumerate(test.contexts, len(test.variables))
    return [
        *_declared(test, known, alpha),
        *(_randomised(test, node) for node in manipulated(test)),
        *(_indicator(test, node, context) for node, context in contexts if not _has_own_control(test, context)),
    ]


def _declared(test: IndependenceTest, known: Constraints, alpha: float) -> list[Root]:
    """Intents and the first tier. Members of a tier may cause each other, and intents may be assigned together."""
    tiers = known.tier[known.tier != NO_TIER]
    first_tier = np.flatnonzero(known.tier == tiers.min()).tolist() if len(tiers) else []
    nodes = frozenset({*first_tier, *known.intents})
    related = {}
    for node in nodes:
        others = sorted(nodes - {node})
        log_ps = test.log_ps(node, others)
        related[node] = [other for other, log_p in zip(others, log_ps, strict=True) if not log_p > math.log(alpha)]
    companions = {node: tuple(sorted(reachable([node], related.__getitem__) - {node})) for node in sorted(nodes)}
    return [Root(test, node, test.variables[node], node, nodes, others) for node, others in companions.items()]


def _randomised(test: IndependenceTest, node: int) -> Root:
    """A manipulated variable keeps its causes in the other cases, so only those that set it can serve."""
    name, view = test.variables[node], test.where_set(node)
    companions = tuple(other for other in manipulated(view) if other != node)
    return Root(view, node, name, node, frozenset([node]), companions, f"the cases that set {name}")


def _has_own_control(test: IndependenceTest, context: Context) -> bool:
    """Comparing its arms is then safer than comparing it with cases from another source."""
    return bool(context.targets) and context.targets <= test.balanced and not context.unknown


def _indicator(test: IndependenceTest, node: int, context: Context) -> Root:
    """Which of two regimes a case is in. This varies even if the regime always sets the same state."""
    name = f"({context.regime} or {context.baseline})"
    targets = nodes_named(test, context.targets)
    known = test.model != "paper" and not context.unknown and len(targets) == len(context.targets)
    return Root(test, node, name, sole_target(test, context), rule="regime shift", through=targets if known else ())
