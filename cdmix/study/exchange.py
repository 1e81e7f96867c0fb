"""How many observed cases do the work of one experimental case."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from cdmix.runtime.arrays import Floats


class Rate(NamedTuple):
    """Observed cases for each experimental case, and what the grid can say of that number.

    about:    `cases` was interpolated.
    at most:  `cases` suffice, and the grid cannot tell how many fewer would.
    none:     `cases`, the most that the grid holds, do not suffice. Perhaps no number does.
    no gain:  the experimental cases did not lower the error, so there is no work to match, and `cases` is NaN.
    """

    kind: Literal["about", "at most", "none", "no gain"]
    cases: float


def exchange_rate(errors: Floats, m: Sequence[int], n: Sequence[int], *, held: int, wanted: int) -> Rate:
    """The rate at which observed cases stand in for going from `held` experimental cases to `wanted`.

    That is N / (wanted - held), where N observed cases with the `held` give the error of the `wanted` alone.
    `errors` has a row for each n and a column for each m. The sizes ascend, and n starts at 0.
    """
    if n[0] != 0 or not held < wanted:
        raise ValueError("an exchange rate needs n = 0 on the grid, and more cases wanted than held")
    curve, target, saved = errors[:, m.index(held)], errors[0, m.index(wanted)], wanted - held
    if not curve[0] > target:
        return Rate("no gain", np.nan)
    # The last crossing, not the first: a dip that more cases undo is nothing to plan on.
    above = int(np.flatnonzero(~(curve <= target))[-1])
    if above == len(n) - 1:
        return Rate("none", n[-1] / saved)
    below = above + 1
    # Errors fall roughly as a power of n, which is a line in logs. No such line reaches n = 0 or an error of 0.
    if above == 0 or curve[below] == 0:
        return Rate("at most", n[below] / saved)
    share = np.log(curve[above] / target) / np.log(curve[above] / curve[below])
    return Rate("about", float(n[above] * (n[below] / n[above]) ** share / saved))
