"""The command that draws cases from a network."""

import sys
from typing import Any

import click

from cdmix.cli.options import seed_option
from cdmix.runtime.errors import InputError


@click.command()
@click.argument("network")
@click.option("--observe", type=click.IntRange(min=0), default=0, metavar="N", help="The number of observed cases.")
@click.option(
    "--manipulate",
    multiple=True,
    metavar="X[=STATE],...:N",
    help="N cases that set these variables, each at random unless its value is given. Repeat for more experiments.",
)
@click.option("--hide", multiple=True, metavar="H,...", help="Leave these variables out of the file.")
@click.option(
    "--gaps", type=float, default=0, metavar="SHARE", help="Leave this share of the cells blank, such as 0.1."
)
@click.option(
    "--gap-kind",
    default="mcar",
    show_default=True,
    metavar="mcar|mar|mnar",
    help="Whether a gap depends on nothing, on another variable, or on the missing value.",
)
@click.option(
    "--select", multiple=True, metavar="Y=STATE:P", help="Keep such cases with this chance. Y>2.5:P for a number."
)
@seed_option
@click.option("-o", "--out", metavar="FILE", help="A .csv or .tsv file, or either with .gz. [default: standard output]")
def simulate(network: str, manipulate: tuple[str, ...], out: str | None, **settings: Any) -> None:
    """Draw observed and experimental cases from a network.

    NETWORK is a standard network's name, a network file such as BIF, a graph whose edges have weights, or the name of a
    random linear network: linear-n50-d4-s1 has 50 variables, a mean degree of 4 and the seed 1, and cyclic-n50-d4-s1
    has loops. The result has a column for each variable, and a column `manipulated` that lists what each row set.

    \b
    Examples:
      cdmix simulate alarm --observe 500 --manipulate HR:250 --manipulate CO:250 -o cases.csv
      cdmix simulate asia --manipulate smoke=yes,tub:100 --hide either
      cdmix simulate cyclic-n5-d2 --observe 500 --manipulate X1=2.5:100 --manipulate X2:100
    """
    from cdmix.api.simulate import simulate
    from cdmix.io.plain import plain_blocks

    experiments = [_experiment(text) for text in manipulate]
    data = simulate(network, manipulate=experiments, out=out, **settings)
    if out is None:
        sys.stdout.buffer.writelines(plain_blocks(data))
        sys.stdout.buffer.flush()
    else:
        click.echo(f"Wrote {data.cases:,} cases of {len(data.variables):,} variables to {out}.", err=True)


def _experiment(text: str) -> tuple[str, int]:
    what, _, size = text.rpartition(":")
    if not (what and size.strip().isdecimal()):
        raise InputError(f"--manipulate {text} needs variables, a colon and a number of cases, as in X=a,Z:500.")
    return what, int(size)
