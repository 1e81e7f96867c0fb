"""The first phase of PC and FCI: which variables are adjacent, and what separates the others.

Each size of conditioning set draws on the neighbours as they were before it began, so the order of the tests cannot
matter (Colombo & Maathuis 2014).
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from cdmix.constraint.pools import ALWAYS_TRIED, Pools, is_dense, offers, too_many, uncrowded, worth_trying
from cdmix.constraint.preparation import copy_notes
from cdmix.independence.protocol import MOST_GIVEN, IndependenceTest, SepsetQuery
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import counted, listed
from cdmix.runtime.progress import Progress, halving_stage, no_progress, stage

Pair = tuple[int, int]  # The lower node comes first.

MOST_ASSOCIATED = 5_000_000  # Pairs. Each takes some 500 bytes and hundreds of tests.


@dataclass
class Skeleton:
    """`adjacent` holds each variable's neighbours."""

    test: IndependenceTest
    alpha: float
    max_conditioning: int | None
    adjacent: dict[int, set[int]]
    untested: list[Pair] = field(default_factory=list)  # Edges whose tests ended for lack of cases.
    # Each variable's neighbours by those edges that had too few cases even for the empty set.
    never_tested: defaultdict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    dense: bool = False  # Whether so many pairs were associated that sets drew on the strongest neighbours only.
    _crowded: dict[int, int] = field(default_factory=dict)  # The first size of set that a variable had too many of.
    _pools: list[Pools] = field(default_factory=list)  # For each size from 1.
    _removed_at: dict[Pair, int] = field(default_factory=dict)  # Pairs that the empty set separates are left out.
    _excluded: set[Pair] = field(default_factory=set)

    def edges(self) -> list[Pair]:
        return [(x, y) for x, neighbours in self.adjacent.items() for y in sorted(neighbours) if x < y]

    def unshielded_triples(self) -> list[tuple[int, int, int]]:
        """Each x - z - y with x < y, and x and y not adjacent."""
        return [
            (x, z, y)
            for z, neighbours in self.adjacent.items()
            for x in sorted(neighbours)
            for y in sorted(neighbours - self.adjacent[x])
            if x < y
        ]

    def largest_from(self, node: int) -> int:
        """The size up to which a further search may try all sets of the node's neighbours."""
        if self.max_conditioning is not None:
            return self.max_conditioning
        if self.dense:
            return 1
        return ALWAYS_TRIED if too_many(len(self.adjacent[node]), MOST_GIVEN) else MOST_GIVEN

    def separating_sets(self, pairs: Iterable[Pair]) -> dict[Pair, tuple[int, ...] | None]:
        """For pairs that are not adjacent, the best set by size, then p-value, then name.

        It is None for an excluded pair that nothing separates. The best sets are sought only now, since few are needed,
        and any set will do to remove an edge.
        """
        sets: dict[Pair, tuple[int, ...] | None] = dict.fromkeys(pairs, ())
        queries = []
        for x, y in sets:
            if y in self.never_tested.get(x, ()):
                sets[x, y] = None
            elif size := self._removed_at.get((x, y)):
                pools = self._pools[size - 1]
                queries.append(SepsetQuery(x, y, pools[x], pools[y], (), size, size))
            elif (x, y) in self._excluded:
                largest = min(self.largest_from(x), self.largest_from(y))
                queries.append(SepsetQuery(x, y, sorted(self.adjacent[x]), sorted(self.adjacent[y]), (), 1, largest))
        for query, found in zip(queries, self.test.search(queries, self.alpha), strict=True):
            sets[query.x, query.y] = found.given if found.log_p > math.log(self.alpha) else None
        return sets

    def untested_edges(self) -> list[list[str]]:
        names = self.test.variables
        return [[names[x], names[y]] for x, y in self.untested if y in self.adjacent[x] or y in self.never_tested[x]]

    def notes(self) -> list[str]:
        names, notes = self.test.variables, copy_notes(self.test)
        if unknown := sum(y in self.never_tested[x] and y not in self.adjacent[x] for x, y in self.untested):
            notes.append(
                f"There were too few cases to test {counted(unknown, 'pair')} of variables, so no edge is "
                "claimed there. Add cases or merge states. The JSON lists them as untested."
            )
        if edges := [f"{names[x]} -- {names[y]}" for x, y in self.untested if y in self.adjacent[x]]:
            notes.append(f"There were too few cases to finish testing {listed(edges)}. Such an edge is kept.")
        if self._crowded:
            crowded = listed([names[node] for node in sorted(self._crowded)])
            notes.append(
                f"Some sets of {min(self._crowded.values())} or more neighbours of {crowded} were too many to try, "
                "so some edges there may be indirect. Give `max_conditioning=` to try them."
            )
        return notes


