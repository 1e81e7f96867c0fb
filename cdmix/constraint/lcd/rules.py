"""The tutorial's two rules, and the plain finding that something with no causes causes what depends on it."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from cdmix.constraint.lcd.findings import Evidence, Finding
from cdmix.constraint.lcd.roots import Root
from cdmix.constraint.randomising import effects_of_setting
from cdmix.independence.protocol import IndependenceTest

_MOST_DEMANDED = 0.3  # The highest p-value that is ever asked of an independence.


class Levels(NamedTuple):
    """A log p-value at or below `dependent` shows dependence, and one above `independent` independence."""

    dependent: float
    independent: float

    @classmethod
    def of(cls, alpha: float, pairs: int) -> Levels:
        """Both tighten as pairs multiply: each is a chance for noise to look dependent, or a weak effect absent."""
        pairs = max(pairs, 1)
        return cls(math.log(alpha / pairs), math.log(max(alpha, min(alpha * pairs / 10, _MOST_DEMANDED))))


def responders(
    root: Root, whole: IndependenceTest, related: list[dict[int, float]], levels: Levels
) -> dict[int, float]:
    """The variables that depend on the root, with their log p-values. `whole` is the test on all cases."""
    if root.through:
        near = np.array(sorted(set[int]().union(*(related[x] for x in root.through)) - {*root.through}), np.int64)
        others = np.append(near[root.test.log_ps(root.node, near, root.through) > levels.independent], root.through)
    else:
        others = np.delete(np.arange(len(root.test.variables)), list(root.peers))
    log_ps = root.test.log_ps(root.node, others)
    found = log_ps <= levels.dependent
    responding = dict(zip(others[found].tolist(), log_ps[found].tolist(), strict=True))
    if responding and root.test.scope and whole.model != "paper":
        return effects_of_setting(
            whole, root.node, sorted({*responding, *related[root.node]}), math.exp(levels.dependent)
        )
    return responding


def effects(root: Root, responding: dict[int, float], levels: Levels) -> Iterator[Finding]:
    """The root causes what depends on it, unless its companions account for the dependence."""
    nodes = [node for node in responding if node != root.cause and node not in root.companions]
    if root.cause is None or not nodes:
        return
    for node, log_p in zip(nodes, root.test.log_ps(root.node, nodes, root.companions), strict=True):
        tests = [root.evidence(node, (), responding[node], True)]
        if root.companions:
            tests.append(root.evidence(node, root.companions, log_p, True))
        if root.through:
            tests.append(root.evidence(node, root.through, root.test.log_p(root.node, node, root.through), False))
        if log_p <= levels.dependent:
            yield Finding(root.cause, node, "->", root.rule, tuple(tests))


def chains(root: Root, responding: dict[int, float], levels: Levels) -> Iterator[Finding]:
    """Rule 1. If b and c depend on the root and on each other, and b separates the root from c, then b causes c."""
    test, nodes = root.test, np.array(list(responding), dtype=np.int64)
    given = np.full((len(nodes), len(nodes)), math.nan)  # [i, j] tests the root and nodes[j], given nodes[i].
    for i, b in enumerate(nodes.tolist()):
        given[i, nodes != b] = test.log_ps(root.node, nodes[nodes != b], [b])
    separates = given > levels.independent
    # A dependence that was only just found can be lost by conditioning on anything.
    strong = np.array(list(responding.values())) <= 2 * levels.dependent
    for i, b in enumerate(nodes.tolist()):
        # If each separates the root from the other, they are near copies, and either could be the cause.
        places = np.flatnonzero(separates[i] & (given[:, i] <= levels.dependent) & strong)
        # A good gauge of c's real cause separates almost as well as that cause, but adds nothing to it.
        for earlier in nodes[~(given[:, i] <= levels.dependent) & (nodes != b)].tolist():
            if len(places):
                places = places[test.log_ps(b, nodes[places], [earlier]) <= levels.dependent]
        for j, log_p in zip(places, test.log_ps(b, nodes[places]), strict=True):
            if log_p <= levels.dependent:
                c = int(nodes[j])
                tests = (
                    root.evidence(b, (), responding[b], True),
                    root.evidence(c, (), responding[c], True),
                    Evidence(test.variables[b], test.variables[c], (), log_p, True, root.cases),
                    root.evidence(c, [b], given[i, j], False),
                    root.evidence(b, [c], given[j, i], True),
                )
                yield Finding(b, c, "->", "rule 1", tests)


def colliders(
    test: IndependenceTest, a: int, related: list[dict[int, float]], unseen: Collection[int], levels: Levels
) -> Iterator[Finding]:
    """Rule 2. If b and c are independent, but depend on a, and on each other given a, then a causes neither.

    That b causes a does not follow: they may share a hidden cause. `related` has each variable's dependent partners.
    """
    names = test.variables
    for b in related[a].keys() - unseen:
        others = np.array(sorted(related[a].keys() - related[b].keys() - {b}), dtype=np.int64)
        if not len(others):
            continue
        given = test.log_ps(b, others, [a])
        others, given = others[given <= levels.dependent], given[given <= levels.dependent]
        alone = test.log_ps(b, others) if len(others) else given
        if (usable := alone > levels.independent).any():
            best = np.where(usable, given, 0).argmin()
            c = int(others[best])
            tests = (
                Evidence(names[b], names[a], (), related[a][b], True),
                Evidence(names[c], names[a], (), related[a][c], True),
                Evidence(names[b], names[c], (), alone[best], False),
                Evidence(names[b], names[c], (names[a],), given[best], True),
            )
            yield Finding(b, a, "o->", "rule 2", tests)
