"""Reporting how far a long job has got."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # Of (done, total).

_STEPS = 1000


def no_progress(done: int, total: int) -> None:
    """The report that shows nothing."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The report for a stage that takes the job from the fraction `start` to the fraction `end`."""
    return lambda done, total: progress(round(_STEPS * (start + (end - start) * done / max(total, 1))), _STEPS)


def equal_stage(progress: Progress, number: int, count: int) -> Progress:
    """For one of `count` stages that take equally long, numbered from 0."""
    return stage(progress, number / count, (number + 1) / count)


def halving_stage(progress: Progress, number: int) -> Progress:
    """For stages whose count is not known beforehand. Each takes half of what is left of the bar."""
    return stage(progress, 1 - 0.5**number, 1 - 0.5 ** (number + 1))
