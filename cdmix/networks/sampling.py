"""Drawing whole cases from a network, in NumPy."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name, one_or_more, state_code
from cdmix.runtime.ranges import check_settings

# A name or names to randomise, or a mapping from each name to its state, with None for a random one.
Manipulation = str | Iterable[str] | Mapping[str, str | None]

MOST_CELLS = 2_000_000_000
_BLOCK = 2**15  # Rows drawn at once: few enough for the working arrays to stay in the cache.
_DRAWS = 2**31  # Each cell is decided by one whole number below this.


class TabledNetwork(Protocol):
    """What sampling needs of a Network."""

    variables: tuple[str, ...]
    order: tuple[str, ...]
    states: dict[str, tuple[str, ...]]
    parents: dict[str, tuple[str, ...]]
    tables: dict[str, Floats]


def draw_cases(
    network: TabledNetwork, groups: Sequence[tuple[Manipulation, int]], hide: str | Iterable[str], seed: int
) -> Dataset:
    """The cases of each (manipulation, size) in turn. Hiding a variable leaves the others' cells as they were."""
    settings = [read_manipulation(manipulation, network.states, partial(_code, network)) for manipulation, _ in groups]
    sizes, hidden = checked_request(network.variables, settings, [size for _, size in groups], hide, seed)
    rows = sum(sizes)
    bits = np.random.PCG64(int(seed or 0))
    codes = {name: np.empty(rows, np.min_scalar_type(len(network.states[name]) - 1)) for name in network.order}
    natural = {name: (network.parents[name], _thresholds(network.tables[name])) for name in network.order}
    end = 0
    for setting, size in zip(settings, sizes, strict=True):
        start, end = end, end + size
        families = natural | {name: ((), _set_to(state, len(network.states[name]))) for name, state in setting.items()}
        for first in range(start, end, _BLOCK):
            block = slice(first, min(first + _BLOCK, end))
            for name, (parents, thresholds) in families.items():
                # Arithmetic is quickest in the narrowest type that can number the table's cells.
                row = np.min_scalar_type(thresholds.size).type(0)
                for parent in parents:
                    row = row * len(network.states[parent]) + codes[parent][block]
                codes[name][block] = _states(thresholds, row, _uniform(bits, block.stop - first))
    states = {name: network.states[name] for name in network.variables if name not in hidden}
    return Dataset(states, codes, settings, np.repeat(np.arange(len(sizes), dtype=np.int32), sizes))


def checked_request(
    variables: Collection[str], targets: Iterable[Iterable[str]], sizes: list[int], hide: str | Iterable[str], seed: int
) -> tuple[list[int], set[str]]:
    """The number of cases in each group and the variables to hide, from a request to any kind of network."""
    sizes, names = list(map(_cases, sizes)), one_or_more(hide)
    hidden = {find_name(str(name), variables, "a variable of the network") for name in names}
    for name in sorted(hidden & set().union(*targets)):
        raise InputError(f"'{name}' is both hidden and manipulated. Keep it, and leave it out later with `columns=`.")
    if len(hidden) == len(variables):
        raise InputError("every variable is hidden. Keep at least one.")
    rows = sum(sizes)
    if rows * len(variables) > MOST_CELLS:
        raise InputError(
            f"{rows:,} cases of {len(variables):,} variables pass the limit of {MOST_CELLS:,} cells. "
            "Draw fewer at a time, with different seeds."
        )
    check_settings(seed=seed)
    return sizes, hidden


def _cases(number: int) -> int:
    if not (isinstance(number, Integral) and number >= 0):
        raise InputError(f"a number of cases is {number!r}. Give a whole number, 0 or more.")
    return int(number)


def read_manipulation[Value](
    manipulation: str | Iterable[str] | Mapping[str, Any], variables: Collection[str], read: Callable[[str, Any], Value]
) -> dict[str, Value | None]:
    """Each target with what `read` makes of its name and value, or with None if it is randomised."""
    if not isinstance(manipulation, Mapping):
        manipulation = dict.fromkeys(one_or_more(manipulation))
    settings: dict[str, Value | None] = {}
    for typed, given in manipulation.items():
        name = find_name(str(typed), variables, "a variable of the network")
        value = None if given is None else read(name, given)
        if settings.setdefault(name, value) != value:
            raise InputError(f"'{name}' is set in two ways in the same cases. Keep one.")
    return settings


def _code(network: TabledNetwork, name: str, state: object) -> int:
    return state_code(name, network.states[name], state)


def _thresholds(table: Floats) -> NDArray[np.uint32]:
    """Cumulative probabilities as whole numbers, so that a state of probability 0 is never drawn."""
    return np.array(np.rint(table.reshape(-1, table.shape[-1]).cumsum(axis=1) * _DRAWS), dtype=np.uint32)


def _set_to(state: int | None, states: int) -> NDArray[np.uint32]:
    return _thresholds(np.full(states, 1 / states) if state is None else (np.arange(states) == state).astype(float))


def _uniform(bits: np.random.PCG64, size: int) -> NDArray[np.uint32]:
    # NumPy promises that the raw stream, unlike its distributions, is the same in every version.
    halves: NDArray[np.uint32] = bits.random_raw((size + 1) // 2).astype("<u8", copy=False).view("<u4")
    halves >>= 1
    return halves[:size]


def _states(thresholds: NDArray[np.uint32], row: Any, draws: NDArray[np.uint32]) -> Any:
    """For each draw, how many of its row's thresholds it reaches: a binary search of all rows at once."""
    flat, left = thresholds.ravel(), thresholds.shape[1]
    place = start = row * left
    while left > 1:
        half = left // 2
        place = place + (draws >= flat[half - 1 :].take(place)) * row.dtype.type(half)
        left -= half
    return place - start
