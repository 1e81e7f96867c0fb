"""Cases, with what was manipulated in each."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cdmix.data.columns import States, frozen, gap_masks, measurements, not_complete, not_discrete, packed_codes
from cdmix.data.regime import Regime, target_sets
from cdmix.data.selection import WEIGHT_COLUMN, ArcCosts, Selection
from cdmix.runtime.arrays import Ints, Mask
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name, spelled

if TYPE_CHECKING:
    import pandas as pd

MOST_CASES = 10**12
NOT_INTENDED = "(observed)"  # The state of an intent variable in the cases where its target was only observed.


class Dataset:
    """Cases, each with the variables that were manipulated in it. It never changes. `read` and `simulate` make one.

    Args:
        states: Each variable's states, or None for a continuous variable.
        codes: Each variable's column: places in its states, or a continuous variable's numbers.
        regimes: The ways in which cases were gathered. Each may be given as just its targets.
        regime: Each row's place in `regimes`.
        weights: The number of cases that each row stands for, or None where each is one.
        intents: From a variable that holds an assigned state, and has no causes, to the one that it was meant to set.
        cuts: For each variable that was cut into bins, the largest value of each bin but the last.
        gaps: For each variable with gaps, a mask of the rows in which it was not measured.
        selection: How the cases were sampled, if not at random.
        arc_costs: What a score charges each arc, where these cases were made from a weighted sample.
        depths: Each row's log depth, where some variables are read counts and others that measure it were left out.

    Attributes:
        variables: The names, sorted. Every method works in this order, so that of a file's `columns` cannot matter.
        discrete, continuous: The names of each kind.
        cases: The number of cases.
        targets: The distinct sets of variables that were manipulated, with the empty set for observed cases.
        codes: An array [variable, row]. It, `sizes` and `states[name]` refuse continuous variables, so that code that
            counts cannot take one by mistake. `column(name)` gives either kind.
        values: Each continuous variable's numbers, in the file's units. It, `codes` and `column` refuse data with gaps
            or a selection, so that no code takes a gap for a value. `recorded(name)` allows both.

    Example:
        >>> data = cdmix.Dataset({"drug": ["no", "yes"]}, {"drug": [0, 1, 1]}, regimes=[[], ["drug"]], regime=[0, 0, 1])
        >>> data.cases, data.targets
        (3, ((), ('drug',)))
    """

    def __init__(
        self,
        states: Mapping[str, Sequence[str] | None],
        codes: Mapping[str, ArrayLike],
        regimes: Sequence[Regime | Collection[str]] = ((),),
        regime: ArrayLike = 0,
        weights: ArrayLike | None = None,
        intents: Mapping[str, str] | None = None,
        cuts: Mapping[str, Sequence[float]] | None = None,
        gaps: Mapping[str, ArrayLike] | None = None,
        selection: Selection | None = None,
        arc_costs: ArcCosts | None = None,
        depths: ArrayLike | None = None,
    ) -> None:
        if not states:
            raise InputError("the data have no variables. Add a column for each.")
        self.columns = tuple(states)
        self.variables = tuple(sorted(states))
        self.states = States({name: states[name] for name in self.variables})
        self.continuous, self.discrete = self.states.continuous, tuple(self.states)
        self.index = {name: i for i, name in enumerate(self.variables)}
        self.intents = dict(sorted((intents or {}).items()))
        self.cuts = {name: tuple(points) for name, points in (cuts or {}).items() if name in self.index}
        self.rows = len(np.asarray(codes[self.variables[0]]))
        self.gaps = gap_masks(gaps or {}, self.variables, self.rows)
        self.selection, self.arc_costs = selection or Selection(), arc_costs
        self.depths = None if depths is None else measurements("depths", depths, self.rows).astype(np.float64)
        codes = {**codes, **{name: np.where(rows, 0, codes[name]) for name, rows in self.gaps.items()}}
        self._codes = packed_codes(self.states, codes, self.rows)
        self._values = {name: measurements(name, codes[name], self.rows) for name in self.continuous}
        self._columns = dict(zip(self.discrete, self._codes, strict=True)) | self._values
        self.regimes, self.regime = _distinct(regimes, np.broadcast_to(regime, self.rows))
        self.weights = None if weights is None else frozen(np.array(weights, dtype=np.int64))
        if self.weights is not None and ((self.weights < 0).any() or self.weights.sum(dtype=float) > MOST_CASES):
            raise InputError(f"counts must be 0 or more, and add up to at most {MOST_CASES:,}. Check them.")

    def __repr__(self) -> str:
        experimental = sum(cases for regime, cases in self.regime_cases.items() if not regime.observed)
        return f"<Dataset of {len(self.variables):,} variables and {self.cases:,} cases, {experimental:,} experimental>"

    def __len__(self) -> int:
        return self.cases

    @cached_property
    def codes(self) -> NDArray[np.unsignedinteger[Any]]:
        self.require_discrete()
        self.require_complete()
        return self._codes

    @cached_property
    def values(self) -> dict[str, NDArray[np.floating[Any]]]:
        self.require_complete()
        return self._values

    @property
    def complete(self) -> bool:
        """Whether these are a random sample with no gaps, which any method can take as it is."""
        return not (self.gaps or self.selection)

    @property
    def kinds(self) -> dict[str, tuple[str, ...] | None]:
        """Each of the `columns` with its states, or with None if it is continuous."""
        return {name: self.states.get(name) for name in self.columns}

    @property
    def rows_with_gaps(self) -> Mask:
        return np.asarray(np.any(list(self.gaps.values()), axis=0)) if self.gaps else np.zeros(self.rows, dtype=bool)

    @cached_property
    def sizes(self) -> Ints:
        self.require_discrete()
        return frozen(np.array([len(states) for states in self.states.values()], dtype=np.int64))

    @cached_property
    def cases(self) -> int:
        return self.rows if self.weights is None else int(self.weights.sum())

    @property
    def row_cases(self) -> NDArray[np.float64]:
        return np.ones(self.rows) if self.weights is None else self.weights.astype(float)

    @cached_property
    def regime_cases(self) -> dict[Regime, int]:
        """The number of cases in each regime."""
        return dict(zip(self.regimes, self.regime_sizes.tolist(), strict=True))

    @cached_property
    def regime_sizes(self) -> Ints:
        """The same, by place in `regimes`."""
        return frozen(np.bincount(self.regime, self.weights, len(self.regimes)).astype(np.int64))

    @cached_property
    def regime_batches(self) -> Ints:
        """Each regime's batch, as its place among the sorted names."""
        return frozen(np.unique([regime.batch for regime in self.regimes], return_inverse=True)[1])

    @cached_property
    def controls(self) -> dict[str, int]:
        """The place of the largest observed regime in each batch that has one."""
        by_size = sorted(enumerate(self.regimes), key=lambda item: self.regime_cases[item[1]])
        return {regime.batch: place for place, regime in by_size if regime.observed}

    @cached_property
    def freedom(self) -> Ints:
        """Each variable's degrees of freedom: one less than its states, and at least 1."""
        return frozen(np.array([max(len(self.states.get(name, ())) - 1, 1) for name in self.variables]))

    @cached_property
    def targets(self) -> tuple[tuple[str, ...], ...]:
        """The distinct sets of these variables that some case manipulated. The empty set stands for observed cases."""
        return target_sets(regime.targets.intersection(self.index) for regime, n in self.regime_cases.items() if n)

    @cached_property
    def set_in(self) -> Mask:
        """Whether each [variable, regime] is a target. A variable's usual mechanism is at work only where it is not."""
        targeted = np.zeros((len(self.variables), len(self.regimes)), dtype=bool)
        for place, regime in enumerate(self.regimes):
            targeted[[self.index[name] for name in regime.targets if name in self.index], place] = True
        return frozen(targeted)

    @cached_property
    def memo(self) -> dict[str, Any]:
        """Work that a function keeps for later calls on these cases, by its name."""
        return {}

    @cached_property
    def varies(self) -> Mask:
        """Whether each variable takes more than one state or value."""
        rows = slice(None) if self.weights is None else self.weights > 0
        if not (self.continuous or self.gaps) and self.cases:  # Thousands of variables are far quicker together.
            return frozen(np.ptp(self._codes[:, rows], axis=1) > 0)
        columns = (self.recorded(name)[self.measured(name) if name in self.gaps else rows] for name in self.variables)
        return frozen(np.array([len(column) > 0 and column.min() < column.max() for column in columns], dtype=bool))

    def remembered[Work](self, name: str, find: Callable[[Dataset], Work]) -> Work:
        """`find(self)`, which is kept in the `memo`."""
        if name not in self.memo:
            self.memo[name] = find(self)
        return cast(Work, self.memo[name])

    def numbered(self, parents: Mapping[str, Iterable[str]]) -> list[list[int]]:
        """Each variable's parents, by place in `variables`."""
        return [[self.index[parent] for parent in parents[name]] for name in self.variables]

    def column(self, name: str) -> NDArray[Any]:
        """A discrete variable's codes, or a continuous one's values."""
        if name in self.gaps or self.selection:
            self.require_complete()
        return self._columns[name]

    def recorded(self, name: str) -> NDArray[Any]:
        """As `column`, with 0 in each gap."""
        return self._columns[name]

    def measured(self, name: str) -> Mask:
        """The rows that stand for some cases and have no gap in the variable."""
        rows = ~self.gaps[name] if name in self.gaps else np.ones(self.rows, dtype=bool)
        return rows if self.weights is None else rows & (self.weights > 0)

    def require_complete(self) -> None:
        if not self.complete:
            raise not_complete(list(self.gaps))

    def require_discrete(self, user: str = "this method") -> None:
        if self.continuous:
            raise not_discrete(self.continuous, user)

    def find(self, name: str) -> str:
        """The variable that a typed name stands for."""
        return find_name(name, self.index, "a variable in the data")

    def find_pair(self, x: str, y: str) -> tuple[str, str]:
        x, y = self.find(x), self.find(y)
        if x == y:
            raise InputError(f"X and Y are both '{x}'. Name two different variables.")
        return x, y

    def bin_ranges(self, name: str) -> dict[str, str]:
        """The values that each state stands for, in words. Empty unless the variable was cut into bins."""
        cuts = [spelled(cut) for cut in self.cuts.get(name, ())]
        ends = zip(["", *(f"over {cut}" for cut in cuts)], [*(f"up to {cut}" for cut in cuts), ""], strict=True)
        return {str(i): ", ".join(filter(None, both)) for i, both in enumerate(ends, 1) if cuts}

    def manipulated(self, name: str) -> NDArray[np.bool_]:
        """The rows in which the variable was manipulated."""
        return np.array([name in regime.targets for regime in self.regimes], dtype=bool)[self.regime]

    def intended(self, intent: str) -> NDArray[np.bool_]:
        """The rows in which the intent's target was meant to be set."""
        meant = np.array([state != NOT_INTENDED for state in self.states[intent]])
        return np.asarray(meant[self.recorded(intent)])

    def select(self, names: Iterable[str]) -> Dataset:
        """These variables only. Every row keeps its regime.

        An intent that is dropped still sets its rows apart: they count as manipulating its target if that is dropped
        too, and otherwise as manipulating the intent.
        """
        kept = {name: self.states.get(name) for name in map(self.find, names)}
        for name in sorted(self.selection.shares.keys() - kept.keys()):
            raise InputError(f"the cases were sampled by '{name}', so it cannot be left out. Keep it.")
        regimes, regime = self.regimes_with(
            (intent if target in kept else target, self.intended(intent))
            for intent, target in self.intents.items()
            if intent not in kept
        )
        intents = {intent: target for intent, target in self.intents.items() if intent in kept}
        return self.changed(states=kept, regimes=regimes, regime=regime, intents=intents)

    def changed(self, **parts: Any) -> Dataset:
        """A copy in which some of the constructor's arguments are replaced. `codes` needs only the new columns."""
        own: dict[str, Any] = {
            "states": self.kinds,
            "regimes": self.regimes,
            "regime": self.regime,
            "weights": self.weights,
            "intents": self.intents,
            "cuts": self.cuts,
            "gaps": self.gaps,
            "selection": self.selection,
            "arc_costs": self.arc_costs,
            "depths": self.depths,
        }
        return Dataset(codes=self._columns | parts.pop("codes", {}), **own | parts)

    def take(self, rows: NDArray[Any]) -> Dataset:
        """These rows only, given by their numbers or as a mask."""
        codes = {name: frozen(column[rows]) for name, column in self._columns.items()}
        weights = None if self.weights is None else self.weights[rows]
        gaps, selection = {name: mask[rows] for name, mask in self.gaps.items()}, self.selection
        if selection.weights is not None:
            selection = selection._replace(weights=selection.weights[rows])
        regime, depths = self.regime[rows], None if self.depths is None else self.depths[rows]
        return self.changed(codes=codes, regime=regime, weights=weights, gaps=gaps, selection=selection, depths=depths)

    def pooled(self) -> Dataset:
        """The cases as the paper sees them: one population, in which regimes differ only in their targets."""
        regimes = tuple(Regime(regime.targets) for regime in self.regimes)
        return self if regimes == self.regimes else self.changed(regimes=regimes)

    def regimes_with(self, targets: Iterable[tuple[str, NDArray[np.bool_]]]) -> tuple[Sequence[Regime], NDArray[Any]]:
        """`regimes` and `regime`, with each (name, rows) as one more target in those rows."""
        regimes: Sequence[Regime] = self.regimes
        regime: NDArray[Any] = self.regime
        for name, rows in targets:
            occurring, regime = np.unique(2 * regime.astype(np.intp) + rows, return_inverse=True)
            regimes = [regimes[i // 2].setting(name) if i % 2 else regimes[i // 2] for i in occurring]
        return regimes, regime

    def regime_columns(self) -> dict[str, list[str]]:
        """Each regime's cell in the column `manipulated`, and in `(condition)` and `(batch)` if any has one."""
        rows = [regime.cells() for regime in self.regimes or [Regime()]]
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        return {name: cells for name, cells in columns.items() if name == "manipulated" or any(cells)}

    def to_frame(self) -> "pd.DataFrame":
        """The plain form: a column for each variable, the `regime_columns`, and `count` if rows have weights."""
        import pandas as pd

        columns: dict[str, Any] = {
            name: self._values[name]
            if name in self._values
            else pd.Categorical.from_codes(self.recorded(name), self.states[name])
            for name in self.columns
        }
        columns |= {name: pd.Series(columns[name]).mask(rows) for name, rows in self.gaps.items()}
        extras = {name: pd.Categorical(cells).take(self.regime) for name, cells in self.regime_columns().items()}
        if self.weights is not None:
            extras["count"] = self.weights
        if self.selection.weights is not None:
            extras[WEIGHT_COLUMN] = self.selection.weights
        for name in extras.keys() & columns.keys():
            raise InputError(f"the plain form needs the column '{name}', but a variable has that name. Rename it.")
        return pd.DataFrame(columns | extras)


def _distinct(
    regimes: Sequence[Regime | Collection[str]], regime: NDArray[Any]
) -> tuple[tuple[Regime, ...], NDArray[np.int32]]:
    """The regimes that occur, each once and sorted, and each row's place among them."""
    given = list(map(Regime.of, regimes))
    distinct = sorted({given[i] for i in np.flatnonzero(np.bincount(regime))}, key=Regime.sort_key)
    place = {one: i for i, one in enumerate(distinct)}
    return tuple(distinct), frozen(np.array([place.get(one, 0) for one in given], dtype=np.int32)[regime])
