"""The methods of `local`. This module imports none of them, so that the command line can list them at once."""

from typing import Literal, NamedTuple

Heuristic = Literal["max-min", "hiton"]


class LocalMethod(NamedTuple):
    heuristic: Heuristic  # Which variable a search admits next.
    blanket: bool = False  # Whether spouses are sought.
    wrapper: bool = False  # Whether a classifier prunes the result.


LOCAL_METHODS = {
    "mmpc": LocalMethod("max-min"),
    "hiton-pc": LocalMethod("hiton"),
    "mmmb": LocalMethod("max-min", blanket=True),
    "hiton-mb": LocalMethod("hiton", blanket=True),
    "hiton": LocalMethod("hiton", blanket=True, wrapper=True),
}
