"""The variables that an analysis left out, which can still show that a manipulation was soft."""

from collections.abc import Callable

from cdmix.counting.equal_depth import at_equal_depth
from cdmix.data.dataset import Dataset

type Whole = Callable[[], Dataset | None]  # Reads them, which is seldom needed.


def with_witnesses(data: Dataset, whole: Whole) -> Dataset:
    """The data, beside those of the other variables that were measured in all the same rows."""
    if not (rest := whole()) or rest.rows != data.rows or rest.selection:
        return data
    rest = rest.select(measured) if (measured := [name for name in rest.columns if name not in rest.gaps]) else data
    rest = at_equal_depth(rest, *data.variables)
    varying = (name for name, varies in zip(rest.variables, rest.varies, strict=True) if varies)
    names = [name for name in varying if name not in data.index and name not in rest.intents]
    states = {**data.kinds, **{name: rest.states.get(name) for name in names}}
    return data.changed(states=states, codes={name: rest.column(name) for name in names})
