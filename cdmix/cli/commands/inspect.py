"""`cdmix inspect`."""

from dataclasses import replace
from typing import Any

import click

from cdmix.cli.data_options import json_option, with_source
from cdmix.cli.flags import with_flags
from cdmix.cli.output import print_json
from cdmix.runtime.errors import InputError


@click.command()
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
    result = replace(result, problems={name: with_flags(problem) for name, problem in result.problems.items()})
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(result)
    for problem in result.problems.values():
        raise InputError(problem)
