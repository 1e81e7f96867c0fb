"""`cdmix learn`."""

from typing import TYPE_CHECKING, Any

import click

import cdmix
from cdmix.api.learn_methods import METHODS
from cdmix.cli.data_options import DataCommand, with_data
from cdmix.cli.options import graph_prior_options, independence_options, method_option, output_option, running_options
from cdmix.cli.output import show
from cdmix.cli.terminal import progress_bar

if TYPE_CHECKING:
    from cdmix.data.dataset import Dataset


@click.command(cls=DataCommand)
@method_option(METHODS, "One of those above.", metavar="METHOD")
@click.option("--dag", is_flag=True, help="Give one DAG, by choosing a direction for each -- edge.")
@output_option(help="Write the graph: .json, .csv, .dot, .graphml, .dagitty, .svg, .png, or .bif for a DAG.")
@graph_prior_options
@click.option("--ess", type=float, help="The equivalent sample size of a score's prior.  [default: 1]")
@independence_options
@click.option("--restarts", type=int, metavar="N", help="Further climbs, for hc, tabu and mmhc.  [default: 0]")
@click.option("--effort", type=float, help="Make auto search this many times longer.  [default: 1]")
@running_options
@with_data
def learn(data: "Dataset", output: str | None, as_json: bool, **settings: Any) -> None:
    """Learn a causal graph from observed and experimental cases.

    A -> B says that A causes B. An edge that the data cannot orient is shown as --.

    \b
    Methods:
      auto, hc, tabu, exact  search for the graph with the highest score
      pc                     tests for independence
      mmhc                   does both, for thousands of variables
      fci, lcd               allow for hidden causes
      cyclic, ccd            allow for feedback loops

    \b
    Examples:
      cdmix learn cases.csv -o graph.svg
      cdmix learn cases.csv --method hc --knowledge known.yaml --dag -o fitted.bif
    """
    from cdmix.io.graphs import check_output, write_graph

    check_output(output, settings["dag"])
    with progress_bar("steps") as progress:
        graph = cdmix.learn(data, progress=progress, **settings)
    show(graph, as_json, output, lambda shown, path: write_graph(shown, path, data, settings["ess"] or 1))
