"""Opening finished runs."""

import logging
import os
from pathlib import Path

from cdmix.io.files import typed_path
from cdmix.runtime.errors import InputError
from cdmix.study.networks.results import NetworksResults
from cdmix.study.record import PairsRecord, read_record
from cdmix.study.stored import RECORD, UNFINISHED, PairsResults, newest
from cdmix.study.tables import format_runs

log = logging.getLogger(__name__)


class Run(PairsResults):
    """A study of pairs. A notebook shows its tables."""

    def _repr_markdown_(self) -> str:
        return format_runs([self], "markdown")


class NetworksRun(NetworksResults):
    """A study of whole networks. A notebook shows its tables."""

    def _repr_markdown_(self) -> str:
        return format_runs([self], "markdown")


def open_run(folder: Path) -> Run | NetworksRun:
    record = read_record(newest(folder, RECORD))
    return Run(folder, record) if isinstance(record, PairsRecord) else NetworksRun(folder, record)


def open_runs(folder: str | os.PathLike[str]) -> list[Run | NetworksRun]:
    """Open finished runs. This never imports the code that their configs name.

    Parameters:
        folder: A run's folder, or a folder of runs, of which the unfinished ones are left out.

    Returns:
        The run in the folder, if there is one, and then those in its subfolders, each as `cdmix.run` returns it.

    Example:
        >>> import tempfile, cdmix
        >>> config = {"networks": "asia", "methods": "hc", "m": 0, "n": 500}
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     run = cdmix.run(config, out=f"{folder}/first", jobs=1)
        ...     cdmix.open_runs(folder)
        [<Run first: hc on asia>]
    """
    folder = typed_path(folder)
    try:
        folders = [path for path in (folder, *sorted(folder.iterdir())) if path.is_dir() and os.access(path, os.X_OK)]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Give the folder of a run, or a folder of runs.") from None
    finished = [path for path in folders if newest(path, RECORD).exists()]
    for path in folders:
        if path not in finished and (path / UNFINISHED).exists():
            problem = f"{path}: its run has not finished. Give the same `cdmix run` command again to carry on."
            if not finished:
                raise InputError(problem)
            log.info(f"Leaving out {problem}")
    if not finished:
        raise InputError(f"{folder}: no {RECORD} in it or in its subfolders. Make a run with `cdmix run`.")
    return list(map(open_run, finished))


def tables(folder: str | os.PathLike[str], *, format: str = "text") -> str:
    """Lay out the results of finished runs as tables.

    Parameters:
        folder: A run's folder, or a folder of runs.
        format: `text`, `markdown`, `latex`, or `csv` with a row for each cell.

    Returns:
        The text of all the tables.

    Example:
        >>> import tempfile, cdmix
        >>> config = {"networks": "asia", "methods": "hc", "m": 0, "n": 500}
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     run = cdmix.run(config, out=f"{folder}/first", jobs=1)
        ...     cdmix.tables(folder, format="markdown").splitlines()[0]
        '## first'
    """
    return format_runs(open_runs(folder), format)
