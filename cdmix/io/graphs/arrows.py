"""Graphs written one edge a line: Tetrad's text, and what `learn` prints."""

import re

from cdmix.graphs.graph import Graph
from cdmix.io.graphs.edges import ENDS, Written, graph_of
from cdmix.runtime.errors import InputError

_ARROW = re.compile(f"[ \t]({'|'.join(re.escape(type) for type in ENDS if not type.isalpha())})[ \t]")
_NODES = re.compile(r"^[ \t]*Graph Nodes:", re.IGNORECASE | re.MULTILINE)
_WEIGHT = re.compile(r"(.+)  ([+-]\d{1,3}(?:\.\d+)?(?:e[+-]\d\d)?)")
_SUMMARY = re.compile(r"[\w ]+ of [\d,]+ variables? and [\d,]+ edges?\.")


def is_tetrad(text: str) -> bool:
    return bool(_NODES.search(text))


def graph_from_tetrad(text: str) -> Graph:
    if len(_NODES.findall(text)) > 1:
        raise InputError("it holds more than one of Tetrad's graphs. Keep one in each file.")
    sections: dict[str, list[tuple[int, str]]] = {}
    section: list[tuple[int, str]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.endswith(":") or line.startswith("Ambiguous triples"):
            section = sections.setdefault(line.lower(), [])
        elif line:
            section.append((number, line))
    if not {"graph nodes:", "graph edges:"} <= set(sections):
        raise InputError("Tetrad's text needs the lines 'Graph Nodes:' and 'Graph Edges:'. Check that it is complete.")
    nodes = ";".join(line for _, line in sections["graph nodes:"])
    written = re.split(";" if ";" in nodes else "," if "," in nodes else r"\s", nodes)
    names = {_visible(name) for name in written if name.strip()}
    return graph_of((_tetrad_edge(*line, names) for line in sections["graph edges:"]), names, complete=True)


def is_arrows(text: str) -> bool:
    first = text.lstrip().partition("\n")[0]
    return bool(_SUMMARY.match(first) or _ARROW.search(first))


def graph_from_arrows(text: str) -> Graph:
    """`learn` indents the evidence under an edge, and ends the list with a summary."""
    lines = text.split("\n")
    summary = next((number for number, line in enumerate(lines) if _SUMMARY.match(line)), None)
    kept = [(number, line) for number, line in enumerate(lines[:summary], 1) if line.strip()]
    edges = (_arrow(number, line) for number, line in kept if not (summary and line.startswith("    ")))
    return graph_of(map(_weighted, edges))


def _weighted(edge: Written) -> Written:
    """A linear network's arc is printed with its weight after it."""
    parts = _WEIGHT.fullmatch(edge.target)
    return edge._replace(target=parts[1], weight=float(parts[2])) if parts else edge


def _arrow(number: int, line: str) -> Written:
    parts = [part.strip() for part in _ARROW.split(line.strip())]
    if len(parts) != 3:
        raise InputError(f"line {number}: this is not one edge. Write one on each line, as in: A -> B")
    return Written(parts[0], parts[2], parts[1], number)


def _tetrad_edge(number: int, line: str, names: set[str]) -> Written:
    """After an edge may come its properties in a PAG, and its frequencies in a bootstrap."""
    edge = _arrow(number, re.sub(r"^\d+\.\s", "", line.partition(" [")[0]))
    source, target = _visible(edge.source), edge.target
    while _visible(target) not in names and target[-3:] in (" dd", " nl", " pd", " pl"):
        target = target[:-3].rstrip()
    if unknown := {source, _visible(target)} - names:
        raise InputError(f"line {number}: '{min(unknown)}' is not under 'Graph Nodes:'. Add it there, or correct it.")
    return edge._replace(source=source, target=_visible(target))


def _visible(name: str) -> str:
    """Tetrad puts a latent variable in parentheses."""
    name = name.strip()
    return name[1:-1] if name.startswith("(") and name.endswith(")") else name
