"""Writing to a run's folder: one run at a time, nothing overwritten unasked, and nothing left half written."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import filelock
import numpy as np

from cdmix.io.atomic import replacing
from cdmix.io.inputs import check_not_input
from cdmix.io.sheets import write_rows
from cdmix.runtime.errors import InputError, RunError
from cdmix.runtime.names import listed
from cdmix.study.record import Record, differing_keys, parse_record, read_record
from cdmix.study.stored import READY, RECORD, UNFINISHED

_LOCK = ".cdmix-lock"
_CHECKPOINT = UNFINISHED / "checkpoint.npz"
_DRAFT = UNFINISHED / "draft"

log = logging.getLogger(__name__)


class RunFolder:
    """A folder that this run alone may write to. Made by `claim`."""

    def __init__(self, path: Path, record: Record, names: Sequence[str], force: bool) -> None:
        self._path, self._record, self._names, self._force = path, record, names, force

    def saved_state(self) -> dict[str, Any] | None:
        """What an earlier attempt at this study saved."""
        try:
            with np.load(self._path / _CHECKPOINT) as saved:
                state = dict(saved)
            record = parse_record(json.loads(state.pop("record").tobytes()))
        except FileNotFoundError, NotADirectoryError, BadZipFile, EOFError, KeyError, ValueError:
            return None
        same_software, keys = record.software == self._record.software, differing_keys(record, self._record)
        # Work that has to be done again is no loss, so the config of a run begun by 0.1.0 need not name its model.
        if keys and (same_software or keys != ["model"]):
            self._refuse(f"holds unfinished work from another config{_difference(record, keys)}")
        elif same_software:
            return state
        else:
            model = " That used the other `model`." * bool(keys)
            log.info(f"Starting again, because other package versions or other code saved the unfinished work.{model}")
        return None

    def save_state(self, state: Mapping[str, Any]) -> None:
        with self._writing(), replacing(self._path / _CHECKPOINT, binary=True) as file:
            np.savez(file, record=np.frombuffer(self._record.model_dump_json().encode(), np.uint8), **state)

    def publish(self, tables: Mapping[str, Iterable[Sequence[object]]]) -> None:
        """Write every file aside. One rename then makes them the results, so a failure leaves the earlier ones."""
        draft = self._path / _DRAFT
        with self._writing():
            try:
                draft.mkdir(exist_ok=True)
                for name, rows in tables.items():
                    with replacing(draft / name) as file:
                        write_rows(file, rows)
                record = self._record.model_copy(update={"files": {name: _checksum(draft / name) for name in tables}})
                with replacing(draft / RECORD) as file:
                    file.write(record.model_dump_json(indent=2) + "\n")
                self.check_overwriting()  # Again, since a long run gives its user time to save a file here.
                obsolete = self._earlier_files() - {RECORD, *tables}
                draft.rename(self._path / READY)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            self.finish_publishing()
            for name in obsolete:
                (self._path / name).unlink()

    def finish_publishing(self) -> None:
        """Move ready results into place, whether they are this run's or those of one that was killed doing so."""
        shutil.rmtree(self._path / _DRAFT, ignore_errors=True)
        if (self._path / READY).is_dir():
            (self._path / _CHECKPOINT).unlink(missing_ok=True)
            for file in sorted((self._path / READY).iterdir()):
                file.replace(self._path / file.name)
            shutil.rmtree(self._path / UNFINISHED)

    def check_overwriting(self) -> None:
        earlier, ours = self._earlier_record(), self._earlier_files()
        if earlier and (keys := differing_keys(earlier, self._record)):
            self._refuse(f"holds the results of another config{_difference(earlier, keys)}")
        for name in (RECORD, *self._names):
            file = self._path / name
            check_not_input(file)
            if file.is_dir():
                raise InputError(f"{file}: a folder stands where the run writes a file. Choose another `out=`.")
            if file.exists() and name not in ours:
                self._refuse(f"holds {name}, which cdmix did not write or which has been changed since")

    def _earlier_record(self) -> Record | None:
        with suppress(InputError):
            return read_record(self._path / RECORD)
        return None

    def _earlier_files(self) -> set[str]:
        """The files in the folder that are just as an earlier run left them."""
        earlier = self._earlier_record()
        if earlier is None:
            return set()
        named = (file for file in self._path.iterdir() if file.name in earlier.files and file.is_file())
        return {RECORD, *(file.name for file in named if _checksum(file) == earlier.files[file.name])}

    def _refuse(self, problem: str) -> None:
        if not self._force:
            raise InputError(f"{self._path} {problem}. Choose another `out=`, or add `force=True` to overwrite.")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self.explaining_failures():
            (self._path / UNFINISHED).mkdir(exist_ok=True)
            yield

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(
                f"cannot write to {self._path}: {error.strerror}. Put that right, and the same command carries on."
            ) from error


@contextmanager
def claim(path: Path, record: Record, names: Sequence[str], force: bool) -> Iterator[RunFolder]:
    """Lock the folder for the study in `record`, which will write the files `names`."""
    # The system holds the lock, so it ends with the process, however that ends.
    lock, folder = filelock.FileLock(path / _LOCK, blocking=False), RunFolder(path, record, names, force)
    try:
        new_folders = [parent for parent in (path, *path.parents) if not parent.exists()]
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"{path}: another run is writing here. Wait for it, or choose another `out=`.") from None
    except OSError as error:
        reason = "a file has this name" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write to the folder {path}: {reason}. Choose another `out=`.") from None
    try:
        with folder.explaining_failures():
            folder.finish_publishing()
            folder.check_overwriting()
        yield folder
    finally:
        with suppress(OSError):
            (path / _LOCK).unlink()  # While it is held, so that no other run can be holding it.
        lock.release()
        for empty in path / UNFINISHED, *new_folders:
            with suppress(OSError):
                empty.rmdir()


def _difference(earlier: Record, keys: list[str]) -> str:
    return (
        f", which has `model: {earlier.study['model']}`" if keys == ["model"] else f", which differs in {listed(keys)}"
    )


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
