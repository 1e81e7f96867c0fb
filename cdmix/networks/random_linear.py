"""Random linear networks, known by names such as `linear-n50-d4-s1`."""

import re

import numpy as np

from cdmix.graphs.traversal import loops
from cdmix.networks.linear import MOST_VARIABLES, LinearNetwork, spectral_radius
from cdmix.runtime.arrays import Floats, Mask
from cdmix.runtime.errors import InputError

_NAME = re.compile(r"(linear|cyclic)-n(\d{1,9})(?:-d(\d{1,9}(?:\.\d+)?))?(?:-s(\d{1,19}))?")
_DEGREE = 2
_GAIN = 0.9  # Of the strongest feedback, were all its weights positive.


def is_random_name(name: str) -> bool:
    """Whether this is meant as one, though it may be mistyped."""
    return bool(re.fullmatch(r"(linear|cyclic)([-:][\w:,=-]*(\.\d[\w-]*)?)?", name.strip().casefold()))


def named_network(name: str) -> LinearNetwork:
    if not (parts := _NAME.fullmatch(name.strip().casefold())):
        raise InputError(
            f"'{name}' names no random network. Write linear-n50-d4-s1 for 50 variables, a mean degree of 4 and the "
            "seed 1, or cyclic-n50-d4-s1 for one with loops."
        )
    size, cyclic = int(parts[2]), parts[1] == "cyclic"
    if not 2 <= size <= MOST_VARIABLES:
        raise InputError(f"'{name}' has {size:,} variables. Give from 2 to {MOST_VARIABLES:,}.")
    least, most = (4 / size, min(2 * (size - 1), 100)) if cyclic else (0, min(size - 1, 100))
    degree = float(parts[3] or min(_DEGREE, most))
    if not least <= degree <= most:
        raise InputError(f"'{name}' has a mean degree of {degree:g}. Give one from {least:g} to {most:g}.")
    return random_network(size, degree, int(parts[4] or 0), cyclic)


def random_network(size: int, degree: float, seed: int, cyclic: bool) -> LinearNetwork:
    """Arcs fall evenly among the pairs. Each variable's spread is drawn last, so it says nothing of the graph."""
    random, count = np.random.default_rng([seed, size, cyclic]), round(size * degree / 2)
    signs = random.choice([-1, 1], (size, size))
    if cyclic:
        matrix = _damped(_arcs_with_loop(random, size, count) * signs * random.uniform(0.3, 0.9, (size, size)))
        noise = np.ones(size)
    else:
        arcs = _chosen(random, np.triu(np.ones((size, size), bool), 1), count)
        matrix, noise = _standardised(arcs * signs * random.uniform(0.5, 1.5, (size, size)))
    deviations = np.linalg.norm(noise[:, None] * np.linalg.inv(np.eye(size) - matrix), axis=0)
    units = 2 ** random.uniform(-1, 1, size) / deviations
    names = [f"X{number + 1:0{len(str(size))}}" for number in random.permutation(size)]
    weights = {(names[a], names[b]): _short(matrix[a, b] * units[b] / units[a]) for a, b in np.argwhere(matrix)}
    return LinearNetwork(weights, None, dict(zip(names, map(_short, noise * units), strict=True)), names)


def _short(value: float) -> float:
    """Without the last digits, which differ between machines."""
    return float(f"{value:.4g}")


def _chosen(random: np.random.Generator, allowed: Mask, count: int) -> Mask:
    arcs = np.zeros_like(allowed)
    arcs.flat[random.choice(np.flatnonzero(allowed), count, replace=False)] = True
    return arcs


def _arcs_with_loop(random: np.random.Generator, size: int, count: int) -> Mask:
    """One short loop is planted, since a sparse graph may have none by chance."""
    ring = np.arange(random.integers(2, min(size, count, 4) + 1))
    planted = np.zeros((size, size), bool)
    planted[ring, np.roll(ring, 1)] = True
    return planted | _chosen(random, ~(planted | np.eye(size, dtype=bool)), count - len(ring))


def _damped(matrix: Floats) -> Floats:
    for loop in loops(np.argwhere(matrix).tolist()):
        within = np.ix_(loop, loop)
        matrix[within] *= min(1, _GAIN / spectral_radius(np.abs(matrix[within])))
    return matrix


def _standardised(matrix: Floats) -> tuple[Floats, Floats]:
    """Each variable is scaled before it acts, or late ones would be almost free of noise (Ormaniec et al. 2025)."""
    loadings, noise = np.eye(len(matrix)), np.ones(len(matrix))
    for child in range(len(matrix)):
        parents = np.flatnonzero(matrix[:, child])
        loadings[child] += matrix[parents, child] @ loadings[parents]
        noise[child] /= np.linalg.norm(loadings[child])
        loadings[child] *= noise[child]
    return matrix * noise, noise
