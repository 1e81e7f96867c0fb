"""What the constraint-based algorithms ask of an independence test, so that an oracle can stand in for the data.

**Nodes** are places in `variables`, which is sorted by name. Node `len(variables) + k` is the indicator of
`contexts[k]`. An indicator can be one end of a test, but not both, and is never conditioned on.

**Two variables** are independent given a set if they are so within every regime. The regime is thus always conditioned
on, as are all context variables in joint causal inference. With observed cases among the regimes, that is d-separation
in the unmanipulated graph. Without them, two arcs may never be in force together, so a path can go unseen.

**An indicator and a variable** are independent given a set if the variable has the same conditional distribution in
the context's two regimes. Only those regimes' cases are used.

**Answers** are natural logs of p-values, and have three readings:

    log_p > log(alpha)     independent
    log_p <= log(alpha)    dependent
    NaN                    untestable: there are too few cases

NaN fails both comparisons, so write the one for which you need evidence. A constant is independent of everything.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from cdmix.data.regime import Regime
from cdmix.independence.design import Context, Design, contexts_of
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.progress import Progress, no_progress

MOST_GIVEN = 64  # No conditioning set is larger.
MOST_UNTESTABLE = 1024  # The sets with too few cases that a search remembers for one query.


class SepsetQuery(NamedTuple):
    """Test x and y given `forced` and each subset of `pool`, or of `other_pool`, with `smallest` to `largest` members.

    The sizes do not count `forced`. Pools may hold x, y or members of `forced`, which are passed over, so one list of
    neighbours can serve many queries; that is also the fastest way. `SepsetQuery(x, y, forced=given)` is a single test.
    """

    x: int
    y: int
    pool: Sequence[int] = ()
    other_pool: Sequence[int] = ()
    forced: Sequence[int] = ()
    smallest: int = 0
    largest: int = MOST_GIVEN


class Sepset(NamedTuple):
    """The weakest association that a search met. It is (NaN, ()) if there was no test that could be made."""

    log_p: float
    given: tuple[int, ...]  # Sorted, and with `forced` in it.


class Pairs(NamedTuple):
    """Pairs of variables with x < y, sorted."""

    x: Ints
    y: Ints
    log_p: Floats


class Sweep(NamedTuple):
    """Test x against `variables[fixed:]`, given `newest` alone, and then with each of `variables[:pool]`.

    Once a variable is separated from x, it is neither tested nor conditioned on. Where there are too few cases for a
    set, there are too few for those that hold it. So a variable that cannot be tested given `newest` is left at that,
    and `barred` has for each variable a bit for each place in the pool to pass over. The pool must be under 63.
    """

    x: int
    newest: int
    pool: int
    fixed: int
    variables: list[int]
    barred: list[int]


class Swept(NamedTuple):
    """For each variable of a sweep."""

    highest: list[float]  # Of its log p-values, or -inf where no test was made.
    untestable: list[bool]  # Whether it met a set that there were too few cases for.


class IndependenceTest(ABC):
    """A test needs only `log_ps`. The other calls ask for much at once, so that it may override them to be quicker.

    Call from one thread only.
    """

    variables: tuple[str, ...]
    regimes: Mapping[frozenset[str], int]  # The cases with each set of targets, some perhaps not measured.
    cases: Mapping[Regime, int] = {}
    contexts: tuple[Context, ...]  # Of the experiments.
    populations: tuple[Context, ...] = ()  # Of further observed regimes. Their indicators follow the others.
    model: str
    balanced: frozenset[str]  # See `Design`.
    copies: Mapping[int, int] = {}  # Variables that were made constant, each with the one that it repeated.
    scope: tuple[int, bool] | None = None  # The arguments of `where_set`, which `log_ps` must honour.
    _answers: dict[Hashable, Sepset] | None = None

    def __init__(self, design: Design) -> None:
        self.variables, self.model, self.balanced = design.data.variables, design.model, design.balanced
        self.regimes, self.cases, comparisons = design.cases_by_targets, design.cases, contexts_of(design.cases)
        self.contexts = tuple(context for context in comparisons if not context.regime.observed)
        self.populations = tuple(context for context in comparisons if context.regime.observed)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: node for node, name in enumerate(self.variables)}

    @cached_property
    def _setting(self) -> dict[str, dict[frozenset[str], int]]:
        """For each target, the part of `regimes` that set it."""
        setting: dict[str, dict[frozenset[str], int]] = defaultdict(dict)
        for targets, cases in self.regimes.items():
            for name in targets:
                setting[name][targets] = cases
        return setting

    @abstractmethod
    def log_ps(self, x: int, candidates: Sequence[int] | Ints, given: Sequence[int] = ()) -> Floats:
        """A node against each of some variables, none of which is x or in `given`."""

    def where_set(self, variable: int, was_set: bool = True) -> Self:
        """The test on only those cases that manipulated the variable, or that did not. It has no contexts."""
        setting = self._setting.get(self.variables[variable], {})
        view = copy(self)
        view.index = self.index  # So that views share it.
        view.regimes = setting if was_set else {key: cases for key, cases in self.regimes.items() if key not in setting}
        view.scope, view.contexts, view.populations, view._answers = (variable, was_set), (), (), None
        return view

    def log_p(self, x: int, y: int, given: Sequence[int] = ()) -> float:
        return float(self.log_ps(max(x, y), [min(x, y)], given)[0])

    def associated_pairs(self, alpha: float, progress: Progress = no_progress) -> Pairs:
        """The pairs of variables that the empty set does not separate: the dependent, and the untestable."""
        size, rows = len(self.variables), []
        for x in range(size):
            log_ps = self.log_ps(x, np.arange(x + 1, size))
            kept = np.flatnonzero(~(log_ps > math.log(alpha)))
            rows.append((np.full(len(kept), x), x + 1 + kept, log_ps[kept]))
            progress(x + 1, size)
        return Pairs(*map(np.concatenate, zip(*rows, strict=True)))

    def search(
        self,
        queries: Sequence[SepsetQuery],
        alpha: float = 1.0,
        *,
        first: bool = False,
        progress: Progress = no_progress,
    ) -> list[Sepset]:
        """For each query, the set with the highest p-value. Ties go to the smaller set, and then by name.

        Sizes are tried in turn, up to the first at which some set separates (p > alpha) or none can be tested. So a
        `Sepset` with `log_p > log(alpha)` is the separating set by size, then p-value, then name. Any other is the
        weakest association over all the subsets, which is what the default alpha always gives. A set is passed over if
        it holds a smaller one that could not be tested.

        `first` stops at the first set that separates, in the pools' own order. That is much faster, and as good for
        learning whether there is one. Put the likeliest members first.
        """
        if (answers := self._answers) is None:
            return self._search(queries, alpha, first, progress)
        keys = [(alpha, first, q.x, q.y, tuple(q.pool), tuple(q.other_pool), tuple(q.forced), *q[5:]) for q in queries]
        new = {key: query for key, query in zip(keys, queries, strict=True) if key not in answers}
        answers.update(zip(new, self._search(list(new.values()), alpha, first, progress), strict=True))
        return [answers[key] for key in keys]

    def remembering(self) -> Self:
        """Make `search` keep its answers, for a caller that asks the same again and again."""
        self._answers = {}
        return self

    def sweep(self, sweeps: Sequence[Sweep], alpha: float) -> list[Swept]:
        return [self._sweep_one(sweep, alpha) for sweep in sweeps]

    def _search(self, queries: Sequence[SepsetQuery], alpha: float, first: bool, progress: Progress) -> list[Sepset]:
        found = []
        for query in queries:
            found.append(self._search_one(query, math.log(alpha), first))
            progress(len(found), len(queries))
        return found

    def _search_one(self, query: SepsetQuery, log_alpha: float, first: bool) -> Sepset:
        x, y, pool, other_pool, forced, smallest, largest = query
        pools = [[member for member in members if member not in (x, y, *forced)] for members in (pool, other_pool)]
        made: list[Sepset] = []
        untestable: list[set[int]] = []
        for size in range(smallest, min(largest, max(map(len, pools))) + 1):
            before = len(made)
            # In this order, every subset of a pool's first members comes before any that has a later one.
            subsets = (picks for members in pools for picks in reversed([*combinations(members[::-1], size)]))
            for given in dict.fromkeys(tuple(sorted([*forced, *picks])) for picks in subsets):
                if any(smaller.issubset(given) for smaller in untestable):
                    continue
                if math.isnan(log_p := self.log_p(x, y, given)):
                    untestable.append(set(given))
                elif first and log_p > log_alpha:
                    return Sepset(log_p, given)
                else:
                    made.append(Sepset(log_p, given))
            if len(made) == before or any(found.log_p > log_alpha for found in made):
                break
        return min(made, key=lambda found: (-found.log_p, len(found.given), found.given), default=Sepset(math.nan, ()))

    def _sweep_one(self, sweep: Sweep, alpha: float) -> Swept:
        x, newest, pool, fixed, variables, barred = sweep
        log_alpha, highest, untestable = math.log(alpha), [-math.inf] * len(variables), [False] * len(variables)

        def test_given(given: list[int], places: Sequence[int]) -> None:
            for i, log_p in zip(places, self.log_ps(x, [variables[i] for i in places], given).tolist(), strict=True):
                highest[i] = max(highest[i], log_p)  # Which passes over NaN.
                untestable[i] |= math.isnan(log_p)

        test_given([newest], range(fixed, len(variables)))
        playing = [i for i in range(fixed, len(variables)) if not untestable[i]]
        for other in range(pool):
            if highest[other] <= log_alpha:
                places = [i for i in playing if i != other and highest[i] <= log_alpha and not barred[i] >> other & 1]
                test_given([variables[other], newest], places)
        return Swept(highest, untestable)
