"""Opening the files that people name."""

import gzip
import os
import unicodedata
import zlib
from pathlib import Path

from cdmix.io.inputs import Holds, note_input
from cdmix.runtime.errors import InputError

_PIECE_BYTES = 2**24


def typed_path(path: str | os.PathLike[str]) -> Path:
    """With ~ for the home folder, which no shell expands in `--out=~/results` or in a notebook."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path's own method fails on a name such as ~draft.


def read_bytes(
    path: Path, limit: int, if_larger: str, if_absent: str = "Check the path.", holds: Holds = None
) -> bytes:
    """A file's content, unzipped if its name ends in .gz. The two sentences are remedies. The caller names the file."""
    path = typed_path(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            note_input(file.fileno(), holds)
            # A plain file is then read, or refused, in one step. Pipes and zipped files do not tell their size.
            size, pieces = os.fstat(file.fileno()).st_size, []
            while size <= limit and (piece := file.read(max(size, min(limit + 1, _PIECE_BYTES)))):
                pieces.append(piece)
                size = sum(map(len, pieces))
    except FileNotFoundError, ValueError:
        raise InputError(f"there is no such file. {if_absent}") from None
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise InputError("it is not a whole gzip file. Copy it again, or drop '.gz' if it is plain text.") from None
    except OSError as error:
        raise InputError(f"it cannot be opened ({error.strerror}). Check the path and its permissions.") from None
    if size > limit:
        raise InputError(f"it holds more than the limit of {limit // 10**6:,} MB. {if_larger}")
    return b"".join(pieces)


def utf8_text(content: bytes) -> str:
    """The text, with its accents composed as they are in data."""
    try:
        return unicodedata.normalize("NFC", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise InputError(f"line {line}: the text is not UTF-8. Save the file as UTF-8.") from None


def format_suffix(path: Path) -> str:
    """The extension that names a file's format, before any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
