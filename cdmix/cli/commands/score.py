"""The command that scores a given graph."""

from typing import TYPE_CHECKING, Any

import click

from cdmix.cli.data_options import DataCommand, with_data
from cdmix.cli.options import ess_option, json_option, model_choice, structure_prior_option
from cdmix.cli.output import show

if TYPE_CHECKING:
    from cdmix.data.dataset import Dataset


@click.command(cls=DataCommand)
@click.option("--graph", required=True, metavar="GRAPH", help="A graph file, such as a from,to CSV, or a network.")
@model_choice(
    help="`paper` gives BDeu, and `default` what `learn` maximises.  [default: paper, for complete discrete cases]",
)
@structure_prior_option
@ess_option
@json_option
@with_data
def score(data: "Dataset", graph: str, as_json: bool, **settings: Any) -> None:
    """Score a graph: the natural log of the data's probability under it.

    Higher is better. A case is left out of a variable's term only where it manipulated that variable. A class is
    scored by its best DAG.

    \b
    Example:
      cdmix score cases.csv --graph arcs.csv
    """
    from cdmix.api.score import score

    result = score(data, graph, **settings)
    show(result, as_json)
