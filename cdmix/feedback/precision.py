"""How precisely the cases fix the weights of a given network."""

import numpy as np
from scipy.linalg import block_diag

from cdmix.feedback.system import System
from cdmix.graphs.traversal import loops
from cdmix.runtime.arrays import Floats, Ints


def weight_errors(system: System, draws: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Each arc as [cause, effect], and [draw, arc] errors in its weight, from the curvature of the likelihood."""
    arcs = np.array([(i, j) for j, parents in enumerate(system.parents) for i in parents], np.int64).reshape(-1, 2)
    information = block_diag(*(_of_equation(system, child) for child in range(len(system.parents))))
    for loop in loops(arcs.tolist()):
        inside = np.flatnonzero(np.isin(arcs, loop).all(axis=1))
        information[np.ix_(inside, inside)] += _of_loop(system, loop, arcs[inside])
    sizes, directions = np.linalg.eigh(information)
    # Where the cases say nothing, a weight is still unlikely to be many standard deviations.
    return arcs, random.standard_normal((draws, len(arcs))) @ (
        directions / np.sqrt(np.maximum(sizes, 1))
    ) @ directions.T


def _of_equation(system: System, child: int) -> Floats:
    equation, family = system.equations[child], [child, *system.parents[child]]
    gram, contrast = equation.products(family)[:, family], np.append(1, -system.weights(child))
    slope, squares = (gram @ contrast)[1:], contrast @ gram @ contrast
    return np.asarray(equation.cases * (gram[1:, 1:] / squares - 2 * np.outer(slope, slope) / squares**2))


def _of_loop(system: System, loop: list[int], arcs: Ints) -> Floats:
    """Minus the second derivatives of the log determinants."""
    causes, effects = np.searchsorted(loop, arcs.T)
    total = np.zeros((len(arcs), len(arcs)))
    for targets, cases in system.cases.items():
        free = ~np.isin(loop, targets)
        inverse = np.linalg.inv(np.eye(len(loop)) - system.matrix[np.ix_(loop, loop)] * free)
        onward = inverse[np.ix_(effects, causes)] * free[effects, None]
        total += cases * onward * onward.T
    return total
