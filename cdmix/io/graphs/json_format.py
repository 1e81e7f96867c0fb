"""A graph as JSON, in both directions."""

import json
from typing import Any, get_args

from cdmix.data.regime import target_sets
from cdmix.graphs.graph import ENDS_OF_TYPE, JSON_FORMAT, Graph, Kind
from cdmix.io.graphs.edges import as_weight, kind_of
from cdmix.runtime.errors import InputError

_KEYS = ("format", "kind", "variables", "targets", "edges", "log_score", "notes")


def parse_json(content: bytes) -> dict[str, Any]:
    if not content.strip():
        raise InputError("it is empty. Give a file that `cdmix learn` wrote.")
    try:
        found = json.loads(content)
        json.dumps(found, ensure_ascii=False).encode()  # An escape can spell half a character, which cannot be printed.
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not JSON ({error.msg}). Correct it there.") from None
    except ValueError, RecursionError:
        raise InputError("this is not JSON in UTF-8. Give a file that `cdmix learn` wrote.") from None
    if not isinstance(found, dict):
        raise InputError("it holds no JSON object. Give a file that `cdmix learn` wrote.")
    return found


def graph_from_json(found: dict[str, Any]) -> Graph:
    """Only `edges` is required, so that other programs can write the file easily."""
    if found.get("format", JSON_FORMAT) not in (JSON_FORMAT, str(JSON_FORMAT)):
        raise InputError(f"it has format {found['format']!r}, and this version reads {JSON_FORMAT}. Upgrade cdmix.")
    if not isinstance(found.get("edges"), list):
        raise InputError("it has no list of 'edges'. Give a file that `cdmix learn` wrote.")
    edges = [_edge(edge, number) for number, edge in enumerate(found["edges"], 1)]
    kind = found.get("kind", kind_of(edges))
    if kind not in get_args(Kind):
        raise InputError(f"'kind' is {kind!r}. Use one of {', '.join(get_args(Kind))}.")
    if kind == "dag" and any(type != "->" for _, _, type in edges):
        raise InputError(f"'kind' is '{kind}', but the types of its edges make it a {kind_of(edges)}. Correct one.")
    targets, log_score = found.get("targets", [[]]), found.get("log_score")
    if not isinstance(targets, list) or not isinstance(log_score, int | float | None):
        raise InputError("'targets' must be a list of lists, and 'log_score' a number. Correct them.")
    graph = Graph.of(
        kind,
        _texts(found.get("variables", []), "'variables'"),
        edges,
        targets=target_sets(_texts(names, "each of 'targets'") for names in targets),
        log_score=log_score,
        notes=tuple(_texts(found.get("notes", []), "'notes'")),
        details={key: value for key, value in found.items() if key not in _KEYS},
        signs={
            frozenset((edge["from"], edge["to"])): edge["sign"]
            for edge in found["edges"]
            if edge.get("sign") in ("+", "-")
        },
        weights=_weights(found["edges"]),
        edges_only="variables" not in found and "targets" not in found,
    )
    if "variables" in found and (unknown := set().union(*graph.targets).difference(graph.variables)):
        raise InputError(f"'targets' has '{min(unknown)}', which is not one of its 'variables'. Correct one.")
    return graph


def _edge(edge: Any, number: int) -> tuple[str, str, str]:
    match {"type": "->"} | edge if isinstance(edge, dict) else None:
        case {"from": str(source), "to": str(target), "type": str(type)} if type in ENDS_OF_TYPE:
            return source, target, type
    raise InputError(f"edge {number} needs names in 'from' and 'to', and a 'type' among {' '.join(ENDS_OF_TYPE)}.")


def _weights(edges: list[dict[str, Any]]) -> dict[tuple[str, str], float]:
    given = {(edge["from"], edge["to"]): as_weight(edge.get("weight")) for edge in edges}
    return {arc: weight for arc, weight in given.items() if weight is not None}


def _texts(value: Any, what: str) -> list[str]:
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise InputError(f"{what} must be a list of texts in quotes. Correct it.")
    return value
