"""bnlearn's model strings, such as [A][B|A][C|A:B]."""

import re

from cdmix.graphs.graph import Graph
from cdmix.io.graphs.edges import Written, graph_of
from cdmix.runtime.errors import InputError

_FAMILY = re.compile(r"\[([^][|]+)(?:\|([^][|]+))?\]\s*")
_PRINTED_VALUE = re.compile(r'(?:\[1\] )?"(.*)"', re.DOTALL)
_PRINTED_NETWORK = re.compile(r"^  model:\n(.*?)^  nodes:", re.DOTALL | re.MULTILINE)


def is_model_string(text: str) -> bool:
    return bool(re.match(r"\[[^][]+\]\s*(?:\[|$)", _bare(text)))


def graph_from_model_string(text: str) -> Graph:
    text = _bare(text)
    if text == "[partially directed graph]" or text == "[undirected graph]":
        raise InputError("bnlearn has no model string for undirected edges. Save write.csv(arcs(graph)) instead.")
    if rest := _FAMILY.sub("", text):
        raise InputError(f"cannot read '{rest[:40]}' in the model string. Write it as in [A][B|A][C|A:B].")
    families = [(child.strip(), parents) for child, parents in _FAMILY.findall(text)]
    edges = [Written(name.strip(), child, "->") for child, given in families if given for name in given.split(":")]
    names = {child for child, _ in families}
    if unknown := {edge.source for edge in edges} - names:
        raise InputError(f"the parent '{min(unknown)}' has no brackets of its own. Add them, or correct its name.")
    return graph_of(edges, names, complete=True)


def _bare(text: str) -> str:
    """The string, without what R prints around it."""
    printed = _PRINTED_VALUE.fullmatch(text.strip()) or _PRINTED_NETWORK.search(text)
    return (printed[1] if printed else text).strip()
