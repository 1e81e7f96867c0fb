"""The command that compares an estimated graph with the true one."""

import click

from cdmix.cli.options import json_option, knowledge_option
from cdmix.cli.output import show


@click.command()
@click.argument("truth")
@click.argument("estimate")
@click.option(
    "--targets",
    multiple=True,
    metavar="X,...",
    help="A set that the data manipulated, or '' for observed cases. Repeat for each. [default: those in the JSON]",
)
@click.option("--classes", is_flag=True, help="Compare two DAGs by their equivalence classes.")
@knowledge_option
@json_option
def compare(
    truth: str, estimate: str, targets: tuple[str, ...], classes: bool, knowledge: str | None, as_json: bool
) -> None:
    """Count the edges in which an estimated graph differs from the true one.

    Each is a network or a graph file: JSON, CSV, DOT, GraphML, dagitty or Tetrad's text. A class is compared with the
    truth's class under the same manipulations, and a DAG with the true DAG.

    \b
    Examples:
      cdmix compare alarm learned.json
      cdmix compare truth.csv learned.csv --targets '' --targets HR
    """
    from cdmix.api.compare import compare

    family = [[name for name in names.split(",") if name.strip()] for names in targets] or None
    result = compare(truth, estimate, targets=family, knowledge=knowledge, classes=classes)
    show(result, as_json)
