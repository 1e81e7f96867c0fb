"""`cdmix local`."""

from typing import TYPE_CHECKING, Any

import click

from cdmix.cli.data_options import DataCommand, with_data
from cdmix.cli.options import (
    independence_options,
    knowledge_option,
    method_option,
    model_option,
    output_option,
    running_options,
)
from cdmix.cli.output import show
from cdmix.cli.terminal import progress_bar
from cdmix.constraint.local.variants import LOCAL_METHODS

if TYPE_CHECKING:
    from cdmix.data.dataset import Dataset


@click.command(cls=DataCommand)
@click.option("--target", required=True, metavar="T", help="The variable whose neighbourhood is sought.")
@method_option(LOCAL_METHODS, "One of those above.", metavar="METHOD")
@output_option(help="Write it as a graph, in a format that `learn` writes.")
@knowledge_option
@model_option
@independence_options
@running_options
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
