"""A graph as a `from,to,type` table, in both directions."""

import csv
import io
from collections.abc import Iterator

from cdmix.graphs.drawing import Weights, weight_of
from cdmix.graphs.graph import ENDS_OF_TYPE, Edge, Graph
from cdmix.io.graphs.json_format import kind_of
from cdmix.io.sheets import as_text, from_text, write_rows
from cdmix.runtime.errors import InputError, within

_HEADERS = (("from", "to"), ("source", "target"), ("parent", "child"), ("cause", "effect"))
_OTHER_SPELLINGS = {"": "->", "-->": "->", "→": "->", "directed": "->", "---": "--", "undirected": "--"}
_BACKWARD = {"<-": "->", "<--": "->", "<-o": "o->", "--o": "o--"}
_MOST_TITLE_LINES = 20


def graph_csv(graph: Graph, weights: Weights | None = None) -> str:
    """Edges only, since a row for a lone variable would be a false edge to other programs."""
    rows: list[list[object]] = [["from", "to", "type", *["weight"] * bool(weights)]]
    for edge in graph.edges:
        rows.append([as_text(edge.source), as_text(edge.target), edge.type])
        if weights:
            rows[-1].append(weight_of(edge, weights))
    text = io.StringIO()
    write_rows(text, rows)
    return text.getvalue()


def graph_from_csv(text: str) -> Graph:
    """A row with one name declares a variable. Columns besides `from`, `to` and `type` are ignored."""
    variables: set[str] = set()
    edges: dict[frozenset[str], tuple[int, Edge]] = {}
    for line, source, target, type in _rows(io.StringIO(text, newline="").readlines()):
        variables.update(filter(None, (source, target)))
        with within(f"line {line}"):
            if source and target:
                edge = _edge(source, target, type)
                first, other = edges.setdefault(frozenset(edge[:2]), (line, edge))
                if other != edge:
                    fault = "form a cycle" if edge.type == other.type == "->" else "join the same two variables"
                    raise InputError(
                        f"{edge} and line {first}'s {other} {fault}. "
                        "Keep one row, with -- in a `type` column if the edge has no direction."
                    )
            elif type or target:
                raise InputError("the edge lacks one of its ends. Name both, or remove the row.")
    found = [edge for _, edge in edges.values()]
    return Graph.of(kind_of(found), variables, found, edges_only=True)


def _edge(source: str, target: str, typed: str) -> Edge:
    type = _OTHER_SPELLINGS.get(typed.lower(), typed.lower())
    if type in _BACKWARD:
        source, target, type = target, source, _BACKWARD[type]
    if type not in ENDS_OF_TYPE:
        raise InputError(f"'{typed}' is not a type of edge. Use one of {'  '.join(ENDS_OF_TYPE)}")
    if source == target:
        raise InputError(f"the edge joins '{source}' to itself, which is a cycle. Remove it.")
    return Edge.marked(source, target, *ENDS_OF_TYPE[type])


def _rows(lines: list[str]) -> Iterator[tuple[int, str, str, str]]:
    """Each row's line number, source, target and type."""
    start, separator, header, ends = _header(lines)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    line = start
    try:
        for row in reader:
            written = "".join(lines[line : start + reader.line_num])
            is_unclosed = start + reader.line_num > line + 1 and written.count('"') % 2
            first, line, cells = line + 1, start + reader.line_num, [from_text(cell.strip()) for cell in row]
            if any(cells[len(header) :]) or is_unclosed:
                raise InputError(f"line {first}: the row does not fit the header. Check its separators and quotes.")
            if len(cells) == 1 and cells[0]:
                raise InputError(f"line {first}: the row has one cell. Give `from` and `to`, or remove it.")
            if [cell.casefold() for cell in cells] != header:  # Files that were joined repeat their header.
                named = dict(zip(header, cells, strict=False))
                yield first, named.get(ends[0], ""), named.get(ends[1], ""), named.get("type", "")
    except csv.Error as error:
        raise InputError(f"line {start + reader.line_num}: {error}. Check its quotes.") from None


def _header(lines: list[str]) -> tuple[int, str, list[str], tuple[str, str]]:
    """The header's line number, its separator, its cells, and the two that name an edge's ends."""
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], 1):
        for separator in ",;\t":
            cells = [cell.strip().strip('"').strip().casefold() for cell in line.split(separator)]
            for ends in _HEADERS:
                if set(ends) <= set(cells):
                    if any(cells.count(name) > 1 for name in (*ends, "type")):
                        raise InputError(f"line {number}: the header repeats a column. Keep one of each.")
                    return number, separator, cells, ends
    raise InputError("it has no header naming the columns `from` and `to`. Start it with the line: from,to")
