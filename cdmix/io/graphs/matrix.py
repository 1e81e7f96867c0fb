"""A graph as an adjacency matrix, with a row for each cause."""

import logging

from cdmix.graphs.graph import Graph
from cdmix.io.graphs.edges import Written, graph_of
from cdmix.io.sheets import NUMBER
from cdmix.runtime.errors import InputError

_WORDS = {"": 0.0, "false": 0.0, "true": 1.0}

log = logging.getLogger(__name__)


def is_matrix(header: list[str], first_row: list[str]) -> bool:
    """Names above numbers. The row may start with one of the names."""
    cells = first_row[1:] if first_row and (first_row[0] in header or "" in header[:1]) else first_row
    # A row of numbers alone is no header, unless it counts the columns after an empty corner, as pandas does.
    named = len(set(header) - {""}) > 1 and not NUMBER.fullmatch(header[0])
    fits = len(header) - 1 <= len(cells) and any(first_row)
    return named and fits and all(_value(cell) is not None for cell in cells)


def graph_from_matrix(header: list[str], rows: list[tuple[int, list[str]]]) -> Graph:
    names = [name for name in header if name]
    labels = [cells[0] for _, cells in rows]
    if len(names) == len(rows) + 1 and sorted(labels) == sorted(names[1:]):  # The corner holds a word.
        names = names[1:]
    if len(set(names)) != len(names) or len(names) != len(rows):
        raise InputError(
            f"it has {len(rows):,} rows of numbers under {len(set(names)):,} different names, so it is no adjacency "
            "matrix. Give each variable one row and one column, or list the edges under the header: from,to"
        )
    is_labelled = any(label in names or _value(label) is None for label in labels if label)
    if is_labelled and (strange := set(names).difference(labels)):
        raise InputError(f"'{min(strange)}' has a column but no row. Name the rows as the columns are named.")
    # Without names of their own, rows may still be numbered, under an empty corner.
    skipped = int(is_labelled or not header[0])
    arcs: dict[tuple[str, str], float] = {}
    for source, (line, cells) in zip(labels if is_labelled else names, rows, strict=True):
        values = cells[skipped:]
        if len(values) < len(names) or any(values[len(names) :]):
            raise InputError(f"line {line}: the row does not fit the header. Give one number for each variable.")
        for target, cell in zip(names, values, strict=False):
            if cell != "0" and (value := _value(cell)) != 0:
                if value is None:
                    raise InputError(f"line {line}: '{cell}' is not a number. Write 1 for an arc, and 0 for none.")
                arcs[source, target] = value
    if set(arcs.values()) - {1} and (both := next(((a, b) for a, b in arcs if (b, a) in arcs), None)):
        raise InputError(
            f"the matrix has numbers other than 0 and 1, and links '{both[0]}' and '{both[1]}' both ways, so it may "
            "hold probabilities or codes for edge marks. Write 1 for each arc and 0 for none, or give Tetrad's text."
        )
    graph = graph_of((Written(*arc) for arc in arcs), names, complete=True)
    if example := next((edge for edge in graph.edges if edge.type == "->"), None):
        log.info("The matrix was read with a row for each cause, as in %s. Transpose it if that is wrong.", example)
    return graph


def _value(cell: str) -> float | None:
    return float(cell) if NUMBER.fullmatch(cell) else _WORDS.get(cell.lower())
