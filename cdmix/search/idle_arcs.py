"""Keeping a search away from the arcs of which the cases say nothing.

Equation 8 is indifferent to some of them, so a search would leave them lying about. Others it rewards, since a constant
parent with unseen states thins its child's prior.
"""

from dataclasses import replace

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.graphs.knowledge import Constraints
from cdmix.runtime.names import listed


def without_idle_arcs(constraints: Constraints, data: Dataset) -> Constraints:
    """A constant gets no arcs, and a variable that varies only by being manipulated gets no parents."""
    constant = frozenset(np.flatnonzero(~data.varies).tolist())
    parentless, has_cases = set(constant), True if data.weights is None else data.weights > 0
    for variable in np.flatnonzero(data.set_in.any(axis=1)).tolist():
        left_alone = data.codes[variable, ~data.set_in[variable].take(data.regime) & has_cases]
        if (left_alone == left_alone[:1]).all():
            parentless.add(variable)
    return replace(constraints, parentless=frozenset(parentless), childless=constant)


def idle_notes(constraints: Constraints, data: Dataset) -> list[str]:
    """Those that every case manipulated have a note of their own."""
    constant = [data.variables[i] for i in sorted(constraints.childless)]
    others = (data.variables[i] for i in sorted(constraints.parentless - constraints.childless))
    only_set = [name for name in others if any(name not in names for names in data.targets)]
    return [
        *[f"No edges were sought for {listed(constant)}, which never varied."] * bool(constant),
        *[f"No causes were sought for {listed(only_set)}, which varied only when manipulated."] * bool(only_set),
    ]
