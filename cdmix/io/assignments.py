"""Reading `X=x,W=w,Z`, where the names and states may themselves hold commas and equals signs."""

from collections.abc import Iterator, Mapping, Sequence

from cdmix.io.sheets import NUMBER
from cdmix.runtime.names import folded

Assignment = tuple[str, str | None]  # A name, and its value if it was given one.


def assignments(text: str, states: Mapping[str, Sequence[str]]) -> Iterator[Assignment]:
    """Each as it was typed. `states` has every variable, with none for a continuous one."""
    known = {folded(name): own for name, own in states.items()}
    pieces = text.split(",")
    while pieces:
        runs = ((count, ",".join(pieces[:count]).strip()) for count in range(1, len(pieces) + 1))
        readings = [(count, name, value) for count, run in runs for name, value in _cuts(run) if folded(name) in known]
        valid = (one for one in reversed(readings) if _fits(one[2], known[folded(one[1])]))
        # If nothing is valid, the first reading lets the caller name what is wrong with it.
        count, name, value = next(valid, readings[0] if readings else (1, *_cuts(pieces[0].strip())[0]))
        yield name, value
        del pieces[:count]


def _cuts(text: str) -> list[Assignment]:
    return [*((text[:i], text[i + 1 :]) for i, mark in enumerate(text) if mark == "="), (text, None)]


def _fits(value: str | None, states: Sequence[str]) -> bool:
    return value is None or (folded(value) in map(folded, states) if states else bool(NUMBER.fullmatch(value.strip())))
