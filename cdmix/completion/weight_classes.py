"""Sampling weights as one more variable, for the network that fills gaps.

Weights stand for whatever the cases were chosen by, which may not be in the data. A filling that ignored them would
give the cases that count most the values of those that count least.
"""

from dataclasses import replace

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.graphs.knowledge import NO_TIER, Constraints

CLASS = "\U0010ffff"  # It sorts after any name, so the other variables keep their places.
_CLASSES = 5


def with_classes(data: Dataset, constraints: Constraints) -> tuple[Dataset, Constraints]:
    """The classes are a compromise between equal shares of the cases, and of the population."""
    assert data.selection.weights is not None
    distinct, place = np.unique(data.selection.weights, return_inverse=True)
    sizes = np.bincount(place, data.row_cases) * np.sqrt(distinct)
    middles = (sizes.cumsum() - sizes / 2) / sizes.sum()
    used, classes = np.unique(
        (_CLASSES * middles).astype(int) if len(distinct) > _CLASSES else middles, return_inverse=True
    )
    states = data.kinds | {CLASS: tuple(map(str, range(len(used))))}
    codes = {CLASS: classes[place]}
    return data.changed(states=states, codes=codes), replace(constraints, tier=np.append(constraints.tier, NO_TIER))


def without_classes(data: Dataset) -> Dataset:
    plain = data.changed(states={name: data.states.get(name) for name in data.columns if name != CLASS})
    plain.memo.update(data.memo)
    return plain
