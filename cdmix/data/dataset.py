"""Cases, with what was manipulated in each."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cdmix.data.regime import Regime
from cdmix.runtime.arrays import Mask
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name

if TYPE_CHECKING:
    import pandas as pd

MOST_STATES = 2**16
MOST_CASES = 10**12
NOT_INTENDED = "(observed)"  # The state of an intent variable in the cases where its target was only observed.


class Dataset:
    """Discrete cases, each with the set of variables that was manipulated in it. Immutable, and validated once.

    `variables` is sorted by name, and every method works in that order, so the order of a file's `columns` cannot
    change a result. `codes[i, row]` indexes the states of `variables[i]`. `regimes` holds the distinct ways in
    which cases were gathered, sorted, and `regime[row]` indexes it. One may be given as just its targets.
    `weights[row]` is the number of cases that a row stands for, or None where each is one. `intents` maps an intent
    variable, which has no causes, to the variable that it was meant to set (section 2.3).
    """

    def __init__(
        self,
        states: Mapping[str, Sequence[str]],
        codes: Mapping[str, ArrayLike],
        regimes: Sequence[Regime | Collection[str]] = ((),),
        regime: ArrayLike = 0,
        weights: ArrayLike | None = None,
        intents: Mapping[str, str] | None = None,
    ) -> None:
        if not states:
            raise InputError("the data have no variables. Add a column for each.")
        self.columns = tuple(states)
        self.variables = tuple(sorted(states))
        self.states = {name: tuple(states[name]) for name in self.variables}
        self.index = {name: i for i, name in enumerate(self.variables)}
        self.sizes = _frozen(np.array([len(self.states[name]) for name in self.variables], dtype=np.int64))
        self.intents = dict(sorted((intents or {}).items()))
        self.rows = len(np.asarray(codes[self.variables[0]]))
        self.codes = _frozen(self._packed(codes))
        self.regimes, self.regime = _distinct(regimes, np.broadcast_to(regime, self.rows))
        self.weights = None if weights is None else _frozen(np.array(weights, dtype=np.int64))
        if self.weights is not None and ((self.weights < 0).any() or self.weights.sum(dtype=float) > MOST_CASES):
            raise InputError(f"counts must be 0 or more, and add up to at most {MOST_CASES:,}. Check them.")

    def __repr__(self) -> str:
        experimental = sum(cases for regime, cases in self.regime_cases.items() if not regime.observed)
        return f"<Dataset of {len(self.variables):,} variables and {self.cases:,} cases, {experimental:,} experimental>"

    def __len__(self) -> int:
        return self.cases

    @cached_property
    def cases(self) -> int:
        return self.rows if self.weights is None else int(self.weights.sum())

    @cached_property
    def regime_cases(self) -> dict[Regime, int]:
        """The number of cases in each regime."""
        counts = np.bincount(self.regime, self.weights, len(self.regimes)).astype(np.int64)
        return dict(zip(self.regimes, counts.tolist(), strict=True))

    @cached_property
    def targets(self) -> tuple[tuple[str, ...], ...]:
        """The distinct sets of these variables that some case manipulated. The empty set stands for observed cases."""
        found = (regime.targets.intersection(self.index) for regime, cases in self.regime_cases.items() if cases)
        return tuple(sorted({tuple(sorted(regime)) for regime in found}))

    @cached_property
    def set_in(self) -> Mask:
        """Whether each [variable, regime] is a target. A variable's usual mechanism is at work only where it is not."""
        targeted = np.zeros((len(self.variables), len(self.regimes)), dtype=bool)
        for place, regime in enumerate(self.regimes):
            targeted[[self.index[name] for name in regime.targets if name in self.index], place] = True
        return _frozen(targeted)

    @cached_property
    def memo(self) -> dict[str, Any]:
        """Work that a function keeps for its next call on these cases, by its name. Clearing it changes no result."""
        return {}

    @cached_property
    def varies(self) -> Mask:
        """Whether each variable takes more than one state."""
        codes = self.codes if self.weights is None else self.codes[:, self.weights > 0]
        return _frozen(codes.min(axis=1, initial=np.iinfo(codes.dtype).max) < codes.max(axis=1, initial=0))

    def find(self, name: str) -> str:
        """The variable that a typed name stands for."""
        return find_name(name, self.index, "a variable in the data")

    def manipulated(self, name: str) -> NDArray[np.bool_]:
        """The rows in which the variable was manipulated."""
        return np.array([name in regime.targets for regime in self.regimes], dtype=bool)[self.regime]

    def intended(self, intent: str) -> NDArray[np.bool_]:
        """The rows in which the intent's target was meant to be set."""
        meant = np.array([state != NOT_INTENDED for state in self.states[intent]])
        return np.asarray(meant[self.codes[self.index[intent]]])

    def select(self, names: Iterable[str]) -> "Dataset":
        """These variables only. Every row keeps its regime.

        An intent that is dropped still sets its rows apart: they count as manipulating its target if that is dropped
        too, and otherwise as manipulating the intent.
        """
        kept = {name: self.states[name] for name in map(self.find, names)}
        regimes, regime = self.regimes_with(
            (intent if target in kept else target, self.intended(intent))
            for intent, target in self.intents.items()
            if intent not in kept
        )
        intents = {intent: target for intent, target in self.intents.items() if intent in kept}
        return self.changed(states=kept, regimes=regimes, regime=regime, intents=intents)

    def changed(self, **parts: Any) -> "Dataset":
        """A copy in which some of the constructor's arguments are replaced."""
        own: dict[str, Any] = {
            "states": {name: self.states[name] for name in self.columns},
            "codes": dict(zip(self.variables, self.codes, strict=True)),
            "regimes": self.regimes,
            "regime": self.regime,
            "weights": self.weights,
            "intents": self.intents,
        }
        return Dataset(**own | parts)

    def take(self, rows: NDArray[Any]) -> "Dataset":
        """These rows only, given by their numbers or as a mask."""
        codes = dict(zip(self.variables, self.codes[:, rows], strict=True))
        weights = None if self.weights is None else self.weights[rows]
        return self.changed(codes=codes, regime=self.regime[rows], weights=weights)

    def pooled(self) -> "Dataset":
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
        """The plain form: a categorical for each variable, the `regime_columns`, and `count` if rows have weights."""
        import pandas as pd

        columns: dict[str, Any] = {
            name: pd.Categorical.from_codes(self.codes[self.index[name]], self.states[name]) for name in self.columns
        }
        extras = {name: pd.Categorical(cells).take(self.regime) for name, cells in self.regime_columns().items()}
        if self.weights is not None:
            extras["count"] = self.weights
        for name in extras.keys() & columns.keys():
            raise InputError(f"the plain form needs the column '{name}', but a variable has that name. Rename it.")
        return pd.DataFrame(columns | extras)

    def _packed(self, codes: Mapping[str, ArrayLike]) -> NDArray[np.unsignedinteger[Any]]:
        packed = np.empty((len(self.variables), self.rows), dtype=np.uint8 if self.sizes.max() <= 256 else np.uint16)
        for i, (name, states) in enumerate(self.states.items()):
            column = np.asarray(codes[name])
            if not 0 < len(states) <= MOST_STATES:
                raise InputError(f"'{name}' has {len(states):,} states, and needs from 1 to {MOST_STATES:,}.")
            if len(set(states)) < len(states):
                raise InputError(
                    f"'{name}' lists the state '{Counter(states).most_common(1)[0][0]}' twice. Remove one."
                )
            if column.shape != (self.rows,) or column.min(initial=0) < 0 or column.max(initial=0) >= len(states):
                raise InputError(f"'{name}' needs {self.rows:,} codes from 0 to {len(states) - 1}.")
            packed[i] = column
        return packed


def _distinct(
    regimes: Sequence[Regime | Collection[str]], regime: NDArray[Any]
) -> tuple[tuple[Regime, ...], NDArray[np.int32]]:
    """The regimes that occur, each once and sorted, and each row's place among them."""
    given = list(map(Regime.of, regimes))
    distinct = sorted({given[i] for i in np.flatnonzero(np.bincount(regime))}, key=Regime.sort_key)
    place = {one: i for i, one in enumerate(distinct)}
    return tuple(distinct), _frozen(np.array([place.get(one, 0) for one in given], dtype=np.int32)[regime])


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
