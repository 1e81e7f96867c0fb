"""What a network file declares, checked in the same way for every format."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from cdmix.io.sheets import NUMBER
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError, suggestion
from cdmix.runtime.names import check_distinct

MAX_PROBABILITIES = 5_000_000  # MILDEW, the largest standard network, has 547,158.
MAX_PARENTS = 50  # Each is an axis of the table, and NumPy allows 64.


class Declarations:
    """The variables and families of a file, gathered before its tables are read."""

    def __init__(self) -> None:
        self.states: dict[str, list[str]] = {}
        self.parents: dict[str, list[str]] = {}
        self._spellings: dict[str, list[str]] = {}
        self._size = 0

    def add_variable(self, name: str, states: list[str]) -> None:
        if not name:
            raise InputError("a variable has no name. Give it one.")
        if name in self.states:
            raise InputError(f"'{name}' is declared twice. Remove or rename one.")
        if not states:
            raise InputError(f"'{name}' has no states. List them.")
        if not all(states):
            raise InputError(f"a state of '{name}' has no name. Give it one.")
        check_distinct(name, "state", states)
        self.states[name] = states
        self._spellings.setdefault(name.casefold(), []).append(name)

    def add_family(self, child: str, parents: Sequence[str]) -> str:
        """Record that a variable has a table, and return its name as declared."""
        child = self._declared(child)
        if child in self.parents:
            raise InputError(f"'{child}' has two probability tables. Remove one.")
        if len(parents) > MAX_PARENTS:
            raise InputError(f"'{child}' has {len(parents)} parents, and the limit is {MAX_PARENTS}. Remove some.")
        self.parents[child] = [self._declared(parent) for parent in parents]
        check_distinct(child, "parent", self.parents[child])
        self._size += math.prod(self.shape(child))
        if self._size > MAX_PROBABILITIES:
            raise InputError(
                f"the table of '{child}' takes the network past the limit of {MAX_PROBABILITIES:,} probabilities. "
                "Use fewer parents or states."
            )
        return child

    def shape(self, name: str) -> list[int]:
        return [len(self.states[member]) for member in (*self.parents[name], name)]

    def network(self, tables: Mapping[str, ArrayLike]) -> Network:
        """Each table runs row by row, with the last parent's state changing fastest."""
        if not self.states:
            raise InputError("it declares no variables. Check that it is the right file, and complete.")
        for name in self.states:
            if name not in self.parents:
                raise InputError(f"'{name}' has no probability table. Add one, or check that the file is complete.")
        shaped = {name: np.reshape(table, self.shape(name)) for name, table in tables.items()}
        # A number such as 1e999 is refused, and needs no warning as well.
        with np.errstate(all="ignore"):
            return Network(self.states, self.parents, shaped)

    def _declared(self, name: str) -> str:
        if name in self.states:
            return name
        # pgmpy matches names in any letter case, so files that were tried only with it may rely on that.
        if len(spellings := self._spellings.get(name.casefold(), [])) == 1:
            return spellings[0]
        remedy = suggestion(name, self.states) if self.states else "Declare it."
        raise InputError(f"the variable '{excerpt(name)}' is not declared. {remedy}")


def numbers(text: str, count: int, name: str) -> list[float]:
    """Read a run of a variable's probabilities, which must be `count` numbers."""
    words = text.replace(",", " ").split()
    for word in words:
        if not NUMBER.fullmatch(word):
            raise InputError(f"'{excerpt(word)}' in the table of '{name}' is not a number. Write one such as 0.25.")
    if len(words) != count:
        decimal_commas = len(words) > count and "." not in text and re.search(r"\d,\d", text)
        remedy = "Write decimals with a point, not a comma." if decimal_commas else "Give one for each state."
        raise InputError(f"expected {count} probabilities for '{name}', but found {len(words)}. {remedy}")
    return list(map(float, words))


def excerpt(text: str) -> str:
    """The start of some text from a file, fit for a one-line message."""
    start = "".join(character if character.isprintable() else " " for character in text[:60])
    return start + "..." * (len(text) > 60)
