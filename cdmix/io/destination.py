"""The file that `-o` names: checked before the work, and written whole after it."""

import errno
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from cdmix.io.atomic import replacing
from cdmix.io.files import typed_path
from cdmix.io.inputs import Holds, check_not_input
from cdmix.runtime.errors import InputError, RunError


def check_destination(path: Path, suffixes: Collection[str], holds: Holds = None) -> str:
    """Refuse a path that cannot be written, and return which of the suffixes it has."""
    path = typed_path(path)
    suffix = next((suffix for suffix in suffixes if path.name.lower().endswith(suffix)), None)
    if suffix is None:
        raise InputError(f"{path}: the extension names the format. Use one of {', '.join(suffixes)}.")
    with explained(path):
        if path.is_dir():
            raise InputError(f"{path}: this is a folder. Name a file.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder '{path.parent}'. Make it first.")
        check_not_input(path, holds)
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path}: this file is read-only. Write to another.")
        if (path.is_file() or not path.exists()) and not os.access(path.resolve().parent, os.W_OK):
            raise InputError(f"{path}: its folder is read-only. Write elsewhere.")
    return suffix


@contextmanager
def writing(path: Path, holds: Holds = None) -> Iterator[IO[bytes]]:
    """`replacing`, with the system's errors explained, for any file but an input."""
    check_not_input(typed_path(path), holds)
    with explained(path), replacing(typed_path(path), binary=True) as file:
        yield file


def write_file(path: str | os.PathLike[str], content: str | bytes, holds: Holds = None) -> None:
    with writing(Path(path), holds) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the system's errors in writing to `path` into one message."""
    try:
        yield
    except OSError as error:
        kind = RunError if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
        raise kind(f"{path}: {error.strerror}. Write elsewhere.") from None
