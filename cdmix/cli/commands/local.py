"""`cdmix local`."""

from typing import TYPE_CHECKING, Any

import click

from cdmix.cli.data_options import DataCommand, jobs_option, json_option, seed_option, with_data
from cdmix.cli.graph_options import knowledge_option, model_option
from cdmix.cli.output import show
from cdmix.cli.terminal import progress_bar
from cdmix.constraint.local.variants import LOCAL_METHODS

if TYPE_CHECKING:
    from cdmix.data.dataset import Dataset


@click.command(cls=DataCommand)
@click.option("--target", required=True, metavar="T", help="The variable whose neighbourhood is sought.")
@click.option(
    "--method",
    type=click.Choice(list(LOCAL_METHODS), case_sensitive=False),
    default="mmpc",
    metavar="METHOD",
    help="One of those above.  [default: mmpc]",
)
@click.option("-o", "--out", "output", metavar="FILE", help="Write it as a graph, in a format that `learn` writes.")
@json_option
@knowledge_option
@model_option
@click.option("--alpha", type=float, default=0.01, show_default=True, help="The level of the independence tests.")
@click.option("--max-conditioning", type=int, metavar="K", help="The most variables that a test may condition on.")
@seed_option
@jobs_option
@with_data
def local(data: "Dataset", output: str | None, as_json: bool, **settings: Any) -> None:
    """Find one variable's direct causes and effects, or its Markov blanket.

    mmpc and hiton-pc find the variables adjacent to the target. mmmb and hiton-mb add its spouses, the other causes of
    its effects. hiton then keeps only those that help a classifier to predict the target.

    \b
    Examples:
      cdmix local cases.csv --target HR
      cdmix local cases.csv --target HR --method mmmb -o blanket.svg
    """
    from cdmix.api.local import local as find
    from cdmix.io.graphs import check_output, write_graph
    from cdmix.runtime.errors import InputError

    if output is not None and output.lower().endswith(".bif"):
        raise InputError(f"{output}: a BIF file holds a whole network. Choose .json, .csv, .dot, .svg or .png.")
    check_output(output, False)
    with progress_bar("steps") as progress:
        found = find(data, progress=progress, **settings)
    show(found, as_json, output, lambda shown, path: write_graph(shown.graph, path))
