"""Matching the names that people type to the names that exist, and putting names in messages."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

from cdmix.runtime.errors import InputError, suggestion


def folded(name: str) -> str:
    """What is left of a name without its letter case, its padding, and the way its accents are encoded."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def spelled(value: object) -> str:
    """A Python value as a cell. Whole floats lose their `.0`, as one gap turns a column of integers into floats."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def is_respelling(name: str, original: str) -> bool:
    """Whether `name` is `original` with `_` for its spaces and symbols, or with `.` as R writes it."""
    return name[:1].isalpha() and name in (re.sub(r"\W+", "_", original), re.sub(r"\W", ".", original))


def find_name(name: str, known: Collection[str], kind: str) -> str:
    """The known name that `name` stands for. `kind` completes "is not ...", as in "a variable of the network"."""
    if name in known:
        return name
    matches = [candidate for candidate in known if folded(candidate) == folded(name)]
    matches = matches or [candidate for candidate in known if is_respelling(name, candidate)]
    if len(matches) > 1:
        raise InputError(f"'{name}' could be '{matches[0]}' or '{matches[1]}'. Type it in the same letter case.")
    if not matches:
        raise InputError(f"'{name}' is not {kind}. {suggestion(name, known)}")
    return matches[0]


def listed(names: Iterable[str], most: int = 8) -> str:
    """The first few of some names, for a message."""
    names = list(names)
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def check_distinct(name: str, kind: str, members: Sequence[str]) -> None:
    """Refuse a variable that lists a state or a parent twice."""
    if len(set(members)) < len(members):
        raise InputError(f"'{name}' lists the {kind} '{Counter(members).most_common(1)[0][0]}' twice. Remove one.")


def one_or_more[Item](given: str | Iterable[Item]) -> Iterable[str | Item]:
    """A lone name stands for a list of one, and not for its letters."""
    return [given] if isinstance(given, str) else given


def state_code(name: str, states: Sequence[str], typed: object) -> int:
    return states.index(find_name(str(typed), states, f"a state of '{name}'"))


def numbered_apart(stem: str, mark: str, is_taken: Callable[[str], bool]) -> str:
    """The stem, or else the first that is free of `stem_2`, `stem_3` and so on."""
    names = (f"{stem}{mark}{number}" if number > 1 else stem for number in itertools.count(1))
    return next(name for name in names if not is_taken(name))
