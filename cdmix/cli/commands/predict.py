"""The command that predicts one variable when others are set or seen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from cdmix.api.learn_methods import POSTERIOR_METHODS
from cdmix.cli.data_options import (
    DataCommand,
    ess_option,
    gap_range_option,
    jobs_option,
    json_option,
    seed_option,
    with_data,
)
from cdmix.cli.graph_options import knowledge_option, max_parents_option, model_option, structure_prior_option
from cdmix.cli.output import show
from cdmix.cli.terminal import progress_bar
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import folded

if TYPE_CHECKING:
    from cdmix.data.dataset import Dataset


@click.command(cls=DataCommand)
@click.option("--target", required=True, metavar="Y", help="The variable to predict.")
@click.option("--do", multiple=True, metavar="X=x", help="Set a variable. Repeat it, or write X=x,W=w.")
@click.option("--given", multiple=True, metavar="Z=z", help="Keep to the cases that then show this state.")
@click.option("--graph", metavar="GRAPH", help="Use this DAG or class, in place of the average over all networks.")
@click.option("--level", type=float, default=0.95, show_default=True, help="The credible intervals' probability.")
@click.option("--method", type=click.Choice(POSTERIOR_METHODS), help="As for `posterior`.  [default: auto]")
@gap_range_option
@ess_option
@max_parents_option
@model_option
@structure_prior_option
@knowledge_option
@seed_option
@jobs_option
@json_option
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
    """Read `X=x,W=w`. Names and states may hold commas and equals signs, so only a known name starts a new pair."""
    names = {folded(name) for name in data.variables}
    states: dict[str, str] = {}

    def split(text: str) -> tuple[str, str] | None:
        splits = ((text[:i], text[i + 1 :]) for i, mark in enumerate(text) if mark == "=")
        return next((pair for pair in splits if folded(pair[0]) in names), None)

    for text in texts:
        rest: str | None = text
        while rest is not None:
            if "=" not in rest:
                raise InputError(f"{option} {text} gives no state. Write {option} VARIABLE=STATE.")
            name, state = split(rest) or rest.split("=", 1)
            name = data.find(name)
            end = next((i for i, mark in enumerate(state) if mark == "," and split(state[i + 1 :])), None)
            state, rest = (state, None) if end is None else (state[:end], state[end + 1 :])
            if states.setdefault(name, state) != state:
                raise InputError(f"{option} gives '{name}' two states, '{states[name]}' and '{state}'. Keep one.")
    return states
