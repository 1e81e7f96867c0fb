"""The command that averages over all causal networks."""

from typing import TYPE_CHECKING, Any

import click

from cdmix.api.learn_methods import POSTERIOR_METHODS
from cdmix.cli.data_options import DataCommand, with_data
from cdmix.cli.options import graph_prior_options, method_option, output_option, running_options
from cdmix.cli.output import show
from cdmix.cli.terminal import progress_bar

if TYPE_CHECKING:
    from cdmix.data.dataset import Dataset


def _numbers(context: click.Context, option: click.Parameter, text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"'{text}' is not a number or a list of numbers, such as 1,10.") from None


@click.command(cls=DataCommand)
@method_option(POSTERIOR_METHODS, "`auto` is exact up to 20 variables, unless that would take many minutes.")
@click.option(
    "--ess",
    default="1",
    show_default=True,
    metavar="A[,B...]",
    callback=_numbers,
    help="The prior's equivalent sample size. Give several to see which conclusions depend on it.",
)
@graph_prior_options
@output_option(
    help="Write every probability (.json, .csv), a heat map of the arcs (.png, .svg, .pdf) or the consensus (.dot).",
)
@click.option("--consensus", is_flag=True, help="Make -o write the graph of the edges that are more probable than not.")
@running_options
@with_data
def posterior(data: "Dataset", output: str | None, consensus: bool, as_json: bool, **settings: Any) -> None:
    """Give the probability of each arc and each causal path, averaged over all networks.

    An arc is a direct cause, and a path is a cause, direct or not. Both assume that no two variables share a hidden
    cause.

    \b
    Examples:
      cdmix posterior cases.csv -o arcs.png
      cdmix posterior cases.csv --ess 1,10 --consensus -o graph.svg
    """
    from cdmix.api.posterior import posterior
    from cdmix.api.posterior_files import check_file

    if output is not None:
        check_file(output, consensus)
    elif consensus:
        raise click.UsageError("--consensus chooses what -o writes. Add -o FILE.")
    with progress_bar("steps") as progress:
        result = posterior(data, progress=progress, **settings)
    show(result, as_json, output, lambda shown, path: shown.write(path, consensus=consensus))
