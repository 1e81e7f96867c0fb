"""Load a discrete network, by its standard name or from a file."""

import codecs
import io
import os
from importlib.util import find_spec
from pathlib import Path

from cdmix.io.files import format_suffix, read_bytes, typed_path, utf8_text
from cdmix.io.networks.bif import read_bif
from cdmix.io.networks.dsc import read_dsc
from cdmix.io.networks.hugin import read_hugin
from cdmix.io.networks.xdsl import read_xdsl
from cdmix.io.networks.xml_elements import parse_xml
from cdmix.io.networks.xmlbif import read_xmlbif
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError, suggestion, within

MAX_BYTES = 100_000_000  # After decompression. DIABETES, the longest standard file, has 5.5 million.

_TEXT_READERS = {".bif": read_bif, ".net": read_hugin, ".dsc": read_dsc}
SUFFIXES = (*_TEXT_READERS, ".xmlbif", ".bifxml", ".xml", ".xdsl")
OTHER_FORMATS = {
    ".uai": "UAI",
    ".dne": "Netica DNE",
    ".neta": "Netica",
    ".dsl": "GeNIe DSL",
    ".oobn": "Hugin OOBN",
    ".hkb": "Hugin HKB",
    ".xbl": "BayesiaLab",
}


def load_discrete(source: str | os.PathLike[str], relative_to: Path | None = None) -> Network:
    """Read a standard network such as "alarm", or a BIF, XMLBIF, NET, XDSL or DSC file, perhaps in a folder."""
    path = _find(os.fspath(source), relative_to)
    with within(str(path)):
        suffix = _suffix(path)
        content = _content(path)
        # Weka saves XMLBIF under the suffix .bif.
        if suffix not in _TEXT_READERS or content.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
            root = parse_xml(content)
            if root.tag == "GRAPHML":
                raise InputError("this is GraphML, which holds a graph with no tables. Name it .graphml to read that.")
            return read_xdsl(root) if root.tag == "SMILE" else read_xmlbif(root)
        return _TEXT_READERS[suffix](io.StringIO(utf8_text(content), newline=None).read())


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
            f"'{source}' is neither a standard network nor a network file. " + suggestion(source, sorted(standard))
        )
    return Path(relative_to or "", typed_path(source))


def _suffix(path: Path) -> str:
    suffix = format_suffix(path)
    if suffix in OTHER_FORMATS:
        raise InputError(f"the {OTHER_FORMATS[suffix]} format is not supported. Save the network as BIF or XMLBIF.")
    if suffix not in SUFFIXES:
        raise InputError(
            "this is not a network file's name. Give one that ends in .bif, .xmlbif, .net, .xdsl or .dsc, or in .csv "
            "or .json for a linear network."
        )
    return suffix


def _content(path: Path) -> bytes:
    name = path.name.partition(".")[0].casefold()
    hint = f", or write just '{name}' for the standard network" if name in standard_files() else ""
    return read_bytes(path, MAX_BYTES, "Use a smaller network.", f"Check the path{hint}.", holds="graph")
