"""`cdmix run`."""

import shlex

import click

import cdmix
from cdmix.cli.terminal import notice, progress_bar


@click.command()
@click.argument("config")
@click.option("--out", metavar="DIR", help="Folder for the results.  [default: results/<CONFIG's stem>]")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Worker processes.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@click.option("--force", is_flag=True, help="Overwrite another config's results, or files that cdmix did not write.")
def run(config: str, out: str | None, jobs: int | None, scheduler: str | None, force: bool) -> None:
    """Run a simulation study, and write its tables.

    CONFIG is a YAML file, or the name of one that ships with cdmix. If a run stops early, the same command carries on
    from where it was. A config that names a method as module:function runs that code.

    \b
    Examples:
      cdmix run alarm
      cdmix run configs/alarm-all-pairs.yaml --out results/all --jobs 2
    """
    with progress_bar("data sets") as progress:
        done = cdmix.run(config, out=out, jobs=jobs, scheduler=scheduler, force=force, progress=progress)
    folder = f"./{done.folder}" if str(done.folder).startswith("-") else str(done.folder)
    notice(f"Wrote {folder}. To see its tables: cdmix tables {shlex.quote(folder)}")
