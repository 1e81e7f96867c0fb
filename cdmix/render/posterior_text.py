"""The tables in which a posterior is printed. In every array, rows are sources and columns are targets."""

from collections.abc import Sequence

import numpy as np

from cdmix.graphs.sample import GraphSample
from cdmix.runtime.arrays import Floats
from cdmix.runtime.results import Listing, Part

_LEAST_SHOWN = 0.05


def probable_arcs(names: Sequence[str], arcs: Floats, paths: Floats, graphs: GraphSample) -> Part:
    arc_marks, path_marks = (np.where(doubts, "?", "") for doubts in (graphs.doubtful_arcs, graphs.doubtful_paths))
    shown = np.argwhere((arcs >= _LEAST_SHOWN) | graphs.doubtful_arcs).tolist()
    rows = [
        (names[a], names[b], f"{arcs[a, b]:.4f}{arc_marks[a, b]}", f"{paths[a, b]:.3f}{path_marks[a, b]}")
        for a, b in sorted(shown, key=lambda at: -round(arcs[*at], 4))
    ]
    footer = f"Every {'other ' * bool(rows)}arc has a probability under {_LEAST_SHOWN}."
    if graphs.doubtful_arcs.any() or graphs.doubtful_paths.any():
        footer += "\n? marks a figure on which the chains disagree."
    return Listing(("from", "to", "arc", "path"), rows, range(4), footer=footer) if rows else footer


def indirect_causes(names: Sequence[str], arcs: Floats, paths: Floats, graphs: GraphSample) -> Part:
    indirect, marks = (paths > 0.5) & (arcs < _LEAST_SHOWN), np.where(graphs.doubtful_paths, "?", "")
    rows = [
        (source, ", ".join(f"{names[b]} {paths[a, b]:.2f}{marks[a, b]}" for b in indirect[a].nonzero()[0]))
        for a, source in enumerate(names)
        if indirect[a].any()
    ]
    return Listing(("from", "other probable paths"), rows, (0, 1)) if rows else ""