def find_skeleton(
    test: IndependenceTest,
    alpha: float,
    *,
    max_conditioning: int | None = None,
    required: Collection[tuple[int, int]] = (),
    excludes: Callable[[int, int], bool] | None = None,
    separators: Callable[[int, int], bool] | None = None,
    progress: Progress = no_progress,
) -> Skeleton:
    """Remove each edge whose ends some set of neighbours separates.

    `required` pairs, in either order, are always adjacent. Those for which `excludes(x, y)` holds never are.
    `separators(member, node)` says which neighbours of a node its conditioning sets may draw on; by default, all.
    """
    log_alpha, kept = math.log(alpha), {(min(pair), max(pair)) for pair in required}
    skeleton = Skeleton(test, alpha, max_conditioning, {})
    associated = test.associated_pairs(alpha, halving_stage(progress, 0))
    if len(associated.x) > MOST_ASSOCIATED:
        raise InputError(
            f"{len(associated.x):,} pairs of variables are associated, or have too few cases to test, which is over "
            f"this method's limit of {MOST_ASSOCIATED:,}. Lower `alpha=`, choose `columns=`, or use `method='mmhc'`."
        )
    # Strongest first, since the neighbours that say most about a variable are the likeliest to separate it.
    order = np.argsort(associated.log_p, kind="stable")
    pairs = list(zip(associated.x[order].tolist(), associated.y[order].tolist(), strict=True))
    if excludes:
        skeleton._excluded = {pair for pair in pairs if excludes(*pair)}
    tested = len(pairs) - int(np.isnan(associated.log_p).sum())
    undecided = [pair for pair in pairs[:tested] if pair not in kept and pair not in skeleton._excluded]
    never_tested = sorted(set(pairs[tested:]) - kept - skeleton._excluded)
    skeleton.untested, skeleton.never_tested = never_tested.copy(), _partners(never_tested)
    neighbours: Pools = [[] for _ in test.variables]
    for x, y in [*sorted(kept), *undecided, *never_tested]:
        neighbours[x].append(y)
        neighbours[y].append(x)
    for size in range(1, 1 + min(MOST_GIVEN, MOST_GIVEN if max_conditioning is None else max_conditioning)):
        pools = neighbours
        if separators:
            pools = [[member for member in pool if separators(member, node)] for node, pool in enumerate(pools)]
        if max_conditioning is None and size == ALWAYS_TRIED and test.model != "paper":
            skeleton.dense = is_dense(pools, undecided)
        if max_conditioning is None and (skeleton.dense or size > ALWAYS_TRIED):
            pools = uncrowded(
                pools, {node for pair in undecided for node in pair}, size, skeleton.dense, skeleton._crowded
            )
        skeleton._pools.append(pools)
        undecided = [(x, y) for x, y in undecided if offers(pools[x], y, size) or offers(pools[y], x, size)]
        if not undecided:
            break
        if size > ALWAYS_TRIED and max_conditioning is None and test.model != "paper":
            sides = [[worth_trying(test, pools[a], a, b, alpha) for a, b in ((x, y), (y, x))] for x, y in undecided]
            offered = [max(map(len, both)) >= size for both in sides]
            undecided, sides = list(compress(undecided, offered)), list(compress(sides, offered))
        else:
            sides = [[pools[x], pools[y]] for x, y in undecided]
        queries = [SepsetQuery(x, y, a, b, (), size, size) for (x, y), (a, b) in zip(undecided, sides, strict=True)]
        answers = test.search(queries, alpha, first=True, progress=halving_stage(progress, size))
        # A neighbour with too many states to test against is tried on its own, but would swamp any larger set.
        dropped = never_tested.copy() if size == 1 else []
        for (x, y), found in zip(undecided, answers, strict=True):
            if found.log_p > log_alpha:
                skeleton._removed_at[x, y] = size
                dropped.append((x, y))
            elif math.isnan(found.log_p):  # No set of this size could be tested, so larger ones are not worth trying.
                skeleton.untested.append((x, y))
        undecided = [pair for pair, found in zip(undecided, answers, strict=True) if found.log_p <= log_alpha]
        neighbours = _without(neighbours, dropped)
    skeleton.adjacent = {node: set(others) for node, others in enumerate(neighbours)}
    for node, others in skeleton.never_tested.items():
        kept_untested = others if test.model == "paper" else set()
        skeleton.adjacent[node] = skeleton.adjacent[node] - others | kept_untested
    skeleton.untested.sort()
    stage(progress, 0, 1)(1, 1)
    return skeleton


def _partners(pairs: list[Pair]) -> defaultdict[int, set[int]]:
    partners = defaultdict(set)
    for x, y in pairs:
        partners[x].add(y)
        partners[y].add(x)
    return partners


def _without(neighbours: Pools, pairs: list[Pair]) -> Pools:
    left = neighbours.copy()
    for node, gone in _partners(pairs).items():
        left[node] = [other for other in neighbours[node] if other not in gone]
    return left
