"""`cdmix plan`."""

from typing import TYPE_CHECKING, Any

import click

from cdmix.api.learn_methods import PLAN_METHODS
from cdmix.cli.data_options import DataCommand, with_data
from cdmix.cli.options import ess_option, graph_prior_options, method_option, running_options
from cdmix.cli.output import show
from cdmix.cli.terminal import progress_bar

if TYPE_CHECKING:
    from cdmix.data.dataset import Dataset


@click.command(cls=DataCommand)
@click.option("--cases", type=int, default=100, show_default=True, metavar="N", help="New cases in each experiment.")
@click.option("--candidates", metavar="A,B", help="What can be randomised. 'A;B' is both at once.  [default: any one]")
@click.option("--experiments", type=int, metavar="K", help="Pick K that add most to each other.")
@click.option("-x", metavar="X", help="With -y: seek information only about whether one causes the other.")
@click.option("-y", metavar="Y", help="The relation's other variable.")
@method_option(
    PLAN_METHODS, "`class` doubts only the directions that `learn` leaves open. `auto` uses it on over 100 variables."
)
@click.option("--quick", is_flag=True, help="Give rougher gains, and not what each experiment settles.")
@graph_prior_options
@ess_option
@running_options
@with_data
def plan(data: "Dataset", as_json: bool, **settings: Any) -> None:
    """Choose the next experiment, by the information that it is expected to give.

    Ranks randomising each variable, and observing more cases. Says which doubts each would settle, and with how many
    cases. It assumes that no two variables share a hidden cause.

    \b
    Examples:
      cdmix plan cases.csv --cases 200
      cdmix plan cases.csv --experiments 3 --candidates HR,CO,TPR,BP
      cdmix plan cases.csv -x HR -y BP
    """
    from cdmix.api.plan import plan

    with progress_bar("steps") as progress:
        result = plan(data, progress=progress, **settings)
    show(result, as_json)
