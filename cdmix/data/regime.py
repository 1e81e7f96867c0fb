"""A set of cases that were gathered alike."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

# How the plain form writes the rest of a regime. The brackets keep these apart from any variable's name.
CONDITION_COLUMN = "(condition)"
BATCH_COLUMN = "(batch)"
UNKNOWN_TARGETS = "(unknown)"


class Regime(NamedTuple):
    """Two regimes with the same targets stay apart if their names or batches differ."""

    targets: frozenset[str] = frozenset()  # The variables that it manipulated. Some may not have been measured.
    name: str = ""  # The condition, where the user named one.
    batch: str = ""  # The site, plate or study.
    unknown: bool = False  # Whether it acted on variables that are to be found from the data.

    @classmethod
    def of(cls, given: Regime | Collection[str]) -> Self:
        return cls(*given) if isinstance(given, Regime) else cls(frozenset(given))

    def __str__(self) -> str:
        condition = self.name or (f"set {' and '.join(sorted(self.targets))}" if self.targets else "observed")
        return f"{condition}, batch {self.batch}" if self.batch else condition

    @property
    def observed(self) -> bool:
        return not (self.targets or self.unknown)

    def cells(self) -> dict[str, str]:
        """The regime in the columns of the plain form."""
        targets = sorted(self.targets) + [UNKNOWN_TARGETS] * self.unknown
        return {"manipulated": ";".join(targets), CONDITION_COLUMN: self.name, BATCH_COLUMN: self.batch}

    def setting(self, name: str) -> Self:
        """The regime with one more target."""
        return self._replace(targets=self.targets | {name})

    def sort_key(self) -> tuple[list[str], bool, str, str]:
        """Observed cases come first."""
        return sorted(self.targets), self.unknown, self.name, self.batch


def target_sets(sets: Iterable[Iterable[str]]) -> tuple[tuple[str, ...], ...]:
    """The one spelling of some sets of manipulated variables: each once, and sorted."""
    return tuple(sorted({tuple(sorted(names)) for names in sets}))
