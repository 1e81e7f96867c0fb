"""`cdmix inspect`."""

from typing import Any

import click

from cdmix.cli.data_options import DataCommand, with_source
from cdmix.cli.options import json_option
from cdmix.cli.output import show
from cdmix.runtime.errors import InputError


@click.command(cls=DataCommand)
@with_source
@json_option
def inspect(paths: tuple[str, ...], options: dict[str, Any], as_json: bool) -> None:
    """Describe data: variables, states, gaps and manipulations.

    Lists every column that would stop an analysis, and exits with status 2 if there is one.

    \b
    Examples:
      cdmix inspect trial.csv
      cdmix inspect sachs.txt --manipulated INT
    """
    from cdmix.io.data import inspection

    result = inspection.inspect(paths, **options)
    show(result, as_json)
    for problem in result.problems.values():
        raise InputError(problem)
