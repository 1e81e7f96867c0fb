"""Which variables are adjacent, worked out for only as many as are asked about."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

import numpy as np

from cdmix.constraint.local.false_discoveries import confirm, screen
from cdmix.constraint.local.parents_children import SearchRules, find_candidates
from cdmix.constraint.local.variants import Heuristic
from cdmix.constraint.preparation import certain_edges
from cdmix.graphs.settings import Settings
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.names import listed
from cdmix.runtime.progress import Progress, no_progress, stage

# Pairs of candidates, over the searches in lockstep: enough to fill the test's batches, and few enough to move a
# progress bar.
_AT_ONCE = 400_000


class LocalSkeleton:
    """`candidates` maps each variable explored so far to what its own search kept, with log p-values.

    `untested` maps it to the variables with which too few cases allowed no test at all, and `unfinished` to those with
    which they ruled out some. What is found for a variable does not depend on which others are explored, or when.
    """

    def __init__(self, test: IndependenceTest, settings: Settings, heuristic: Heuristic = "max-min") -> None:
        self.test, self.alpha, self.constraints = test, settings.alpha, settings.constraints
        self.rules = SearchRules(heuristic, settings.alpha, settings.max_conditioning)
        self.candidates: dict[int, dict[int, float]] = {}
        self.untested: dict[int, list[int]] = {}
        self.unfinished: dict[int, set[int]] = {}
        self._crowded: set[int] = set()
        self._searched: dict[int, dict[int, float]] = {}
        self.required: dict[int, list[int]] = defaultdict(list)
        certain = {frozenset(pair): pair for pair in certain_edges(test, self.alpha, self.constraints)}
        for a, b in sorted(certain.values()):
            self.required[a].append(b)
            self.required[b].append(a)
        # Tiers alone never rule out both directions.
        self._may_exclude = bool(self.constraints.forbidden or self.constraints.intents)

    def adjacent(self, x: int) -> list[int]:
        """The symmetry check: the explored variables that x's search kept, and whose own searches kept x."""
        return sorted(y for y in self.candidates[x] if x in self.candidates.get(y, ()))

    def explore(self, nodes: Iterable[int], progress: Progress = no_progress) -> None:
        nodes = sorted(set(nodes))
        new, before = [x for x in nodes if x not in self._searched], len(self._searched)
        for associated in _in_groups((x, self._screen_alone(x)) for x in new):
            self._search(associated)
            progress(len(self._searched) - before, len(new))
        self.candidates.update((x, self._searched[x]) for x in nodes)

    def explore_all(self, progress: Progress = no_progress) -> None:
        """As `explore` for every variable, but each pair is screened once."""
        size = len(self.test.variables)
        pairs = self.test.associated_pairs(self.alpha, stage(progress, 0, 0.75))
        ends = np.concatenate([pairs.y, pairs.x])  # In this order, each end's others come sorted.
        order = np.argsort(ends, kind="stable")
        others, log_ps = np.concatenate([pairs.x, pairs.y])[order], np.concatenate([pairs.log_p, pairs.log_p])[order]
        starts = ends[order].searchsorted(np.arange(size + 1)).tolist()
        screened = ((x, self._screen(x, others[a:b], log_ps[a:b])) for x, (a, b) in enumerate(pairwise(starts)))
        for associated in _in_groups(screened):
            self._search(associated)
            stage(progress, 0.75, 1)(len(self._searched), size)
        self.candidates = dict(self._searched)

    def start_again(self) -> None:
        """Count no variable as explored. Exploring one again takes no tests."""
        self.candidates = {}

    def crowding_notes(self, nodes: Iterable[int]) -> list[str]:
        """A sentence on those of the nodes whose candidates had too many subsets to try, if there are any."""
        crowded = [self.test.variables[x] for x in sorted(self._crowded.intersection(nodes))]
        if not crowded or self.rules.max_conditioning is not None:
            return []
        return [
            f"The larger sets of neighbours of {listed(crowded)} were too many to try, so some edges there may be "
            "indirect. Give `max_conditioning=` to try all up to a size."
        ]

    def _screen_alone(self, x: int) -> dict[int, float]:
        others = np.arange(len(self.test.variables) - 1)
        others[x:] += 1
        log_ps = self.test.log_ps(x, others)
        kept = ~(log_ps > math.log(self.alpha))
        return self._screen(x, others[kept], log_ps[kept])

    def _screen(self, x: int, others: Ints, log_ps: Floats) -> dict[int, float]:
        """`others` are sorted, and are those that the empty set does not separate from x."""
        order = log_ps.argsort(kind="stable")  # Which puts NaN last.
        ranked, tested = others[order].tolist(), int(log_ps.searchsorted(math.nan, sorter=order))
        self.untested[x] = [y for y in ranked[tested:] if y not in self.required[x] and self._allowed(x, y)]
        significant = dict(zip(ranked[:tested], log_ps[order[:tested]].tolist(), strict=True))
        associated = screen(significant, self._tests(x), self.alpha)
        return {y: log_p for y, log_p in associated.items() if self._allowed(x, y)} if self._may_exclude else associated

    def _search(self, associated: Mapping[int, Mapping[int, float]]) -> None:
        for x, found in find_candidates(self.test, associated, self.required, self.rules).items():
            self._searched[x] = confirm(found.members, associated[x], self._tests(x), self.alpha)
            self.unfinished[x] = found.unfinished.intersection(self._searched[x])
            if not found.crowded.isdisjoint(self._searched[x]):
                self._crowded.add(x)

    def _tests(self, x: int) -> int:
        """How many variables could be x's neighbours by chance. An intent has only one that it can act on."""
        return 1 if x in self.constraints.intents else len(self.test.variables) - 1

    def _allowed(self, x: int, y: int) -> bool:
        return not self._may_exclude or self.constraints.may_join(x, y)


def _in_groups(screened: Iterable[tuple[int, dict[int, float]]]) -> Iterator[dict[int, dict[int, float]]]:
    group, size = {}, 0
    for x, associated in screened:
        group[x], size = associated, size + len(associated) ** 2
        if size >= _AT_ONCE:
            yield group
            group, size = {}, 0
    if group:
        yield group
