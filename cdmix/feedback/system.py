"""The weights of a whole network, and what its loops add to the likelihood.

A regime's density has the factor det(I - B), where B lacks the arcs into its targets. With T = (I - B)⁻¹ for the whole
network, that is det(I - B) det T[targets, targets], so one matrix serves all regimes.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg.blas import dger

from cdmix.feedback.equation import Equation
from cdmix.feedback.rows import Rows
from cdmix.networks.linear import LinearNetwork
from cdmix.runtime.arrays import Floats, Ints

_NEAREST_SINGULAR = 1e-4


class System:
    """`matrix` is [cause, effect], and `effects` is T."""

    def __init__(self, rows: Rows) -> None:
        size = len(rows.values)
        self.equations = [Equation(rows, child) for child in range(size)]
        self.parents: list[list[int]] = [[] for _ in range(size)]
        self.matrix, self.effects, self._log_determinant = np.zeros((size, size)), np.eye(size), 0.0
        self.cases: dict[tuple[int, ...], float] = defaultdict(float)  # For each set of targets.
        for held, cases in zip(rows.held.T, np.bincount(rows.regime, rows.cases), strict=True):
            self.cases[tuple(np.flatnonzero(held).tolist())] += cases
        self._all_cases = sum(self.cases.values())
        by_size = defaultdict(list)
        for targets in filter(None, self.cases):
            by_size[len(targets)].append(targets)
        self._sets = [(np.array(sets), np.array([self.cases[one] for one in sets])) for sets in by_size.values()]

    def weights(self, child: int) -> Floats:
        return self.matrix[self.parents[child], child]

    def set_equation(self, child: int, parents: Sequence[int], weights: Floats) -> bool:
        """False, and no change, if a loop's gain would pass through 1."""
        column = np.zeros(len(self.matrix))
        column[list(parents)] = weights
        change = column - self.matrix[:, child]
        changed = np.flatnonzero(change)
        inflow = self.effects[:, changed] @ change[changed]
        if not (factor := 1 - inflow[child]) > _NEAREST_SINGULAR:
            return False
        if len(changed):  # Sherman and Morrison's formula, in place.
            dger(1 / factor, self.effects[child].copy(), inflow, a=self.effects.T, overwrite_a=True)
        self._log_determinant += math.log(factor)
        self.parents[child], self.matrix[:, child] = list(parents), column
        return True

    def set_equations(self, equations: Mapping[int, tuple[Sequence[int], Floats]]) -> None:
        """The old ones go first, since a mixture of old and new may have a loop that neither has."""
        for child in list(equations)[1:]:
            self.set_equation(child, [], np.zeros(0))
        for child, equation in equations.items():
            self.set_equation(child, *equation)

    def log_jacobian(self) -> float:
        total = self._all_cases * self._log_determinant
        for sets, cases in self._sets:
            blocks = self._blocks(sets)
            determinants = blocks.ravel() if sets.shape[1] == 1 else np.linalg.det(blocks)
            total += cases @ np.log(np.maximum(determinants, 1e-300))
        return float(total)

    def response(self, child: int) -> Floats:
        """How far each variable moves when the child is moved by 1, on average in the cases that do not set it."""
        own, pushes = self.effects[child], np.zeros(len(self.matrix))
        for sets, cases in self._sets:
            # What must be taken off each target's noise to hold it still.
            blocks, moved = self._blocks(sets), own[sets]
            holding = (
                moved / blocks[:, 0] if sets.shape[1] == 1 else np.linalg.solve(blocks.mT, moved[..., None])[..., 0]
            )
            pushes += np.bincount(sets.ravel(), (holding * cases[:, None]).ravel(), len(pushes))
        total = self._all_cases * own - pushes @ self.effects  # The cases that set the child cancel.
        if not total[child] > 1e-6:
            return np.eye(1, len(total), child).ravel()
        return np.asarray(total / total[child])

    def network(self, names: Sequence[str], matrix: Floats | None = None) -> LinearNetwork:
        """In the variables' own units, as is any `matrix` of other weights.

        A variable that was never left alone keeps the spread that it was given.
        """
        rows, intercepts, noise = self.equations[0].rows, {}, {}
        matrix = self.matrix * rows.spread / rows.spread[:, None] if matrix is None else matrix
        for j, (name, equation) in enumerate(zip(names, self.equations, strict=True)):
            means = rows.centre + rows.spread * equation.means
            variance = equation.noise(self.parents[j], self.weights(j)) * equation.varies[j]
            intercepts[name] = _rounded(means[j] - means @ matrix[:, j])
            noise[name] = _rounded(rows.spread[j] * math.sqrt(variance if equation.cases else rows.values[j].any()))
        weights = {(names[a], names[b]): _rounded(matrix[a, b]) for a, b in np.argwhere(matrix)}
        return LinearNetwork(weights, intercepts, noise, names)

    def _blocks(self, sets: Ints) -> Floats:
        return np.asarray(self.effects[sets[:, :, None], sets[:, None, :]])


def _rounded(value: float) -> float:
    return float(f"{value:.10g}")
