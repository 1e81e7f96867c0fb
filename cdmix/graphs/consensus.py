"""The one graph that sums up the probabilities of arcs."""

from collections.abc import Sequence

import numpy as np

from cdmix.runtime.arrays import Floats

TIE = 1e-6
_LEAST_LEAD = 0.1  # Of an arc over its reverse. Under this, an arrow would show a coin toss.


def consensus_edges(names: Sequence[str], arcs: Floats, errors: Floats) -> dict[tuple[str, str, str], float]:
    """The edges that are more probable than not, and the probability of each.

    An edge is `--` where neither direction is probable, or they nearly tie. The whole need not be a DAG.
    """
    directed, either = (arcs > 0.5 + 2 * errors + TIE) & (arcs - arcs.T > _LEAST_LEAD), arcs + arcs.T
    undirected = np.triu(either > 0.5 + TIE) & ~directed & ~directed.T
    edges = {(names[a], names[b], "->"): float(arcs[a, b]) for a, b in np.argwhere(directed)}
    return edges | {(names[a], names[b], "--"): float(either[a, b]) for a, b in np.argwhere(undirected)}
