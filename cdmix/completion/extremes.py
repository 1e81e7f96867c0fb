"""The fillings that push an answer furthest, for gaps that may depend on the missing value itself (Manski 1989)."""

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Mask


def extreme_fillings(data: Dataset, outcome: str, state: str | None, favoured: Mask) -> tuple[Dataset, Dataset]:
    """The data with the outcome's gaps against the `favoured` rows, and then for them. Other gaps stay.

    A discrete outcome has the `state` or its commonest rival, and a continuous one its greatest or least value.
    """
    column, rest = data.recorded(outcome), {name: rows for name, rows in data.gaps.items() if name != outcome}
    seen = column[data.measured(outcome)]
    if state is None:
        low, high = seen.min(), seen.max()
    else:
        high, counts = data.states[outcome].index(state), np.bincount(seen, minlength=len(data.states[outcome]))
        low = np.where(np.arange(len(counts)) == high, -1, counts).argmax()

    def filled(raised: Mask) -> Dataset:
        values = np.where(data.gaps.get(outcome, False), np.where(raised, high, low), column)
        return data.changed(codes={outcome: values}, gaps=rest)

    return filled(~favoured), filled(favoured)
