"""Reading how the cases were sampled: their weights, and the population's shares."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.io.data.column import numbers_in
from cdmix.io.data.labels import clean, number
from cdmix.io.data.table import Table
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import find_name, listed, spelled

Shares = dict[str, dict[str, float]]
_ROUNDING = 0.011  # Shares that were typed to two places may miss 1 by this.


def read_weights(table: Table, name: str) -> Floats:
    weights = numbers_in(table.column_of(name, "weights")).astype(float)
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1].tolist():
        raise InputError(f"{table.at(row, name)}: this is not a weight. Write a number that is not negative.")
    return weights


def parse_shares(value: Any) -> Shares:
    """From "Y=state:share", several of those, or {Y: {state: share}}."""
    if isinstance(value, Mapping):
        if not all(isinstance(shares, Mapping) for shares in value.values()):
            raise InputError("`population=` needs a share for a state. Write it as {'Y': {'ill': 0.01}}.")
        given = [(name, state, share) for name, shares in value.items() for state, share in shares.items()]
    else:
        texts = value if isinstance(value, Iterable) and not isinstance(value, str) else [value] * (value is not None)
        given = [(name, *rest.rpartition(":")[::2]) for name, _, rest in (str(text).partition("=") for text in texts)]
    found: Shares = {}
    for name, state, typed in ([clean(spelled(part)) for part in parts] for parts in given):
        share = (number(typed.removesuffix("%").strip()) or 0) / (100 if typed.endswith("%") else 1)
        if not (name and state and 0 < share < 1):
            raise InputError(f"`population=` for '{name}' needs a share above 0 and below 1. Write Y=state:0.01.")
        if found.setdefault(name, {}).setdefault(state, share) != share:
            raise InputError(f"`population=` gives {name}={state} two shares. Keep one.")
    return found


def checked_shares(given: Shares, data: Dataset) -> Shares:
    """The shares, spelled as in the data. States that have none divide the rest as they do in the sample."""
    found: Shares = {}
    for typed, shares in given.items():
        with within("`population=`"):
            if (name := data.find(typed)) in data.continuous:
                raise InputError(f"'{name}' is continuous, and has no states. Give each case's `weights=` instead.")
            states = data.states[name]
            own = {find_name(state, states, f"a state of '{name}'"): share for state, share in shares.items()}
            seen = {states[code] for code in np.unique(data.recorded(name)[data.measured(name)])}
            if absent := own.keys() - seen:
                raise InputError(f"no case has {name}={listed(sorted(absent))}, so none can stand for those that do.")
            total = sum(own.values())
            if total >= 1 if seen - own.keys() else abs(total - 1) > _ROUNDING:
                raise InputError(f"the shares of '{name}' add up to {total:g}. With its other states they must make 1.")
        found[name] = own
    return dict(sorted(found.items()))
