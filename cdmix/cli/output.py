"""Results, on standard output."""

from collections.abc import Callable

import click

from cdmix.cli.flags import flagged, with_flags
from cdmix.cli.terminal import notice
from cdmix.runtime.results import Result, json_text


def show[Shown: Result](
    result: Shown, as_json: bool, output: str | None = None, write: Callable[[Shown, str], None] | None = None
) -> None:
    """Print, and then write the file of -o. A closed pipe loses no file, nor a failed file the printed result."""
    result = flagged(result)
    try:
        if as_json:  # As bytes, since JSON is UTF-8 whatever the terminal takes.
            click.echo(json_text(result.to_json()).encode(errors="backslashreplace"))
        else:
            click.echo(with_flags(str(result)))
    finally:
        if write and output is not None:
            write(result, output)
            notice(f"Wrote {output}.")
