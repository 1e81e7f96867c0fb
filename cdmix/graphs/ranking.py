"""How well an estimate ranks the true arcs."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from cdmix.graphs.graph import Graph
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError

Ranking = dict[str, dict[str, float]]


def ranking_of(graph: Graph) -> Ranking | None:
    """A number for each [from][to]: the graph's `arcs`, or else the sizes of its weights."""
    if (arcs := graph.details.get("arcs")) is None:
        sizes: Ranking = {}
        for (source, target), weight in graph.weights.items():
            sizes.setdefault(source, {})[target] = abs(weight)
        return sizes or None
    if isinstance(arcs, Mapping) and all(isinstance(row, Mapping) for row in arcs.values()):
        ranking = {a: {b: number for b, number in row.items() if b != a} for a, row in arcs.items()}
        numbers = [number for row in ranking.values() for number in row.values()]
        if all(issubclass(kind, Real) for kind in set(map(type, numbers))) and all(abs(n) < 1e300 for n in numbers):
            return ranking
    raise InputError("'arcs' must give a number for each arc, as {from: {to: number}}. Correct it.")


def average_precision(true: Graph, guess: Graph) -> float | None:
    """The mean, over the true arcs, of the precision among all arcs that rank at least as high.

    Arcs that are not ranked tie for last. A true `--` counts both ways.
    """
    if true.kind in ("pag", "ancestral") or (ranking := ranking_of(guess)) is None:
        return None
    index = {name: i for i, name in enumerate(guess.variables)}
    scores = np.full((len(index), len(index)), -np.inf)
    for source, row in ranking.items():
        scores[index[source], [index[target] for target in row]] = list(row.values())
    arcs = [*(edge[:2] for edge in true.edges), *(edge[1::-1] for edge in true.edges if edge.type == "--")]
    hits = np.sort([-scores[index[a], index[b]] for a, b in arcs if a in index and b in index])
    every = np.sort(-scores[~np.eye(len(index), dtype=bool)])
    return float((hits.searchsorted(hits, "right") / every.searchsorted(hits, "right")).mean()) if len(hits) else None


def as_ranking(names: Sequence[str], numbers: Floats) -> Ranking:
    """From a matrix by [from, to], without its diagonal."""
    rows = zip(names, numbers.tolist(), strict=True)
    return {a: {b: number for b, number in zip(names, row, strict=True) if b != a} for a, row in rows}
