"""Writing a file so that it is either whole or untouched."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any


@contextmanager
def replacing(path: Path, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path`, or of what it links to, once the block has ended without an error."""
    options: dict[str, Any] = {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8", "newline": ""}
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        with path.open(**options) as file:
            yield file
        return
    path = path.resolve()
    with _removed_after(path.with_name(f".cdmix-{os.urandom(8).hex()}.tmp")) as draft:
        with draft.open(**options) as file:
            if path.exists():
                _copy_permissions(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _copy_permissions(path: Path, draft: Path) -> None:
    status = path.stat()
    for owner in (-1, status.st_gid), (status.st_uid, -1):
        with suppress(AttributeError, OSError):  # Windows has no owners, and only root may give a file away.
            os.chown(draft, *owner)
    with suppress(PermissionError):  # Some network and FAT disks have no modes.
        shutil.copymode(path, draft)


@contextmanager
def _removed_after(draft: Path) -> Iterator[Path]:
    """Even after SIGTERM, which by default ends Python with no clean-up."""

    def terminate(number: int, frame: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    ours = threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if ours:
        signal.signal(signal.SIGTERM, terminate)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
