"""Making the test for a method, and finding the edges that conditioning must not be allowed to remove."""

import math

import numpy as np

from cdmix.constraint.ancestry import nodes_named
from cdmix.data.copies import groups_of_copies
from cdmix.data.dataset import Dataset
from cdmix.graphs.knowledge import NO_TIER, Constraints
from cdmix.graphs.settings import Settings
from cdmix.independence.factory import independence_test
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.names import listed


def prepared_test(data: Dataset, settings: Settings, target: int | None = None) -> IndependenceTest:
    if settings.fillings is None:
        return _without_copies(data, settings, target)
    from cdmix.independence.pooled import PooledTest

    recorded, others = settings.fillings
    return PooledTest(recorded, [_without_copies(each, settings, target) for each in (data, *others)])


def _without_copies(data: Dataset, settings: Settings, target: int | None) -> IndependenceTest:
    """Given its copy, a variable is independent of everything. One stands for all, and the rest are made constant."""
    copies = copies_in(data, settings, target)
    if copies:
        names, intents = data.variables, settings.constraints.intents
        # Where all complied, the treatment is as good as set.
        treated = [(names[kept], np.ones(data.rows, bool)) for copy, kept in copies.items() if copy in intents]
        regimes, regime = data.regimes_with(treated)
        codes = {names[copy]: np.zeros(data.rows, int) for copy in copies}
        others = {intent: meant for intent, meant in data.intents.items() if data.index[intent] not in copies}
        data = data.changed(codes=codes, regimes=regimes, regime=regime, intents=others)
    test = independence_test(data, settings.model, settings.threads)
    test.copies = copies
    return test


def copies_in(data: Dataset, settings: Settings, target: int | None = None) -> dict[int, int]:
    """Each copy, and the variable that stands for it: the one that is asked about, or of which most is known."""
    if settings.model == "paper":
        return {}
    known = settings.constraints

    def priority(node: int) -> tuple[bool, ...]:
        named = known.tier[node] != NO_TIER or any(node in arc for arc in known.forbidden)
        return node not in known.intents, node == target, bool(data.set_in[node].any()), bool(named)

    chosen = ((group, max(group, key=priority)) for group in data.remembered("copies", groups_of_copies))
    return {node: kept for group, kept in chosen for node in group if node != kept}


def copy_notes(test: IndependenceTest) -> list[str]:
    pairs = [f"{test.variables[copy]} repeats {test.variables[kept]}" for copy, kept in test.copies.items()]
    return [f"{listed(pairs)}. No test can tell copies apart, so the second stands for both."] if pairs else []


def certain_edges(test: IndependenceTest, alpha: float, known: Constraints) -> list[tuple[int, int]]:
    """The required arcs, each copy's edge, and the edge from a variable that every case set to its only effect."""
    found = [*test.copies.items(), *([] if test.model == "paper" else _only_effects(test, alpha))]
    return [*known.required, *((a, b) for a, b in found if known.may_join(a, b))]


def _only_effects(test: IndependenceTest, alpha: float) -> list[tuple[int, int]]:
    """If y separates x from all else that responds to x, it is x's child.

    Among the many sets of y's own effects, one would otherwise happen to separate the two.
    """
    edges, level = [], math.log(alpha / len(test.variables))
    always = frozenset.intersection(*test.regimes) if test.regimes else frozenset()
    for x in nodes_named(test, always):
        others = np.delete(np.arange(len(test.variables)), x)
        log_ps = test.log_ps(x, others)
        responders = others[log_ps <= math.log(alpha)][log_ps[log_ps <= math.log(alpha)].argsort(kind="stable")]
        if (log_ps <= level).any() and (test.log_ps(x, responders[1:], responders[:1].tolist()) > level).all():
            edges.append((x, int(responders[0])))
    return edges
