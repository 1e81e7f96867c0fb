"""Read Microsoft's DSC, which is BIF in other words."""

import re
from collections.abc import Iterator

from cdmix.io.networks.bif import network_of
from cdmix.io.networks.bif_layout import Block, Statement, blocks
from cdmix.networks.network import Network

_TITLE = re.compile(r'^[ \t]*belief network[ \t]*(?:"[^"\n]*"|\w*)', re.IGNORECASE | re.MULTILINE)
_TYPE = re.compile(r"type\s*[:=]\s*(discrete\s*\[[^\]]*\])\s*(?:=|choice of)?", re.IGNORECASE)
_ROW = re.compile(r"(\([^)]*\)|default)\s*[:=]", re.IGNORECASE)


def read_dsc(text: str) -> Network:
    found = blocks(_TITLE.sub("", text, count=1), "DSC", ("node", "probability", "properties"))
    return network_of(_as_bif(found), numbered_rows=True)


def _as_bif(found: Iterator[Block]) -> Iterator[Block]:
    for line, keyword, heading, statements in found:
        if keyword == "node":  # Its other statements give a label and a position.
            types = [(at, match) for at, text in statements if (match := _TYPE.match(text))]
            said = [Statement(at, f"type {match[1]}{match.string[match.end() :]}") for at, match in types]
            yield Block(line, "variable", heading, said)
        elif keyword == "probability":
            yield Block(line, keyword, heading, [Statement(at, _row(text, "|" in heading)) for at, text in statements])


def _row(text: str, has_parents: bool) -> str:
    if match := _ROW.match(text):
        return f"{match[1]} {text[match.end() :]}"
    return text if has_parents else f"table {text}"
