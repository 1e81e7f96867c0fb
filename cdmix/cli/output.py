"""Results, on standard output."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import click

from cdmix.cli.terminal import notice
from cdmix.runtime.text_tables import text_table


@contextmanager
def then_writing(output: str | None, write: Callable[[str], None]) -> Iterator[None]:
    """Write the file of -o after printing. A closed pipe then loses no file, nor a failed file the printed result."""
    try:
        yield
    finally:
        if output is not None:
            write(output)
            notice(f"Wrote {output}.")


def print_json(result: Mapping[str, object]) -> None:
    # As bytes, since JSON is UTF-8 whatever the terminal takes.
    click.echo(json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False).encode(errors="backslashreplace"))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: Collection[int] = (0,)) -> None:
    click.echo(text_table(header, rows, left))
