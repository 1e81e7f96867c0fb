"""`cdmix tables`."""

import click

import cdmix
from cdmix.cli.options import choice_option


@click.command()
@click.argument("folder", metavar="DIR")
@choice_option("--format", ["text", "markdown", "latex", "csv"], default="text", show_default=True)
def tables(folder: str, format: str) -> None:
    """Print a study's tables.

    DIR is one run, or a folder of runs. A run with the paper's design has the published figures alongside.

    \b
    Examples:
      cdmix tables results/
      cdmix tables results/alarm --format latex > tables.tex
    """
    text = cdmix.tables(folder, format=format)
    # As bytes, since LaTeX and Markdown expect UTF-8 whatever the locale, and a folder's name may be in neither.
    click.echo(text if format == "text" else text.encode(errors="replace"), nl=False)
