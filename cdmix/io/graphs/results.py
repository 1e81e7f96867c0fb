"""The graphs in what `posterior` and `local` write."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from cdmix.graphs.consensus import consensus_edges
from cdmix.graphs.graph import Graph
from cdmix.runtime.errors import InputError

POSTERIOR_COLUMNS = ("from", "to", "arc", "arc_error")

log = logging.getLogger(__name__)


def graph_from_posterior(found: Mapping[str, Any]) -> Graph:
    """The consensus graph. The probabilities stay in its details, under "arcs"."""
    with _written_by("posterior"):
        names = sorted(found["arcs"])
        arcs, errors = (
            np.array([[float(found[key][a][b]) if a != b else 0 for b in names] for a in names]).reshape(len(names), -1)
            for key in ("arcs", "arc_errors")
        )
        graph = Graph.of("cpdag", names, consensus_edges(names, arcs, errors), targets=())
    if not ((arcs >= 0) & (arcs <= 1) & (errors >= 0)).all():
        raise InputError("its arcs' probabilities are not all between 0 and 1. Run `posterior` again.")
    log.info("The posterior was read as its consensus graph, of the edges that are more probable than not.")
    return replace(graph, details={"arcs": found["arcs"]})


def graph_from_posterior_table(rows: Sequence[Mapping[str, str]]) -> Graph:
    """The rows for the first value of ess."""
    found: dict[str, dict[str, dict[str, float]]] = {"arcs": {}, "arc_errors": {}}
    with _written_by("posterior"):
        for row in rows:
            if row.get("ess") == rows[0].get("ess"):
                for key, table in found.items():
                    table.setdefault(row["from"], {})[row["to"]] = float(row[key[:-1]].replace(",", "."))
                    table.setdefault(row["to"], {})
    return graph_from_posterior(found)


def graph_from_local(found: Mapping[str, Any]) -> Graph:
    """From what `local` prints as JSON, which leaves out the manipulations."""
    from cdmix.constraint.local.result import Member, Neighbourhood

    with _written_by("local"):
        members, dropped = (tuple(Member(**member) for member in found[key]) for key in ("members", "dropped"))
        graph = Neighbourhood(found["target"], found["method"], members, dropped=dropped).graph
        "".join(graph.variables).encode()  # Fails unless every name is text.
    return replace(graph, targets=(), details={key: found[key] for key in ("target", "method")})


@contextmanager
def _written_by(command: str) -> Iterator[None]:
    try:
        yield
    except LookupError, TypeError, ValueError, OverflowError:
        raise InputError(f"it is not all of what `{command}` wrote, nor a list of 'edges'. Write it again.") from None
