"""Writing a posterior, in the format that a file's extension names."""

import io
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from cdmix.io.destination import check_destination, writing
from cdmix.io.graphs import check_output, write_graph
from cdmix.io.sheets import as_text, write_rows

if TYPE_CHECKING:
    from cdmix.api.posterior_result import Posterior

_GRAPH_ONLY = (".dot", ".gv")
_PROBABILITIES = (".json", ".csv", ".png", ".svg", ".pdf", *_GRAPH_ONLY)
_CONSENSUS = (".json", ".csv", ".png", ".svg", *_GRAPH_ONLY)
_COLUMNS = {"arc": "arcs", "path": "paths", "arc_error": "arc_errors", "path_error": "path_errors"}


def check_file(path: str | os.PathLike[str], consensus: bool) -> str:
    """Refuse a file that could not be written, before the work. Returns its suffix."""
    suffix = check_destination(Path(path), _CONSENSUS if consensus else _PROBABILITIES, "graph")
    if consensus:
        check_output(path, is_dag=False)
    return suffix


def write_posterior(result: "Posterior", path: str | os.PathLike[str], consensus: bool) -> None:
    suffix = check_file(path, consensus)
    if consensus or suffix in _GRAPH_ONLY:
        graph, weights = result.consensus()
        write_graph(graph, path, weights=weights)
        return
    if suffix == ".json":
        content = (json.dumps(result.to_json(), indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()
    else:
        content = _table(result).encode() if suffix == ".csv" else _picture(result, suffix[1:])
    with writing(Path(path), "graph") as file:
        file.write(content)


def _table(result: "Posterior") -> str:
    """A row for each ordered pair and each value of ess."""
    rows: list[list[object]] = [["from", "to", "ess", *_COLUMNS, "doubtful"]]
    for figures in (each.to_json() for each in result.by_ess):
        doubts = {kind: set(map(tuple, figures[f"doubtful_{kind}s"])) for kind in ("arc", "path")}
        for source, targets in figures["arcs"].items():
            for target in targets:
                values = [figures[key][source][target] for key in _COLUMNS.values()]
                doubtful = " ".join(kind for kind, pairs in doubts.items() if (source, target) in pairs)
                rows.append([as_text(source), as_text(target), figures["ess"], *values, doubtful])
    text = io.StringIO()
    write_rows(text, rows)
    return text.getvalue()


def _picture(result: "Posterior", format: str) -> bytes:
    from cdmix.render.heat_map import heat_map

    return heat_map(
        result.arc_estimate.probability,
        result.data.variables,
        format,
        manipulated={name for names in result.data.targets for name in names},
        doubtful=result.graphs.doubtful_arcs,
        caption=result.summary().splitlines()[0],
    )
