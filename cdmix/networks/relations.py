"""How the two variables of a pair are causally related."""

import numpy as np
from numpy.typing import NDArray

from cdmix.networks.network import Network
from cdmix.runtime.arrays import Ints, Mask

# The first three are the paper's H1, H2 and H3.
RELATIONS = ("x_causes_y", "y_causes_x", "unrelated", "x_causes_y_confounded", "y_causes_x_confounded", "confounded")
UNRELATED = RELATIONS.index("unrelated")


def relation_matrix(network: Network) -> NDArray[np.int8]:
    """The index in RELATIONS of each pair [x, y] of `network.variables`, and -1 on the diagonal.

    A pair is confounded if some variable reaches X by a path that avoids Y, and Y by a path that avoids X.
    """
    index = {name: i for i, name in enumerate(network.variables)}
    arcs = [(index[parent], index[child]) for child in network.order for parent in network.parents[child]]
    caused_by = np.zeros((len(index), len(index)), dtype=bool)
    for parent, child in arcs:
        caused_by[child] |= caused_by[parent]
        caused_by[child, parent] = True
    causes = np.ascontiguousarray(caused_by.T)

    # bypassed[y, x]: some ancestor of x reaches y without passing through x.
    bypassed = np.zeros_like(causes)
    for parent, child in arcs:
        reached = bypassed[parent] | causes[parent]
        reached[parent] = False
        bypassed[child] |= reached

    relations = relation_codes(causes, caused_by, np.where(causes, bypassed.T, bypassed))
    np.fill_diagonal(relations, -1)
    return np.asarray(relations, dtype=np.int8)


def relation_codes(x_causes_y: Mask, y_causes_x: Mask, confounded: Mask) -> Ints:
    """Places in RELATIONS."""
    return np.asarray(np.where(x_causes_y, 0, np.where(y_causes_x, 1, UNRELATED)) + 3 * confounded)
