"""Notices and progress bars, on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import click

from cdmix.cli.flags import with_flags


def notice(message: str) -> None:
    """Print a line that matters less than the work, which goes on if nobody is left to read it."""
    with suppress(OSError):
        click.echo(message, err=True)


class _Notices(logging.Handler):
    """Each is printed once, though an analysis of data with gaps runs on several completions."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            notice(with_flags(message))


@contextmanager
def notices() -> Iterator[None]:
    """Print what the library logs."""
    logger, handler = logging.getLogger("cdmix"), _Notices()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """A function of (done, total) that draws a bar from its first call, on a terminal only."""
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its monitor is a thread, which would rule out forking the workers.
    with ExitStack() as stack:
        bar = None

        def show(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                bar = stack.enter_context(tqdm(total=total, initial=done, unit=f" {unit}", disable=None, miniters=1))
            bar.update(done - bar.n)

        yield show
