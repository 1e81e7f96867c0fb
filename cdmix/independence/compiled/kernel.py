"""What compiled code asks of a test. Each kind of workspace registers its own forms, with `for_type`."""

from functools import singledispatch
from typing import Protocol, Self

import numpy as np

from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import compiled, kernel

WORK = 1  # The place in `notes` of the nanoseconds spent, roughly.


class AnyWorkspace(Protocol):
    """A NamedTuple of the data as a test reads them, with one thread's scratch space."""

    @property
    def variables(self) -> int: ...

    @property
    def notes(self) -> Ints: ...

    def twin(self) -> Self:
        """A workspace on the same data for another thread."""

    def scoped(self, variable: int, was_set: bool) -> Self:
        """For `IndependenceTest.where_set`."""


@singledispatch
def find_log_ps(space: AnyWorkspace, x: int, ys: Ints, given: Ints, screen: float, out: Floats) -> None:
    """The log p-value of the node x with each of the variables `ys`. One that is above `screen` may come back as 0."""
    raise NotImplementedError


@singledispatch
def better_first(space: AnyWorkspace, x: int, y: int) -> bool:
    """Whether the test is quicker with the variable x as its first end than with y."""
    raise NotImplementedError


@singledispatch
def better_together(space: AnyWorkspace, x: int, given: Ints) -> bool:
    """Whether to ask for many `ys` in one call."""
    raise NotImplementedError


@kernel
def log_p_against(space: AnyWorkspace, x: int, ys: Ints, given: Ints, screen: float, out: Floats) -> None:
    """`find_log_ps`, in the one copy that all its callers share."""
    find_log_ps(space, x, ys, given, screen, out)


@compiled
def log_p_block(space: AnyWorkspace, xs: Ints, ys: Ints, given: Ints, later: bool, screen: float, out: Floats) -> None:
    """`log_p_against` for each of `xs`, into rows of `out`. With `later`, only for the sorted `ys` beyond that x."""
    start = np.int64(0)
    for i in range(len(xs)):
        while later and start < len(ys) and ys[start] <= xs[i]:
            start += 1
        log_p_against(space, xs[i], ys[start:], given, screen, out[i, start:])
