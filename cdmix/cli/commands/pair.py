"""`cdmix pair`."""

from typing import Any

import click

from cdmix.cli.data_options import DataCommand, with_source
from cdmix.cli.options import ess_option, json_option, model_option, seed_option, structure_prior_choice
from cdmix.cli.output import show


@click.command(cls=DataCommand)
@click.option("-x", required=True, metavar="X", help="The possible cause.")
@click.option("-y", required=True, metavar="Y", help="The possible effect.")
@click.option(
    "--hypotheses",
    type=click.Choice(["6", "3"]),
    default="6",
    show_default=True,
    help="3 is the paper's set, which assumes no hidden common cause.",
)
@model_option
@structure_prior_choice(
    help="`sparse` gives `unrelated` half the prior probability.  [default: sparse, or uniform in the paper's model]",
)
@ess_option
@seed_option
@json_option
@with_source
def pair(
    paths: tuple[str, ...], options: dict[str, Any], x: str, y: str, hypotheses: str, as_json: bool, **settings: Any
) -> None:
    """Weigh whether X causes Y, Y causes X, or they share a hidden cause.

    Also predicts Y from observing X and from manipulating it. Where cases did not always comply with --intent, gives
    the effect of assignment and bounds on the effect of X.

    \b
    Examples:
      cdmix pair cases.csv -x HR -y CO
      cdmix pair trial.csv -x received -y survived --intent assigned=received --counts children
    """
    from cdmix.api import pair as pair_analysis

    result = pair_analysis.pair(paths, x, y, hypotheses=int(hypotheses), **settings, **options)
    show(result, as_json)
