"""The DAGs that a search may visit."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.graphs.knowledge import Constraints
from cdmix.runtime.arrays import Ints
from cdmix.runtime.errors import InputError
from cdmix.runtime.jit import inner
from cdmix.scores.local_score import MOST_PARENTS

MOST_VARIABLES = 5000  # Where any may be a parent of any other.

Parents = list[list[int]]  # A DAG, as each variable's parents.


class ScoredDag(NamedTuple):
    parents: Parents
    log_score: float


class Space(NamedTuple):
    """A child's possible parents are `candidates[start[child] : start[child + 1]]`, sorted: its entries."""

    start: Ints
    candidates: Ints
    required: NDArray[np.bool_]  # By entry.
    most_parents: int

    @classmethod
    def of(cls, constraints: Constraints, neighbours: Sequence[Iterable[int]] | None = None) -> Self:
        """Every arc that the constraints allow, or only those from a child's `neighbours` and the required ones."""
        size = len(constraints.tier)
        if neighbours is not None:
            arcs = [(parent, child) for child, around in enumerate(neighbours) for parent in around]
            keys = [
                child * size + parent
                for parent, child in (*arcs, *constraints.required)
                if constraints.allows(parent, child)
            ]
            entries = np.unique(np.array(keys, dtype=np.int64))
        elif size <= MOST_VARIABLES:
            entries = np.flatnonzero(constraints.allowed_matrix().T)
        else:
            raise InputError(
                f"{size:,} variables pass this method's limit of {MOST_VARIABLES:,}. Use `method='mmhc'` or `columns=`."
            )
        required = np.zeros(len(entries), dtype=bool)
        required[entries.searchsorted([child * size + parent for parent, child in constraints.required])] = True
        if np.bincount([child for _, child in constraints.required], minlength=1).max() > MOST_PARENTS:
            raise InputError(f"a variable has more required parents than the limit of {MOST_PARENTS}. Require fewer.")
        most = min(size - 1, MOST_PARENTS, size if constraints.max_parents is None else int(constraints.max_parents))
        return cls(entries.searchsorted(np.arange(size + 1) * size), entries % size, required, most)

    def by_child(self) -> list[Ints]:
        return [self.candidates[start:stop] for start, stop in pairwise(self.start.tolist())]


@inner
def entry_of(space: Space, parent: int, child: int) -> int:
    """The arc's entry, or -1 if it is not allowed."""
    low, high = space.start[child], space.start[child + 1]
    while low < high:
        middle = (low + high) >> 1
        if space.candidates[middle] < parent:
            low = middle + 1
        else:
            high = middle
    return low if low < space.start[child + 1] and space.candidates[low] == parent else -1
