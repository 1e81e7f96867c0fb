"""Where a report's files go, and writing them without harm to any other file."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from cdmix.io.destination import check_destination, explained, write_file
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import numbered_apart

# Near the start of the page and of each figure, so that a later report can tell them from the user's files.
SIGNATURE = "Written by cdmix report"


def slugs(names: Iterable[str]) -> list[str]:
    """A distinct word for each name, safe in a link and as a file name on any system."""
    found: list[str] = []
    for name in names:
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "run"
        found.append(numbered_apart(stem, "-", found.__contains__))
    return found


def figure_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}-figures")


def check_page(page: Path) -> None:
    """Refuse a bad place before the figures take their time."""
    check_destination(page, (".html", ".htm"))
    with explained(page):
        _check_ours(page)
        folder = figure_folder(page)
        if folder.exists(follow_symlinks=False) and not folder.is_dir():
            raise InputError(f"{folder}: the figures go here, but it is not a folder. Move it, or rename the report.")


def write(page: Path, html: str, figures: Mapping[str, bytes]) -> None:
    folder = figure_folder(page)
    # The page goes last, so that its figures exist once it does. A folder's name need not be valid Unicode.
    files = {folder / name: png for name, png in figures.items()} | {page: html.encode(errors="replace")}
    for path in files:
        with explained(path):
            _check_ours(path)
    with explained(folder):
        folder.mkdir(exist_ok=True)
    for path, content in files.items():
        write_file(path, content)


def _check_ours(path: Path) -> None:
    if not path.exists(follow_symlinks=False):
        return
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(256)
        if not start or SIGNATURE.encode() in start:  # An empty file, as from mktemp, has nothing to lose.
            return
    raise InputError(f"{path}: exists, and `cdmix report` did not write it. Move it, or rename the report.")
