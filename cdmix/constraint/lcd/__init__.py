"""Local causal discovery (Cooper 1997; Mani & Cooper; Silverstein et al.): causal relations from three variables."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from cdmix.constraint.ancestry import cannot_cause, refusal_notes, treatments, with_unseen_causes
from cdmix.constraint.lcd.findings import Finding
from cdmix.constraint.lcd.roots import Root, roots_of
from cdmix.constraint.lcd.rules import Levels, chains, colliders, effects, responders
from cdmix.constraint.preparation import copy_notes, prepared_test
from cdmix.constraint.shifts import find_shifts
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Edge, Graph
from cdmix.graphs.knowledge import Constraints
from cdmix.graphs.settings import Settings
from cdmix.graphs.traversal import loops
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.progress import Progress

_RULES = ("knowledge", "no causes", "regime shift", "rule 1", "rule 2")  # The most trusted first.
_NO_ROOTS = (
    "Nothing is known to have no causes, so only rule 2 applies, and it cannot show that one variable causes another. "
    "Add experimental cases, or name such variables in the first tier of `knowledge=`."
)


def learn_lcd(data: Dataset, settings: Settings) -> Graph:
    return replace(lcd(prepared_test(data, settings), settings), targets=data.targets)


def lcd(test: IndependenceTest, settings: Settings) -> Graph:
    """Ancestral relations. `details["findings"]` has the tests behind each; `details["conflicts"]`, those refused."""
    known, alpha, names = settings.constraints, settings.alpha, test.variables
    roots = roots_of(test, known, alpha)
    best = {(a, b, "->"): Finding(a, b, "->", "knowledge") for a, b in known.required}
    for finding in _findings(test, roots, known, alpha, settings.progress):
        best[finding[:3]] = min(best.get(finding[:3], finding), finding, key=_rank)
    kept, refused = _reconciled(best.values(), known)
    notes = copy_notes(test) + ([] if roots else [_NO_ROOTS])
    notes += refusal_notes(str(_edge(finding, names)) for finding in refused)
    details = {
        "findings": _as_json(kept, names),
        "conflicts": _as_json(refused, names),
        "shifts": find_shifts(test, alpha),
    }
    return Graph.of("ancestral", names, _edges(kept, names), notes=tuple(notes), details=details)


def _findings(
    test: IndependenceTest, roots: list[Root], known: Constraints, alpha: float, progress: Progress
) -> Iterator[Finding]:
    size, treated = len(test.variables), treatments(test, known)
    levels, steps = Levels.of(alpha, math.comb(size, 2)), len(roots) + size
    in_doubt = sum(size - len(root.peers) for root in roots) - len(treated)  # That an intent acts is known.
    of_roots = levels._replace(dependent=Levels.of(alpha, in_doubt).dependent)
    related: list[dict[int, float]] = [{} for _ in test.variables]
    for x, y, log_p in zip(*(part.tolist() for part in test.associated_pairs(math.exp(levels.dependent))), strict=True):
        if log_p <= levels.dependent:
            related[x][y] = related[y][x] = log_p
    for done, root in enumerate(roots, 1):
        responding = responders(root, test, related, of_roots)
        yield from effects(root, responding, of_roots)
        if treated and root.node in known.intents:  # It acts through its variable alone.
            yield from effects(root._replace(cause=known.intents[root.node]), responding, of_roots)
        yield from chains(root, responding, of_roots)
        progress(done, steps)
    unseen = with_unseen_causes(test, alpha)
    for a in range(size):
        yield from colliders(test, a, related, unseen, levels) if a not in treated else ()
        progress(len(roots) + a + 1, steps)


def _rank(finding: Finding) -> tuple[int, float]:
    return _RULES.index(finding.rule), finding.weakest


def _reconciled(findings: Iterable[Finding], known: Constraints) -> tuple[list[Finding], list[Finding]]:
    """The findings to report and those to refuse. Knowledge and experiments overrule the rules, which tie."""
    findings = sorted(findings, key=lambda finding: finding[:3])
    denied = {(b, a) for a, b, type, _, _ in findings if type == "o->"}
    causes: set[tuple[int, int]] = set()
    for rule in _RULES[:-1]:
        arcs = [
            (a, b)
            for a, b, _, found_by, _ in findings
            if found_by == rule and not cannot_cause(known, a, b) and not (rule == "rule 1" and (a, b) in denied)
        ]
        loop = {node: i for i, nodes in enumerate(loops([*causes, *arcs])) for node in nodes}
        causes.update((a, b) for a, b in arcs if a not in loop or loop[a] != loop.get(b))
    claimed = {(a, b) for a, b, type, _, _ in findings if type == "->"}
    kept: list[Finding] = []
    refused: list[Finding] = []
    for finding in findings:
        a, b = finding[:2]
        if finding.type == "->":
            (kept if (a, b) in causes else refused).append(finding)
        elif (a, b) not in causes:  # Otherwise it adds nothing.
            (refused if (b, a) in claimed and not cannot_cause(known, b, a) else kept).append(finding)
    return kept, refused


def _edge(finding: Finding, names: Sequence[str]) -> Edge:
    return Edge(names[finding.a], names[finding.b], finding.type)


def _edges(findings: list[Finding], names: Sequence[str]) -> list[Edge]:
    """a o-> b and b o-> a make a <-> b."""
    pairs = {finding[:2] for finding in findings}
    return [_edge(f._replace(type="<->") if (f.b, f.a) in pairs else f, names) for f in findings]


def _as_json(findings: list[Finding], names: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {"from": names[a], "to": names[b], "type": type, "rule": rule, "tests": [test.as_json() for test in tests]}
        for a, b, type, rule, tests in findings
    ]
