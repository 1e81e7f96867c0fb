"""Drawing the gaps again, each given the rest of its row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from cdmix.completion.filling import Filling
from cdmix.completion.mechanisms import Held, Layout, Mechanism
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.drawing import places_at

_CANDIDATES = 12  # For a continuous gap.
_MOST_JOINT_STATES = 64
_MOST_AT_ONCE = 2**18  # Candidates times rows.


class Gibbs:
    """A network over the filling. Only the families that touch a gap are fitted."""

    def __init__(self, filling: Filling, layouts: Sequence[Layout], rng: Generator) -> None:
        self.filling, self.rng = filling, rng
        self._layouts = [layout for layout in layouts if not filling.gaps.keys().isdisjoint(layout.members)]
        self._touching: dict[int, list[int]] = defaultdict(list)
        for layout in self._layouts:
            for member in layout.members:
                self._touching[member].append(layout.child)
        self.mechanisms: dict[int, Mechanism] = {}
        self._blocks = list(self._chosen_blocks())

    def draw_parameters(self) -> None:
        self.mechanisms = {layout.child: Mechanism(self.filling, layout, self.rng) for layout in self._layouts}

    def sweep(self) -> None:
        for block, rows in self._blocks:
            candidates, logs = self.weighed(block, rows)
            chosen = places_at(np.exp(logs - logs.max(axis=0)), self.rng.random(len(rows))), np.arange(len(rows))
            for variable, values in candidates.items():
                self.filling.columns[variable][rows] = np.broadcast_to(values, logs.shape)[chosen]

    def weighed(self, block: Sequence[int], rows: Ints) -> tuple[Held, Floats]:
        """Candidates for the block's values, and their log weights, by [candidate, row].

        Discrete variables try every state. A continuous one tries its present value, first, and draws given its
        parents, so only its children weigh them. Either way, choosing by weight keeps the posterior as it is.
        """
        children = sorted({child for variable in block for child in self._touching[variable]})
        candidates: Held
        if all(sizes := [self.filling.sizes[i] for i in block]):
            candidates = dict(zip(block, np.indices(sizes).reshape(len(block), -1, 1), strict=True))
        else:
            values = self.mechanisms[block[0]].proposed(rows, self.rng.standard_normal((_CANDIDATES, len(rows))))
            values[0] = self.filling.columns[block[0]][rows]
            candidates = {block[0]: values}
            children.remove(block[0])
        logs = np.zeros((len(candidates[block[0]]), len(rows)))
        for child in children:
            logs += self.mechanisms[child].log_density(rows, candidates)
        return candidates, logs

    def _chosen_blocks(self) -> Iterator[tuple[tuple[int, ...], Ints]]:
        """Each variable alone, and each arc's two ends together, since one may all but decide the other."""
        gaps, sizes = self.filling.gaps, self.filling.sizes
        arcs = [(parent, layout.child) for layout in self._layouts for parent in layout.members[1:]]
        pairs = [(a, b) for a, b in arcs if a in gaps and b in gaps and 0 < sizes[a] * sizes[b] <= _MOST_JOINT_STATES]
        for block in (*((variable,) for variable in gaps), *pairs):
            rows = np.flatnonzero(gaps[block[0]] & gaps[block[-1]])
            step = max(1, _MOST_AT_ONCE // max(_MOST_JOINT_STATES, sizes[block[0]]))
            yield from ((block, rows[start : start + step]) for start in range(0, len(rows), step))
