"""The options that several commands share, other than those for reading data."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

import click

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def together(*options: Decorator) -> Decorator:
    """Several options, in the order in which help lists them."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def choice_option(flag: str, names: Iterable[str], **settings: Any) -> Decorator:
    return click.option(flag, type=click.Choice(list(names), case_sensitive=False), **settings)


def method_option(names: Iterable[str], help: str, **settings: Any) -> Decorator:
    """The first method is the default."""
    return choice_option("--method", names, default=next(iter(names)), show_default=True, help=help, **settings)


# Each command gives these its own help.
output_option = partial(click.option, "-o", "--out", "output", metavar="FILE")
model_choice = partial(choice_option, "--model", ["default", "paper"])
structure_prior_choice = partial(choice_option, "--structure-prior", ["sparse", "uniform"])

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
ess_option = click.option(
    "--ess",
    type=float,
    default=1.0,
    show_default=True,
    help="The equivalent sample size: how many cases the prior is worth.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="S",
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)
knowledge_option = click.option(
    "--knowledge",
    metavar="FILE",
    help="YAML with `required` and `forbidden` arcs and `tiers`, or a knowledge file from Tetrad.",
)
model_option = model_choice(
    default="default",
    show_default=True,
    help="`paper` is Cooper and Yoo's model: manipulations always work, and all cases are from one population.",
)
structure_prior_option = structure_prior_choice(
    help="`sparse` expects about one parent for each variable, and `uniform` weighs all DAGs alike.  "
    "[default: sparse, or uniform in the paper's model]",
)

graph_prior_options = together(
    model_option,
    structure_prior_option,
    knowledge_option,
    click.option(
        "--max-parents", type=click.IntRange(min=0), metavar="K", help="The most parents that a variable may have."
    ),
)
independence_options = together(
    click.option("--alpha", type=float, help="The level of the independence tests.  [default: 0.01]"),
    click.option("--max-conditioning", type=int, metavar="K", help="The most variables that a test may condition on."),
)
interval_options = together(
    click.option("--level", type=float, default=0.95, show_default=True, help="The intervals' probability."),
    click.option(
        "--gap-range",
        is_flag=True,
        help="Add the range of answers that the outcome's gaps allow, whatever they depend on.",
    ),
)
running_options = together(
    seed_option,
    click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="How many cores to use.  [default: all]"),
    json_option,
)
