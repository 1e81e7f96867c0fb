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
    """The run in a folder, if there is one, and then the runs in its subfolders."""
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
    """The tables of a run, or of a folder of runs, in the paper's layout: as text, markdown, latex or csv."""
    return format_runs(open_runs(folder), format)
