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

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, Self

from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.progress import Progress

MOST_GIVEN = 64  # No conditioning set is larger.
MOST_UNTESTABLE = 1024  # The sets with too few cases that a search remembers for one query.


class Context(NamedTuple):
    """A regime, and the one that it is compared with. Either may name variables that were not kept."""

    regime: frozenset[str]
    baseline: frozenset[str]  # Empty, if there are observed cases.

    @property
    def targets(self) -> frozenset[str]:
        """The indicator's children. A variable that both regimes set may have been set differently."""
        return self.regime | self.baseline


def contexts_of(cases: Mapping[frozenset[str], int]) -> tuple[Context, ...]:
    """Each regime but the baseline, which is the one with the fewest targets, and then the most cases."""
    baseline = min(cases, key=lambda regime: (len(regime), -cases[regime], sorted(regime)), default=frozenset())
    return tuple(Context(regime, baseline) for regime in cases if regime != baseline)


class Query(NamedTuple):
    """Test x and y given `forced` and each subset of `pool`, or of `other_pool`, with `smallest` to `largest` members.

    The sizes do not count `forced`. Pools may hold x, y or members of `forced`, which are passed over, so one list of
    neighbours can serve many queries; that is also the fastest way. `Query(x, y, forced=given)` is a single test.
    """

    x: int
    y: int
    pool: Sequence[int] = ()
    other_pool: Sequence[int] = ()
    forced: Sequence[int] = ()
    smallest: int = 0
    largest: int = MOST_GIVEN


class Found(NamedTuple):
    """The weakest association that a search met. It is (NaN, ()) if there was no test that could be made."""

    log_p: float
    given: tuple[int, ...]  # Sorted, and with `forced` in it.


class Pairs(NamedTuple):
    """Pairs of variables with x < y, sorted."""

    x: Ints
    y: Ints
    log_p: Floats


class IndependenceTest(Protocol):
    """A call costs some 30 microseconds before its first test, so ask for much at once. Call from one thread only."""

    variables: tuple[str, ...]
    regimes: tuple[frozenset[str], ...]  # Those that have cases. They may name variables that were not kept.
    contexts: tuple[Context, ...]

    def log_p(self, x: int, y: int, given: Sequence[int] = ()) -> float:
        """One test."""

    def log_ps(self, x: int, candidates: Sequence[int] | Ints, given: Sequence[int] = ()) -> Floats:
        """A node against each of some variables, none of which is x or in `given`."""

    def associated_pairs(self, alpha: float, progress: Progress | None = None) -> Pairs:
        """The pairs of variables that the empty set does not separate: the dependent, and the untestable."""

    def search(
        self, queries: Sequence[Query], alpha: float = 1.0, *, first: bool = False, progress: Progress | None = None
    ) -> list[Found]:
        """For each query, the set with the highest p-value. Ties go to the smaller set, and then by name.

        Sizes are tried in turn, up to the first at which some set separates (p > alpha) or none can be tested. So a
        `Found` with `log_p > log(alpha)` is the separating set by size, then p-value, then name. Any other is the
        weakest association over all the subsets, which is what the default alpha always gives. A set is passed over if
        it holds a smaller one that could not be tested.

        `first` stops at the first set that separates, in the pools' own order. That is much faster, and as good for
        learning whether there is one. Put the likeliest members first.
        """

    def where_set(self, variable: int) -> Self:
        """The test on only those cases that manipulated the variable, where it has no causes. It has no contexts."""
