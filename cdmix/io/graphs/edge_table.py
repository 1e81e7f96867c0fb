"""A graph as a `from,to,type` table, in both directions."""

import logging
from collections.abc import Collection, Iterable, Iterator

from cdmix.graphs.drawing import Weights, weight_of
from cdmix.graphs.graph import Graph
from cdmix.io.graphs.edges import ENDS, Written, as_weight, graph_of
from cdmix.io.graphs.results import POSTERIOR_COLUMNS, graph_from_posterior_table
from cdmix.io.sheets import NUMBER, as_text, csv_text
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import listed

Row = dict[str, str]

_HEADERS = (("from", "to"), ("source", "target"), ("parent", "child"), ("cause", "effect"), ("v", "w"))
_COUNTERS = ("", "id", "index", "unnamed: 0")  # Where a 0 is only the first row.
_DENIALS = ("false", "f", "no", "n", "none", "absent")

log = logging.getLogger(__name__)


def graph_csv(graph: Graph, weights: Weights | None = None) -> str:
    """Edges only, since a row for a lone variable would be a false edge to other programs."""
    weights = weights or graph.weights
    rows: list[list[object]] = [["from", "to", "type", *["weight"] * bool(weights)]]
    for edge in graph.edges:
        rows.append([as_text(edge.source), as_text(edge.target), edge.type])
        if weights:
            rows[-1].append(weight_of(edge, weights))
    return csv_text(rows)


def end_columns(header: list[str]) -> tuple[str, str] | None:
    """The two columns that name an edge's ends."""
    columns = {cell.casefold() for cell in header}
    return next((ends for ends in _HEADERS if columns.issuperset(ends)), None)


def graph_from_edge_table(header_line: int, header: list[str], cells: Iterable[tuple[int, list[str]]]) -> Graph:
    """A row with one name declares a variable."""
    columns, ends = [cell.casefold() for cell in header], end_columns(header) or _HEADERS[0]
    if any(columns.count(name) > 1 for name in columns if name):
        raise InputError(f"line {header_line}: the header repeats a column. Keep one of each.")
    rows = dict(_named(columns, cells))
    if set(POSTERIOR_COLUMNS) <= set(columns):
        return graph_from_posterior_table(list(rows.values()))
    type_column = _type_column([name for name in dict.fromkeys(columns) if name not in ends], rows.values())
    others = [name for name in columns if name not in (*ends, *_COUNTERS, type_column)]
    edges, variables = [], set[str]()
    for line, row in rows.items():
        type = "" if type_column is None else row[type_column]
        edge = Written(row[ends[0]], row[ends[1]], type, line, _number(row.get("weight", "")))
        variables.update(filter(None, edge[:2]))
        if not (edge.source and edge.target):
            if edge.type or edge.target or row.get("weight"):
                raise InputError(f"line {line}: the edge lacks one of its ends. Name both, or remove the row.")
        elif _is_present(edge, {name: row[name] for name in others}):
            edges.append(edge)
    _check_unranked(edges, rows, others)
    if ignored := [name for name in others if name != "weight"]:
        log.info("Each row was read as an edge, whatever it holds under %s.", listed(ignored))
    return graph_of(edges, variables)


def _named(columns: list[str], rows: Iterable[tuple[int, list[str]]]) -> Iterator[tuple[int, Row]]:
    for line, cells in rows:
        if any(cells[len(columns) :]):
            raise InputError(f"line {line}: the row does not fit the header. Check its separators and quotes.")
        if len(cells) == 1:
            raise InputError(f"line {line}: the row has one cell. Give `from` and `to`, or remove it.")
        if [cell.casefold() for cell in cells] != columns:  # Files that were joined repeat their header.
            yield line, dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))


def _type_column(columns: list[str], rows: Collection[Row]) -> str | None:
    """Whatever it is called, a column that holds an arrow gives the edges' types."""
    found = [name for name in columns if name == "type" or any(row[name].lower() in ENDS for row in rows)]
    if len(found) > 1:
        raise InputError(f"both '{found[0]}' and '{found[1]}' could give the types of the edges. Keep one.")
    return found[0] if found else None


def _number(cell: str) -> float | None:
    plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return as_weight(float(plain)) if NUMBER.fullmatch(plain) else None


def _is_present(edge: Written, others: Row) -> bool:
    for column, cell in others.items():
        is_zero = _number(cell) == 0
        if column == "weight":
            if is_zero and (not edge.type or edge.type.isalpha()):  # An arrow in the row outweighs it.
                return False
        elif is_zero or cell.lower() in _DENIALS:
            raise InputError(
                f"line {edge.line}: '{column}' is {cell}, which may mean that there is no edge, or no direction. "
                "Keep only the rows that are edges, and remove that column."
            )
    return True


def _check_unranked(edges: list[Written], rows: dict[int, Row], others: list[str]) -> None:
    """A table that rates both directions of an edge lists candidates, and is not yet a graph."""
    lines = {edge[:2]: edge.line or 0 for edge in edges if not edge.type}
    if len(lines) <= 2 or not all((target, source) in lines for source, target in lines):
        others = [name for name in others if name != "weight"]  # These are the effects in a loop.
    for (source, target), line in lines.items():
        back = lines.get((target, source), line)
        for column in others:
            if rows[line][column] != rows[back][column]:
                raise InputError(
                    f"lines {line} and {back} join '{source}' and '{target}' both ways, and differ in '{column}'. "
                    "Keep only the rows that are edges, and remove that column."
                )
