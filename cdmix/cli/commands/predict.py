"""The command that predicts one variable when others are set or seen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from cdmix.api.learn_methods import POSTERIOR_METHODS
from cdmix.cli.data_options import DataCommand, with_data
from cdmix.cli.options import choice_option, ess_option, graph_prior_options, interval_options, running_options
from cdmix.cli.output import show
from cdmix.cli.terminal import progress_bar
from cdmix.runtime.errors import InputError

if TYPE_CHECKING:
    from cdmix.data.dataset import Dataset


@click.command(cls=DataCommand)
@click.option("--target", required=True, metavar="Y", help="The variable to predict.")
@click.option("--do", multiple=True, metavar="X=x", help="Set a variable. Repeat it, or write X=x,W=w.")
@click.option("--given", multiple=True, metavar="Z=z", help="Keep to the cases that then show this state.")
@click.option("--graph", metavar="GRAPH", help="Use this DAG or class, in place of the average over all networks.")
@choice_option("--method", POSTERIOR_METHODS, help="As for `posterior`.  [default: auto]")
@interval_options
@ess_option
@graph_prior_options
@running_options
@with_data
def predict(data: "Dataset", do: Sequence[str], given: Sequence[str], as_json: bool, **settings: Any) -> None:
    """Predict a variable when others are manipulated or observed, averaged over all networks.

    The interval covers doubt about both the network and its probabilities. With one --do, the answer is an arm of
    `cdmix effect`. A continuous target gets its mean. If cases did not always comply with --intent, it gives the
    effect of assignment, and bounds.

    \b
    Examples:
      cdmix predict cases.csv --target BP --do CO=LOW
      cdmix predict cases.csv --target BP --do CO=LOW --given HR=HIGH --graph arcs.csv
    """
    from cdmix.api.predict import predict

    states: dict[str, Any] = {"do": _states(data, do, "--do"), "given": _states(data, given, "--given")}
    with progress_bar("steps") as progress:
        result = predict(data, progress=progress, **states, **settings)
    show(result, as_json)


def _states(data: "Dataset", texts: Sequence[str], option: str) -> dict[str, str]:
    from cdmix.io.assignments import Assignments

    reader = Assignments({**dict.fromkeys(data.continuous, ()), **data.states})
    states: dict[str, str] = {}
    for text in texts:
        for typed, state in reader.read(text):
            if state is None:
                raise InputError(f"{option} {text} gives no state. Write {option} VARIABLE=STATE.")
            if states.setdefault(name := data.find(typed), state) != state:
                raise InputError(f"{option} gives '{name}' two states, '{states[name]}' and '{state}'. Keep one.")
    return states
