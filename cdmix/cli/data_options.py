"""The argument DATA, and the options for reading it."""

from functools import wraps
from typing import Any

import click

from cdmix.cli.options import Command, together

_DATA_OPTIONS: dict[str, dict[str, Any]] = {
    "manipulated": {
        "metavar": "COLUMN",
        "help": "The column of targets: names, or 1-based numbers with 0 for none. 'do_*' for a 0/1 column for each "
        "target. `none` if there is no such column.",
    },
    "conditions": {
        "metavar": "FILE",
        "help": "YAML from a condition (a label, a 0/1 column or a file's stem) to what it sets, or `unknown`.",
    },
    "unmeasured": {"metavar": "A,B", "help": "Targets that have no column."},
    "batch": {"metavar": "COLUMN", "help": "The site, plate or study of each row. It is not a variable."},
    "intent": {
        "metavar": "M=X",
        "multiple": True,
        "help": "For a trial in which not all complied: column M holds the state that X was assigned, or is empty.",
    },
    "counts": {"metavar": "COLUMN", "help": "How many cases each row stands for. `none` if there is no such column."},
    "weights": {"metavar": "COLUMN", "help": "Sampling weights. Unlike counts, they add no evidence."},
    "population": {
        "metavar": "Y=STATE:SHARE",
        "multiple": True,
        "help": "For a case-control study: cases were sampled by Y, and this is the state's share in the population.",
    },
    "gaps": {
        "metavar": "model|drop|state",
        "help": "Keep the rows with gaps, leave them out, or make a gap a state.  [default: model]",
    },
    "columns": {"metavar": "A,B,C", "help": "Use these variables only."},
    "ignore": {"metavar": "A,B", "help": "Leave these columns out."},
    "states": {"metavar": "X=a,b,c", "multiple": True, "help": "Declare a variable's states, seen or not."},
    "continuous": {"metavar": "A,B", "help": "These columns of numbers are measurements."},
    "discrete": {"metavar": "A,B", "help": "These columns of numbers are codes for states."},
    "discretize": {
        "metavar": "K",
        "type": int,
        "help": "Cut measurements into K quantile bins. This is seldom needed.",
    },
    "missing": {"metavar": "TOKEN", "multiple": True, "help": "What marks a missing value, besides an empty cell."},
    "labels": {"metavar": "merge|keep", "help": "Whether labels such as Yes and yes, or 1 and 1.0, are one state."},
    "encoding": {"metavar": "NAME", "help": "The files' encoding.  [default: UTF-8]"},
    "sheet": {"metavar": "NAME", "multiple": True, "help": "A sheet to read, from a workbook that has several."},
    "skip_rows": {"metavar": "2,3", "help": "Rows that are not cases, numbered as a spreadsheet does."},
}


class DataCommand(click.Command):
    """Its help lists the data options apart, so that they do not bury the command's own."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        records = {option.name: record for option in options if (record := option.get_help_record(ctx))}
        for title, shared in ("Options", False), ("Options for reading DATA", True):
            with formatter.section(title):
                formatter.write_dl([record for name, record in records.items() if (name in _DATA_OPTIONS) == shared])


def with_source(command: Command) -> Command:
    """Add DATA... and the data options. The command gets the paths first, and `read`'s keywords second."""

    @wraps(command)
    def gathered(paths: tuple[str, ...], **params: Any) -> None:
        given = {name: params.pop(name) for name in _DATA_OPTIONS}
        command(paths, {name: value for name, value in given.items() if value not in (None, ())}, **params)

    options = (click.option(f"--{name.replace('_', '-')}", **settings) for name, settings in _DATA_OPTIONS.items())
    return together(click.argument("paths", metavar="DATA...", nargs=-1, required=True), *options)(gathered)


def with_data(command: Command) -> Command:
    """Add DATA... and the data options, read the data, and call the command with the Dataset first."""

    @wraps(command)
    def reading(paths: tuple[str, ...], options: dict[str, Any], **params: Any) -> None:
        from cdmix.io.data import read_for

        command(read_for(params.get("model"), paths, **options), **params)

    return with_source(reading)
