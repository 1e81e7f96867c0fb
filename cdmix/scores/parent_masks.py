"""Every set of parents at once. A set is a bit mask over the variables, with the child's own bit squeezed out."""

import numpy as np
from numpy.typing import NDArray

from cdmix.graphs.knowledge import Constraints
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.jit import compiled


@compiled
def squeezed(members: int, child: int) -> int:
    """A set of variables as a place in the child's row."""
    below = (1 << child) - 1
    return members & below | members >> 1 & ~below


def check_size(variables: int, most: int, bytes_each: int, remedy: str) -> None:
    """Refuse a method that holds `bytes_each` for every child and set of parents, on over `most` variables."""
    if variables > most:
        shown = min(variables, 40)  # Past that, the figure only grows more absurd.
        gigabytes = bytes_each * shown * 2 ** (shown - 1) / 1e9
        raise InputError(
            f"the exact method takes at most {most} variables, and the data have {variables:,}. It would need "
            f"{'about' if variables == shown else 'over'} {gigabytes:,.0f} GB of memory. "
            f"Use {remedy}, or choose variables with `columns=`."
        )


def set_sizes(bits: int) -> NDArray[np.uint8]:
    """The number of members of each mask below 2**bits."""
    return np.bitwise_count(np.arange(2**bits, dtype=np.uint32))


def apply_constraints(scores: Floats, constraints: Constraints) -> None:
    """Set to -inf, in place, the [child, mask] that hold a forbidden parent or lack a required one."""
    allowed = constraints.allowed_matrix() | np.eye(len(scores), dtype=bool)
    for has_parent, arcs in ((1, np.argwhere(~allowed).tolist()), (0, constraints.required)):
        for parent, child in arcs:
            scores[child].reshape(-1, 2, 2 ** (parent - (parent > child)))[:, has_parent] = -np.inf
