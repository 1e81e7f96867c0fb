"""What discrete and linear networks have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import cast

from cdmix.data.dataset import Dataset


class BaseNetwork[Manipulation](ABC):
    """Two networks are equal if they have the same content."""

    variables: tuple[str, ...]

    @property
    @abstractmethod
    def arcs(self) -> list[tuple[str, str]]:
        """Each (cause, effect)."""

    @property
    @abstractmethod
    def checksum(self) -> str:
        """SHA-256 of the content, the same for any file format, layout or order of declaration."""

    @abstractmethod
    def draw(self, groups: Sequence[tuple[Manipulation, int]], hide: str | Iterable[str], seed: int) -> Dataset:
        """The cases of each (manipulation, size) in turn."""

    def sample(
        self,
        size: int,
        *,
        manipulate: Manipulation | tuple[()] = (),
        hide: str | Iterable[str] = (),
        seed: int = 0,
    ) -> Dataset:
        """Draw cases. `manipulate` names variables to randomise, or maps each to its value (None randomises)."""
        return self.draw([(cast(Manipulation, manipulate), size)], hide, seed)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.variables)} variables and {len(self.arcs)} arcs>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseNetwork) and self.checksum == other.checksum

    def __hash__(self) -> int:
        return hash(self.checksum)
