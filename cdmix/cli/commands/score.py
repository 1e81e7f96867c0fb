"""The command that scores a given graph."""

from typing import TYPE_CHECKING

import click

from cdmix.cli.data_options import ess_option, json_option, with_data
from cdmix.cli.output import show

if TYPE_CHECKING:
    from cdmix.data.dataset import Dataset


@click.command()
@click.option("--graph", required=True, metavar="GRAPH", help="A from,to CSV, the JSON of `learn`, or a network.")
@ess_option
@json_option
@with_data
def score(data: "Dataset", graph: str, ess: float, as_json: bool) -> None:
    """Score a graph: the natural log of the data's probability under it.

    Higher is better. A case is left out of a variable's term only where it manipulated that variable. A class is
    scored by one of its DAGs.

    \b
    Example:
      cdmix score cases.csv --graph arcs.csv
    """
    from cdmix.api.score import score

    result = score(data, graph, ess=ess)
    show(result, as_json)
