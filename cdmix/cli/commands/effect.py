"""The command that says how large an effect is."""

from typing import Any

import click

from cdmix.cli.data_options import DataCommand, with_source
from cdmix.cli.options import interval_options, knowledge_option, output_option, running_options
from cdmix.cli.output import show
from cdmix.cli.terminal import progress_bar


@click.command(cls=DataCommand)
@click.option("-x", required=True, metavar="X", help="The treatment.")
@click.option("-y", required=True, metavar="Y", help="The outcome.")
@click.option("--contrast", metavar="a,b", help="Set X to b, not a.  [default: its last state, not its first; or +1]")
@click.option("--outcome", metavar="STATE", help="The state of Y whose probability is wanted.  [default: its last]")
@click.option("--adjust", metavar="A,B", help="Covariates from before X, which hold all its common causes with Y.")
@knowledge_option
@click.option("--graph", metavar="GRAPH", help="Take what to adjust for from this DAG or class.")
@interval_options
@output_option(help="Write a forest plot (.png, .svg, .pdf), or .json.")
@running_options
@with_source
def effect(paths: tuple[str, ...], options: dict[str, Any], output: str | None, as_json: bool, **settings: Any) -> None:
    """Estimate how much setting X changes Y, with an interval.

    Randomised cases come first, and observed cases add precision as far as they agree. With no experiment it adjusts
    for other variables, and says where the data leave the effect open.

    \b
    Examples:
      cdmix effect trial.csv cohort.csv -x drug -y died --adjust age,sex -o forest.png
      cdmix effect trial.csv -x received -y survived --intent assigned=received --counts children
    """
    from cdmix.api.effect import check_file, effect

    if output is not None:
        check_file(output)
    with progress_bar("steps") as progress:
        result = effect(paths, progress=progress, **settings, **options)
    show(result, as_json, output, lambda shown, path: shown.write(path))
