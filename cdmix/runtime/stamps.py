"""A digest of all the source that a file's compiled code can depend on: functions, constants and types alike."""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]

# Compiled code picks the methods of these packages' types from its arguments, and so runs files that it never imports.
_DISPATCHED = ("cdmix/scores",)

# Parsing the files would take longer than loading their compiled code. The linter forbids relative imports.
_IMPORT = re.compile(r"\n *(?:from|import) (cdmix[\w.]*)(?: import (\([^)]*\)|.*))?")


@cache
def stamp(file: Path) -> bytes:
    """It changes with the file, and with any file of cdmix that it imports, directly or not."""
    reached, waiting = set(), {file}
    while waiting:
        reached |= waiting
        waiting = {used for each in waiting for used in _read(each)[1]} - reached
    return hashlib.sha256(b"".join(sorted(_read(each)[0] for each in reached))).digest()


@cache
def _read(file: Path) -> tuple[bytes, set[Path]]:
    """A file's own digest, and the files that it uses."""
    source = file.read_text(encoding="utf-8", errors="replace")
    used = {found for module, names in _IMPORT.findall("\n" + source) for found in _files(module, names)}
    for package in _DISPATCHED:
        if file.is_relative_to(_ROOT / package):
            used.update(_package(package))
    return hashlib.sha256(source.encode()).digest(), used


def _files(module: str, names: str) -> list[Path]:
    """The files behind `from module import names`. A package's names may be modules themselves."""
    file = _file(module)
    inside = re.findall(r"\w+", names) if file and file.name == "__init__.py" else []
    return [found for found in (file, *(_file(f"{module}.{name}") for name in inside)) if found]


@cache
def _file(module: str) -> Path | None:
    path = module.replace(".", "/")
    return next((file for end in (".py", "/__init__.py") if (file := _ROOT / (path + end)).is_file()), None)


@cache
def _package(folder: str) -> list[Path]:
    return list((_ROOT / folder).rglob("*.py"))
