"""Remembering the files that were read, so that no result is written over one.

A file is known by what the system says of it, not by its name, so links and redirections make no difference. It is
remembered for the life of the process, since a program may read its data in one call and write in another.
"""

import os
import stat
from pathlib import Path
from typing import Literal

from cdmix.runtime.errors import InputError

# A program may bring a file up to date with more of what it held. Networks and posteriors count as graphs.
Holds = Literal["cases", "graph"] | None

_read: dict[tuple[int, ...], Holds] = {}


def note_input(descriptor: int, holds: Holds) -> None:
    identity = _identity(os.fstat(descriptor))
    _read[identity] = holds if _read.get(identity, holds) == holds else None


def check_not_input(path: Path, holds: Holds = None) -> None:
    try:
        status = path.stat()
    except OSError:
        return
    identity = _identity(status)
    if stat.S_ISREG(status.st_mode) and identity in _read and (holds is None or _read[identity] != holds):
        raise InputError(f"{path}: this file is one of the inputs, and would be lost. Write to another.")


def _identity(status: os.stat_result) -> tuple[int, ...]:
    # With the size and time, since a new file may be given the number of one that was deleted.
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
