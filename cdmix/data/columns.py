"""How a data set checks and holds its two kinds of column: codes of states, and measurements."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cdmix.runtime.errors import InputError
from cdmix.runtime.names import check_distinct, listed

MOST_STATES = 2**16


class States(dict[str, tuple[str, ...]]):
    """The states of the discrete variables. To ask for those of a continuous one is an InputError."""

    def __init__(self, given: Mapping[str, Sequence[str] | None]) -> None:
        super().__init__({name: tuple(states) for name, states in given.items() if states is not None})
        self.continuous = tuple(name for name, states in given.items() if states is None)

    def __missing__(self, name: str) -> NoReturn:
        raise not_discrete([name], "this method") if name in self.continuous else KeyError(name)


def not_discrete(names: Sequence[str], user: str) -> InputError:
    return InputError(
        f"{user} takes only discrete variables, and {listed(names)} {'is' if len(names) == 1 else 'are'} continuous. "
        "Cut measurements into bins with `discretize=3`, or leave them out with `ignore=`."
    )


def not_complete(gaps: Sequence[str]) -> InputError:
    if not gaps:
        return InputError("this method cannot allow for how cases were sampled. Drop `weights=` and `population=`.")
    return InputError(f"this method takes no gaps, and there are some in {listed(gaps)}. Give `gaps='drop'`.")


def gap_masks(given: Mapping[str, ArrayLike], names: Sequence[str], rows: int) -> dict[str, NDArray[np.bool_]]:
    masks = {name: np.array(given[name], dtype=bool) for name in names if name in given}
    for name in (name for name, mask in masks.items() if mask.shape != (rows,)):
        raise InputError(f"the gaps of '{name}' need True or False for each of {rows:,} rows.")
    return {name: frozen(mask) for name, mask in masks.items() if mask.any()}


def packed_codes(states: States, codes: Mapping[str, ArrayLike], rows: int) -> NDArray[np.unsignedinteger[Any]]:
    """The discrete variables' codes, by [variable, row]."""
    narrow = max(map(len, states.values()), default=0) <= 256
    packed = np.empty((len(states), rows), dtype=np.uint8 if narrow else np.uint16)
    for i, (name, own) in enumerate(states.items()):
        column = np.asarray(codes[name])
        if not 0 < len(own) <= MOST_STATES:
            raise InputError(f"'{name}' has {len(own):,} states, and needs from 1 to {MOST_STATES:,}.")
        check_distinct(name, "state", own)
        if column.shape != (rows,) or column.min(initial=0) < 0 or column.max(initial=0) >= len(own):
            raise InputError(f"'{name}' needs {rows:,} codes from 0 to {len(own) - 1}.")
        packed[i] = column
    return frozen(packed)


def measurements(name: str, given: ArrayLike, rows: int) -> NDArray[np.floating[Any]]:
    """Floats, in single precision if they came so. A frozen array is shared, so a changed data set copies none."""
    column = np.asarray(given)
    if column.shape != (rows,) or column.dtype.kind not in "buif" or not np.isfinite(column).all():
        raise InputError(f"'{name}' is continuous, and needs {rows:,} finite numbers.")
    could_change = column.flags.writeable or not column.flags.owndata
    return frozen(column.astype(np.float32 if column.dtype == np.float32 else np.float64, copy=could_change))


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
