"""The command that averages over all causal networks."""

from typing import TYPE_CHECKING, Any

import click

from cdmix.cli.data_options import jobs_option, json_option, seed_option, with_data
from cdmix.cli.graph_options import knowledge_option, max_parents_option
from cdmix.cli.output import print_json, print_table, then_writing
from cdmix.cli.terminal import progress_bar

if TYPE_CHECKING:
    from cdmix.api.posterior import Posterior
    from cdmix.data.dataset import Dataset

_LEAST_SHOWN = 0.05


def _numbers(context: click.Context, option: click.Parameter, text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"'{text}' is not a number or a list of numbers, such as 1,10.") from None


@click.command()
@click.option(
    "--method",
    type=click.Choice(["auto", "exact", "mcmc"]),
    default="auto",
    show_default=True,
    help="`auto` is exact up to 20 variables, unless that would take many minutes.",
)
@click.option(
    "--structure-prior",
    type=click.Choice(["uniform", "sparse"]),
    default="uniform",
    show_default=True,
    help="`uniform` weighs all DAGs alike. `sparse` expects about one parent for each variable.",
)
@click.option(
    "--ess",
    default="1",
    show_default=True,
    metavar="A[,B...]",
    callback=_numbers,
    help="The prior's equivalent sample size. Give several to see which conclusions depend on it.",
)
@max_parents_option
@knowledge_option
@click.option(
    "-o",
    "--out",
    "output",
    metavar="FILE",
    help="Write every probability (.json, .csv), a heat map of the arcs (.png, .svg, .pdf) or the consensus (.dot).",
)
@click.option("--consensus", is_flag=True, help="Make -o write the graph of the edges that are more probable than not.")
@seed_option
@jobs_option
@json_option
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
    with then_writing(output, lambda path: result.write(path, consensus=consensus)):
        if as_json:
            print_json(result.to_json())
        else:
            _print_arcs(result)
            _print_indirect_causes(result)
            _print_changes(result)
            click.echo("\n".join(["", result.summary(), *result.notes]))


def _print_arcs(result: "Posterior") -> None:
    import numpy as np

    names, arcs, paths = result.data.variables, result.arc_estimate.probability, result.path_estimate.probability
    arc_doubts, path_doubts = result.graphs.doubtful_arcs, result.graphs.doubtful_paths
    shown = sorted(np.argwhere((arcs >= _LEAST_SHOWN) | arc_doubts).tolist(), key=lambda at: -round(arcs[*at], 4))
    rows = [
        (
            names[a],
            names[b],
            f"{arcs[a, b]:.4f}{_mark(arc_doubts[a, b])}",
            f"{paths[a, b]:.3f}{_mark(path_doubts[a, b])}",
        )
        for a, b in shown
    ]
    if rows:
        print_table(("from", "to", "arc", "path"), rows, left=range(4))
    click.echo(f"Every {'other ' * bool(rows)}arc has a probability under {_LEAST_SHOWN}.")
    if arc_doubts.any() or path_doubts.any():
        click.echo("? marks a figure on which the chains disagree.")


def _print_indirect_causes(result: "Posterior") -> None:
    names, paths, doubts = result.data.variables, result.path_estimate.probability, result.graphs.doubtful_paths
    indirect = (paths > 0.5) & (result.arc_estimate.probability < _LEAST_SHOWN)
    rows = [
        (source, ", ".join(f"{names[b]} {paths[a, b]:.2f}{_mark(doubts[a, b])}" for b in indirect[a].nonzero()[0]))
        for a, source in enumerate(names)
        if indirect[a].any()
    ]
    if rows:
        click.echo()
        print_table(("from", "other probable paths"), rows, left=(0, 1))


def _print_changes(result: "Posterior") -> None:
    if not result.alternatives:
        return
    if changes := result.changes():
        click.echo("\nThese conclusions depend on the prior:")
        header = ("kind", "from", "to", *(f"ess {each.ess:g}" for each in result.by_ess))
        print_table(header, ((*change[:3], *change.probabilities) for change in changes), left=range(3))
    else:
        click.echo("\nThe same arcs and paths are more probable than not under every value of ess.")


def _mark(doubtful: bool) -> str:
    return "?" if doubtful else ""
