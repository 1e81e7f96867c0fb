"""Writing a posterior, in the format that a file's extension names."""

import os
from pathlib import Path
from typing import Any

from cdmix.data.dataset import Dataset
from cdmix.io.destination import check_destination, write_file
from cdmix.io.graphs import GRAPH_FILES, check_output
from cdmix.io.graphs import GRAPH_ONLY as GRAPH_ONLY
from cdmix.io.sheets import as_text, csv_text
from cdmix.runtime.arrays import Floats, Mask
from cdmix.runtime.results import json_text

_PROBABILITIES = (".json", ".csv", ".png", ".svg", ".pdf", *GRAPH_ONLY)
_COLUMNS = {"arc": "arcs", "path": "paths", "arc_error": "arc_errors", "path_error": "path_errors"}


def check_file(path: str | os.PathLike[str], consensus: bool) -> str:
    """Refuse a file that could not be written, before the work. Returns its suffix."""
    suffix = check_destination(Path(path), GRAPH_FILES if consensus else _PROBABILITIES, "graph")
    if consensus:
        check_output(path, is_dag=False)
    return suffix


def write_figures(path: str | os.PathLike[str], suffix: str, result: dict[str, Any]) -> None:
    """`result` is a posterior's JSON."""
    write_file(path, _table(result) if suffix == ".csv" else json_text(result) + "\n", "graph")


def write_heat_map(
    path: str | os.PathLike[str], suffix: str, data: Dataset, arcs: Floats, doubtful: Mask, caption: str
) -> None:
    from cdmix.render.heat_map import heat_map

    manipulated = {name for names in data.targets for name in names}
    image = heat_map(arcs, data.variables, suffix[1:], manipulated=manipulated, doubtful=doubtful, caption=caption)
    write_file(path, image, "graph")


def _table(result: dict[str, Any]) -> str:
    """A row for each ordered pair and each value of ess."""
    rows: list[list[object]] = [["from", "to", "ess", *_COLUMNS, "doubtful"]]
    for figures in (result, *result.get("alternatives", ())):
        doubts = {kind: set(map(tuple, figures[f"doubtful_{kind}s"])) for kind in ("arc", "path")}
        for source, targets in figures["arcs"].items():
            for target in targets:
                values = [figures[key][source][target] for key in _COLUMNS.values()]
                doubtful = " ".join(kind for kind, pairs in doubts.items() if (source, target) in pairs)
                rows.append([as_text(source), as_text(target), figures["ess"], *values, doubtful])
    return csv_text(rows)
