"""A linear Gaussian network, which may have loops. Its cases are its equilibria."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.graphs.traversal import loops
from cdmix.networks.base import BaseNetwork
from cdmix.networks.sampling import checked_request, read_manipulation
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name, listed

# A name or names to randomise, or a mapping from each name to its number, with None for a random one.
LinearManipulation = str | Iterable[str] | Mapping[str, float | str | None]

MOST_VARIABLES = 5000
_LARGEST = 1e100  # Squares of what is drawn must stay finite.
_DIGITS = 12  # Every program reads a number of so few digits back exactly.
_BLOCK_CELLS = 2**22


class LinearNetwork(BaseNetwork[LinearManipulation]):
    """Each variable is its intercept, plus the weighted sum of its parents, plus normal noise. It may have loops.

    Args:
        weights: A number for each arc (cause, effect).
        intercepts: A number for each variable whose intercept is not 0.
        noise: The standard deviation of each variable's noise, where that is not 1.
        variables: Any that have no arc.

    Attributes:
        variables, arcs, graph: The sorted names, each (cause, effect), and both as a `Graph`.
        matrix, intercepts, noise: Arrays in the order of `variables`. In `matrix`, each row is a cause.

    Example:
        >>> loop = cdmix.LinearNetwork({("X", "Y"): 0.8, ("Y", "X"): -0.5}, noise={"Y": 2})
        >>> loop.sample(100, manipulate={"X": 1.5})
        <Dataset of 2 variables and 100 cases, 100 experimental>
    """

    def __init__(
        self,
        weights: Mapping[tuple[str, str], float],
        intercepts: Mapping[str, float] | None = None,
        noise: Mapping[str, float] | None = None,
        variables: Iterable[str] = (),
    ) -> None:
        self.variables = tuple(sorted(set(variables).union(*weights)))
        if not 0 < len(self.variables) <= MOST_VARIABLES:
            raise InputError(f"the network has {len(self.variables):,} variables. Give from 1 to {MOST_VARIABLES:,}.")
        self.index = {name: i for i, name in enumerate(self.variables)}
        self.weights = {arc: _number(weights[arc], f"the weight of {' -> '.join(arc)}") for arc in sorted(weights)}
        self.weights = {arc: weight for arc, weight in self.weights.items() if weight}
        self.matrix = np.zeros((len(self.variables),) * 2)
        for (cause, effect), weight in self.weights.items():
            self.matrix[self.index[cause], self.index[effect]] = weight
        self.parents = {name: tuple(own) for name, own in self.graph.parents().items()}
        self.intercepts, self.noise = self._each(intercepts, "intercepts", 0), self._each(noise, "noise", 1)
        if (self.noise < 0).any():
            raise InputError("'noise' holds standard deviations, and one is negative. Correct it.")

    @classmethod
    def of_graph(cls, graph: Graph) -> Self:
        """From a graph's weights, and the `intercepts` and `noise` among its details."""
        for edge in graph.edges:
            arcs = {"->": [edge[:2]], "--": [edge[:2], edge[1::-1]]}.get(edge.type)
            if arcs is None or not all(arc in graph.weights for arc in arcs):
                raise InputError(
                    f"{edge} is not an arc with a weight. Give a table of from,to,weight, what `learn` writes with "
                    "`method='cyclic'`, or a discrete network as BIF."
                )
        return cls(graph.weights, graph.details.get("intercepts"), graph.details.get("noise"), graph.variables)

    @property
    def arcs(self) -> list[tuple[str, str]]:
        return list(self.weights)

    @cached_property
    def loops(self) -> list[list[str]]:
        """The sets of variables that all affect each other."""
        return loops(self.weights)

    @cached_property
    def graph(self) -> Graph:
        return Graph.of("cyclic" if self.loops else "dag", self.variables, self.weights, weights=self.weights)

    def equations(self) -> dict[str, dict[str, float]]:
        """What a graph's details need, beside its weights, to hold the whole network."""
        both = {"intercepts": self.intercepts, "noise": self.noise}
        return {key: dict(zip(self.variables, values.tolist(), strict=True)) for key, values in both.items()}

    @cached_property
    def checksum(self) -> str:
        return hashlib.sha256(json.dumps([list(self.weights.items()), self.equations()]).encode()).hexdigest()

    @cached_property
    def total_effects(self) -> Floats:
        """How far each [source, variable] moves at equilibrium when the source's noise is one more."""
        self.check_stable()
        effects = np.asarray(np.linalg.inv(np.eye(len(self.variables)) - self.matrix), float)
        if not (np.abs(effects) < _LARGEST).all():
            raise InputError("the weights multiply to numbers too large to work with. Make them smaller.")
        return effects

    @cached_property
    def means(self) -> Floats:
        return self.intercepts @ self.total_effects

    @cached_property
    def deviations(self) -> Floats:
        """Each variable's standard deviation when nothing is manipulated."""
        return np.asarray(np.linalg.norm(self.noise[:, None] * self.total_effects, axis=0))

    def check_stable(self, manipulated: Collection[str] = ()) -> None:
        """Refuse feedback that grows at each turn, once the arcs into the manipulated variables are cut."""
        for loop in self._strong_loops:
            free = [name for name in loop if name not in manipulated]
            if free and (gain := spectral_radius(self._among(free))) >= 1 - 1e-9:
                setting = f"with {listed(sorted(manipulated))} set, " if manipulated else ""
                raise InputError(
                    f"{setting}the network is unstable, and has no equilibrium: feedback among {listed(free)} "
                    f"multiplies a disturbance by {gain:.3g} at each step. That must be below 1. Check the weights."
                )

    def draw(self, groups: Sequence[tuple[LinearManipulation, int]], hide: str | Iterable[str], seed: int) -> Dataset:
        """A randomised variable keeps its natural mean and spread."""
        settings = [self.settings(manipulation) for manipulation, _ in groups]
        sizes, hidden = checked_request(self.variables, settings, [size for _, size in groups], hide, seed)
        random, count = np.random.default_rng(int(seed or 0)), len(self.variables)
        values, step, end = np.empty((count, sum(sizes))), _BLOCK_CELLS // count, 0
        for setting, size in zip(settings, sizes, strict=True):
            self.check_stable(setting)
            start, end = end, end + size
            for first in range(start, end, step):
                draws = random.standard_normal((min(step, end - first), count))
                values[:, first : first + len(draws)] = self._equilibria(draws, setting).T
        columns = {name: column for name, column in zip(self.variables, values, strict=True) if name not in hidden}
        regime = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        return Dataset(dict.fromkeys(columns), columns, settings, regime)

    def settings(self, manipulation: LinearManipulation) -> dict[str, float | None]:
        settings = read_manipulation(manipulation, self.index, lambda name, x: _number(x, f"the value of '{name}'"))
        return dict(sorted(settings.items()))

    def _equilibria(self, draws: Floats, setting: Mapping[str, float | None]) -> Floats:
        """A target is held at its value by the push that takes it there, so that one inverse serves all experiments."""
        targets, effects = [self.index[name] for name in setting], self.total_effects
        fixed = np.array(list(setting.values()), dtype=float)
        held = np.where(np.isnan(fixed), self.means[targets] + self.deviations[targets] * draws[:, targets], fixed)
        cases: Floats = (self.intercepts + self.noise * draws) @ effects
        cases += (held - cases[:, targets]) @ np.linalg.solve(effects[np.ix_(targets, targets)], effects[targets])
        cases[:, targets] = held
        largest = np.abs(cases).max(axis=0)
        scale = 10.0 ** np.minimum(_DIGITS - np.ceil(np.log10(np.where(largest > 0, largest, 1))), 300)
        cases = np.rint(cases * scale) / scale
        cases[:, targets] = np.where(np.isnan(fixed), cases[:, targets], fixed)
        return np.asarray(cases)

    @cached_property
    def _strong_loops(self) -> list[list[str]]:
        """The others are stable whatever the signs of their weights, and so under every manipulation."""
        return [loop for loop in self.loops if spectral_radius(np.abs(self._among(loop))) >= 1 - 1e-9]

    def _among(self, names: Sequence[str]) -> Floats:
        places = [self.index[name] for name in names]
        return self.matrix[np.ix_(places, places)]

    def _each(self, given: Any, what: str, default: float) -> Floats:
        if not isinstance(given, Mapping | None):
            raise InputError(f"'{what}' must map names to numbers. Correct it.")
        values = np.full(len(self.variables), float(default))
        for name, value in (given or {}).items():
            place = self.index[find_name(str(name), self.index, "a variable of the network")]
            values[place] = _number(value, f"'{name}' in '{what}'")
        return values


def spectral_radius(matrix: Floats) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max())


def _number(given: Any, what: str) -> float:
    try:
        if isinstance(given, Real | str) and abs(float(given)) < _LARGEST:
            return float(given)
    except ValueError, OverflowError:
        pass
    raise InputError(f"{what} is {given!r}. Give a number, such as 1.5.")
