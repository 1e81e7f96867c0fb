"""What `predict` is asked, checked against the data."""

from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from cdmix.data.dataset import NOT_INTENDED, Dataset
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import folded, listed, spelled

States = Mapping[str, object] | None
_MOST_LISTED = 50
_LARGEST = 1e100


class Question(NamedTuple):
    """Names and states are spelled as in the data, and sorted. Numbers are text too. `level` is the interval's."""

    target: str
    do: dict[str, str]
    given: dict[str, str]
    level: float

    @classmethod
    def of(cls, data: Dataset, target: str, do: States, given: States, level: float) -> Self:
        level = checked_level(level)
        target, setting, seen = data.find(str(target)), _states(data, do, "do"), _states(data, given, "given")
        for name in sorted(setting.keys() & seen.keys()):
            raise InputError(f"'{name}' is in both `do=` and `given=`. Keep one: the first sets, the second observes.")
        if target in setting or target in seen:
            option = "do" if target in setting else "given"
            raise InputError(f"'{target}' is the target, so it cannot be in `{option}=`. Choose another target.")
        return cls(target, setting, seen, level)

    def idle_intents(self, data: Dataset) -> dict[str, str]:
        """The intents that the question leaves alone, each in the state that assigns nothing."""
        named = {self.target, *self.do, *self.given}
        return {
            intent: NOT_INTENDED
            for intent, meant in sorted(data.intents.items())
            if intent not in named and meant not in self.do and NOT_INTENDED in data.states[intent]
        }


def _states(data: Dataset, typed: States, option: str) -> dict[str, str]:
    if not isinstance(typed, Mapping | None):
        raise InputError(f"{option} is {typed!r}. Give a state for each variable, as in {option}={{'X': 'high'}}.")
    found: dict[str, str] = {}
    for key, value in (typed or {}).items():
        name = data.find(str(key))
        state = spelled(number_of(name, value)) if name in data.continuous else state_of(data, name, value)
        if found.setdefault(name, state) != state:
            raise InputError(f"`{option}=` gives '{name}' two states, '{found[name]}' and '{state}'. Keep one.")
    return dict(sorted(found.items()))


def checked_level(level: float) -> float:
    if not (isinstance(level, Real) and 0.5 <= level <= 0.99):
        raise InputError(f"`level=` is {level}. Give a number from 0.5 to 0.99.")
    return float(level)


def tails(level: float) -> Floats:
    """The quantiles between which a central interval lies."""
    return np.array([(1 - level) / 2, (1 + level) / 2])


def number_of(name: str, value: object) -> float:
    with suppress(ValueError):
        if abs(number := float(str(value))) < _LARGEST:
            return number
    raise InputError(f"'{name}' is continuous, so it takes a finite number, and not '{value}'.")


def state_of(data: Dataset, name: str, value: object) -> str:
    known, typed = data.states[name], spelled(value)
    matches = [typed] if typed in known else [state for state in known if folded(state) == folded(typed)]
    matches = matches or [state for state in known if _same_number(state, typed)]
    if len(matches) != 1:
        states = [described(state, data.bin_ranges(name)) for state in known]
        raise InputError(f"'{typed}' is not a state of '{name}'. Its states are: {listed(states, _MOST_LISTED)}.")
    return matches[0]


def described(state: str, bin_ranges: Mapping[str, str]) -> str:
    """A bin's number could be taken for a value, so it comes with its range."""
    return f"{state} ({bin_ranges[state]})" if state in bin_ranges else state


def _same_number(one: str, other: str) -> bool:
    try:
        return float(one) == float(other)
    except ValueError:
        return False
