"""Running totals of a study's errors. Batches are added in a fixed order, so the sums never depend on who ran them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np

from cdmix.runtime.arrays import Floats

Rows = Iterable[Sequence[object]]


class Summary(NamedTuple):
    """A batch of replicates for one row of a tally, summarised by its worker."""

    row: int
    earlier: int  # The row's replicates before this batch.
    size: int
    mean: Floats
    squares: Floats  # The sum of squared deviations from the mean.

    @classmethod
    def of(cls, row: int, earlier: int, errors: Floats) -> Self:
        return cls(row, earlier, len(errors), errors.mean(axis=0), errors.var(axis=0) * len(errors))


class Tally(ABC):
    """A study's work, and what it has given so far. Its public attributes are a run's checkpoint."""

    def __init__(self) -> None:
        self.batches = self.data_sets = 0

    @abstractmethod
    def tasks(self) -> Iterator[Callable[[], Any]]:
        """All the study's work, in the order in which `add` must get the results."""

    @abstractmethod
    def add(self, result: Any) -> None: ...

    @abstractmethod
    def tables(self) -> dict[str, Rows]:
        """The rows of each CSV file, once all is added."""

    def remaining_tasks(self) -> Iterator[Callable[[], Any]]:
        return islice(self.tasks(), self.batches, None)

    def state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def restore(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state, batches=int(state["batches"]), data_sets=int(state["data_sets"]))

    def _count(self, data_sets: int) -> None:
        self.batches += 1
        self.data_sets += data_sets


class MomentsTally(Tally):
    """Means over replicates, shaped (rows, n, m, measures)."""

    def __init__(self, shape: tuple[int, ...], replicates: int) -> None:
        super().__init__()
        self._replicates = replicates
        self.means, self.squares = np.zeros(shape), np.zeros(shape)

    def add(self, result: Any) -> None:
        # Chan, Golub and LeVeque's update, which stays exact where the replicates hardly differ.
        row, earlier, size, mean, squares = result
        share, shift = size / (earlier + size), mean - self.means[row]
        self.means[row] += shift * share
        self.squares[row] += squares + shift**2 * earlier * share
        self._count(size)

    def standard_errors(self) -> Floats:
        """Of each row's means. NaN with only one replicate."""
        errors: Floats = np.sqrt(self.squares / (self._replicates * (self._replicates - 1) or np.nan))
        return errors
