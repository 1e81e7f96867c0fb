"""Reading `X=x,W=w,Z`, where the names and states may themselves hold commas and equals signs."""

from collections.abc import Iterator, Mapping, Sequence

from cdmix.io.sheets import NUMBER
from cdmix.runtime.names import folded

Assignment = tuple[str, str | None]  # A name, and its value if it was given one.


class Assignments:
    """`states` has every variable, with none for a continuous one."""

    def __init__(self, states: Mapping[str, Sequence[str]]) -> None:
        self._states = {folded(name): own for name, own in states.items()}
        self._most_pieces = 1 + max("".join([name, *own]).count(",") for name, own in states.items())

    def read(self, text: str) -> Iterator[Assignment]:
        """Each as it was typed. The longest valid reading wins, or else the first, for the caller to refuse."""
        pieces = text.split(",")
        while pieces:
            runs = (",".join(pieces[:count]).strip() for count in range(1, min(len(pieces), self._most_pieces) + 1))
            readings = [(count, *cut) for count, run in enumerate(runs, 1) for cut in _cuts(run)]
            named = [one for one in readings if folded(one[1]) in self._states]
            valid = [one for one in named if _fits(one[2], self._states[folded(one[1])])]
            count, name, value = (valid[::-1] or named or readings)[0]
            yield name, value
            del pieces[:count]


def _cuts(text: str) -> list[Assignment]:
    return [*((text[:i], text[i + 1 :]) for i, mark in enumerate(text) if mark == "="), (text, None)]


def _fits(value: str | None, states: Sequence[str]) -> bool:
    return value is None or (folded(value) in map(folded, states) if states else bool(NUMBER.fullmatch(value.strip())))
