"""Carrying out a study, from its config to its folder of results."""

import logging
import os
import time
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from cdmix.io.files import typed_path
from cdmix.io.networks import load_network
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.ranges import check_settings
from cdmix.study.config import Config, find_config, parse_config, read_config
from cdmix.study.folder import RunFolder, claim
from cdmix.study.networks.config import NetworksConfig
from cdmix.study.networks.layout import failure_notes
from cdmix.study.pair_tally import PairTally
from cdmix.study.pgmpy_reader import study_network
from cdmix.study.pgmpy_sampler import import_pgmpy
from cdmix.study.plan import Plan
from cdmix.study.runs import NetworksRun, Run, open_run
from cdmix.study.tally import Tally
from cdmix.study.workers import local_workers, run_in_order

if TYPE_CHECKING:
    from cdmix.study.networks.plan import NetworksPlan

log = logging.getLogger(__name__)


def run(
    config: str | os.PathLike[str] | Mapping[str, Any],
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Run | NetworksRun:
    """Run a study, or carry on with an unfinished one.

    Parameters:
        config: A YAML file, the name of a shipped config, or a mapping with the same keys, which docs/studies.md lists.
            A config that names a method as `module:function` runs that code.
        out: The folder for the results, by default results/<the config's stem>.
        jobs: The number of worker processes, by default one for each core.
        scheduler: The address of a Dask cluster to use instead.
        force: Overwrite another config's results, or files that cdmix did not write.
        progress: Called with the data sets done and in all.

    Returns:
        The run, whose `table` gives mean errors as a DataFrame with a row for each n and a column for each m. A study
        of pairs also has `errors`. One of whole networks has `replicates`, `differences`, `failures` and `calibration`.

    Example:
        >>> import tempfile, cdmix
        >>> config = {"networks": "asia", "methods": "hc", "m": [0, 200], "n": 500}
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cdmix.run(config, out=folder, jobs=1).table("shd", "asia", "hc").shape
        (1, 2)
    """
    check_settings(jobs=jobs)
    if out == "":  # Most likely an unset shell variable, which Path would take for the current folder.
        raise InputError("`out=` is empty. Name a folder, or write . for this one.")
    plan, name = _read_plan(config)
    out = Path("results", name) if out is None else typed_path(out)
    if scheduler is None:
        if isinstance(plan, Plan) and plan.config.sampler == "forward":
            import_pgmpy()  # Once here, for forked workers to inherit.
        workers = local_workers(jobs, plan.data_sets)
    else:
        from cdmix.study.cluster import cluster_workers

        workers = cluster_workers(scheduler, plan.record.versions)

    with workers as parallel, claim(out, plan.record, plan.file_names, force) as folder:
        tally = _new_tally(plan)
        if state := folder.saved_state():
            tally.restore(state)
            log.info(f"Carrying on: {tally.data_sets:,} of {plan.data_sets:,} data sets are done.")
        saver = _Saver(folder, tally)

        def add(result: Any) -> None:
            tally.add(result)
            saver.save_if_due()
            progress(tally.data_sets, plan.data_sets)

        progress(tally.data_sets, plan.data_sets)
        run_in_order(parallel, tally.remaining_tasks(), add)
        folder.save_state(tally.state())
        folder.publish(tally.tables())
    done = open_run(out)
    for note in failure_notes(done) if isinstance(done, NetworksRun) else ():
        log.warning(note)
    return done


def _read_plan(source: str | os.PathLike[str] | Mapping[str, Any]) -> "tuple[Plan | NetworksPlan, str]":
    if isinstance(source, Mapping):
        return _plan_of(parse_config(source), None), "study"
    path = find_config(source)
    config = read_config(path)
    with within(path):
        return _plan_of(config, path.parent), path.stem


def _plan_of(config: Config | NetworksConfig, folder: Path | None) -> "Plan | NetworksPlan":
    if isinstance(config, Config):
        with within("network"):
            network = study_network(config.network, relative_to=folder)
        return Plan(config, network)
    from cdmix.study.networks.plan import NetworksPlan  # Which loads numba.

    with within("networks"):
        networks = {PurePath(name).name: load_network(name, relative_to=folder) for name in config.networks}
        if len(networks) < len(config.networks):
            raise InputError("two of them have the same name. Remove or rename one.")
    return NetworksPlan(config, networks, folder)


def _new_tally(plan: "Plan | NetworksPlan") -> Tally:
    if isinstance(plan, Plan):
        return PairTally(plan)
    from cdmix.study.networks.tally import NetworksTally

    return NetworksTally(plan)


class _Saver:
    """Saves the tally twice a second, or less often where that would take over a twentieth of the time."""

    def __init__(self, folder: RunFolder, tally: Tally) -> None:
        self._folder, self._tally, self._due = folder, tally, 0.0

    def save_if_due(self) -> None:
        started = time.monotonic()
        if started >= self._due:
            self._folder.save_state(self._tally.state())
            self._due = started + max(0.5, 20 * (time.monotonic() - started))
