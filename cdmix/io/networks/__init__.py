"""Load a network, by its standard name or from a file."""

import codecs
import io
import os
from importlib.util import find_spec
from pathlib import Path

from cdmix.io.files import read_bytes, typed_path, utf8_text
from cdmix.io.networks.bif import read_bif
from cdmix.io.networks.xmlbif import read_xmlbif
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError, suggestion, within

MAX_BYTES = 100_000_000  # After decompression. DIABETES, the longest standard file, has 5.5 million.

_SUFFIXES = (".bif", ".xmlbif", ".bifxml", ".xml")
_OTHER_FORMATS = {".net": "Hugin NET", ".dsc": "DSC", ".xdsl": "GeNIe XDSL", ".uai": "UAI", ".dne": "Netica DNE"}


def standard_networks() -> list[str]:
    """The names that `load_network` accepts in place of a path."""
    return sorted(standard_files())


def load_network(source: str | os.PathLike[str], relative_to: Path | None = None) -> Network:
    """Read a standard network such as "alarm", or a BIF or XMLBIF file, whose path may be relative to a folder."""
    path = _find(os.fspath(source), relative_to)
    with within(str(path)):
        suffix = _suffix(path)
        content = _content(path)
        # Weka saves XMLBIF under the suffix .bif.
        if suffix != ".bif" or content.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
            return read_xmlbif(content)
        return read_bif(io.StringIO(utf8_text(content), newline=None).read())


def standard_files() -> dict[str, Path]:
    # find_spec locates pgmpy without the second that importing it takes.
    spec = find_spec("pgmpy")
    if not (spec and spec.origin):
        raise ModuleNotFoundError("The standard networks come with pgmpy. Install it.", name="pgmpy")
    folder = Path(spec.origin).parent / "utils" / "example_models"
    return {path.name.removesuffix(".bif.gz"): path for path in folder.glob("*.bif.gz")}


def _find(source: str, relative_to: Path | None) -> Path:
    standard = standard_files()
    if (name := source.strip().casefold()) in standard:
        return standard[name]
    if not any(mark in source for mark in (".", "/", os.sep)):
        raise InputError(
            f"'{source}' is neither a standard network nor a .bif or .xmlbif file. "
            + suggestion(source, sorted(standard))
        )
    return Path(relative_to or "", typed_path(source))


def _suffix(path: Path) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _OTHER_FORMATS:
        raise InputError(f"the {_OTHER_FORMATS[suffix]} format is not supported. Save the network as BIF or XMLBIF.")
    if suffix not in _SUFFIXES:
        raise InputError("this is not the name of a network file. Give one that ends in .bif or .xmlbif.")
    return suffix


def _content(path: Path) -> bytes:
    name = path.name.partition(".")[0].casefold()
    hint = f", or write just '{name}' for the standard network" if name in standard_files() else ""
    return read_bytes(path, MAX_BYTES, "Use a smaller network.", f"Check the path{hint}.", holds="graph")
