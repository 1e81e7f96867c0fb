"""Predicting from a linear network that may have loops: where it settles once some variables are held."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cdmix.counting.working_scale import WorkingScale, working_scale
from cdmix.data.dataset import Dataset
from cdmix.data.transforms import Transform
from cdmix.effects.question import States, checked_level, number_of, tails
from cdmix.feedback.precision import weight_errors
from cdmix.feedback.rows import Rows
from cdmix.feedback.search import fitted
from cdmix.feedback.system import System
from cdmix.graphs.graph import Graph
from cdmix.graphs.traversal import reachable
from cdmix.networks.linear import LinearNetwork
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.results import Listing, Part, Result

_FEWEST_DRAWS, _MOST_DRAWS, _WORK = 200, 1000, 10**9
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(21)


@dataclass(frozen=True, repr=False)
class Equilibrium(Result):
    """The `mean` of `target` when `do` is set and `given` is then seen, and the `interval` of that mean."""

    target: str
    do: dict[str, float]
    given: dict[str, float]
    mean: float
    interval: tuple[float, float]
    level: float
    notes: tuple[str, ...]
    basis: str = "equilibrium"

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"interval": list(self.interval), "notes": list(self.notes)}

    def _parts(self) -> Iterator[Part]:
        terms = [*(f"do {a}={x:g}" for a, x in self.do.items()), *(f"{a}={x:g}" for a, x in self.given.items())]
        row = [f"{self.mean:.5g}", f"{self.interval[0]:.5g} to {self.interval[1]:.5g}"]
        title = f"Mean of {self.target}{' | ' * bool(terms)}{', '.join(terms)}"
        yield Listing(["mean", f"{100 * self.level:g}% interval"], [row], title=title)
        yield "\n".join(self.notes)


def equilibrium(
    data: Dataset, graph: Graph, target: str, setting: States, seeing: States, level: float, seed: int
) -> Equilibrium:
    """The graph's own weights are used if it has them. The cases supply what it lacks, and the interval."""
    for edge in (edge for edge in graph.edges if edge.type != "->"):
        raise InputError(f"the edge {edge} is not an arc. In a graph with loops, give each direction its own ->.")
    target, do, given, level = (
        data.find(str(target)),
        _numbers(data, setting),
        _numbers(data, seeing),
        checked_level(level),
    )
    if len({target, *do, *given}) <= len(do) + len(given):
        raise InputError("a variable is named twice among the target, `do=` and `given=`. Keep one.")
    data = data.select({target, *do, *given, *graph.variables})
    scale, recorded = working_scale(data), graph.details.get("transforms") or {}
    weighted = bool(graph.weights) and (not recorded or recorded == scale.described())
    if weighted and not recorded:
        scale = WorkingScale.in_units(data)
    arcs = [(data.index[data.find(edge.source)], data.index[data.find(edge.target)]) for edge in graph.edges]
    system = fitted(Rows.of(data, scale), arcs)
    network = _as_given(graph, data, system) if weighted else system.network(data.variables)
    network.check_stable()
    network.check_stable(do)
    held, seen = ({data.index[a]: _working(scale, a, x) for a, x in values.items()} for values in (do, given))
    means = _means(network, system, data.index[target], held, seen, scale.transforms.get(target, Transform()), seed)
    low, high = np.quantile(means[1:], tails(level)).tolist()
    source = "the graph's weights" if weighted else "weights fitted to the cases"
    note = f"This is the equilibrium of a linear network, with {source}. The interval assumes that its arcs are right."
    return Equilibrium(target, do, given, float(means[0]), (low, high), level, (note, *scale.notes()))


def _numbers(data: Dataset, typed: States) -> dict[str, float]:
    if not isinstance(typed, Mapping | None):
        raise InputError(f"{typed!r} gives no numbers. Write it as {{'X': 1.5}}.")
    return dict(sorted((data.find(str(name)), number_of(name, value)) for name, value in (typed or {}).items()))


def _as_given(graph: Graph, data: Dataset, system: System) -> LinearNetwork:
    own = LinearNetwork.of_graph(graph)
    weights = {(data.find(a), data.find(b)): weight for (a, b), weight in own.weights.items()}
    filled = system.network(data.variables, LinearNetwork(weights, variables=data.variables).matrix).equations()
    for key, values in filled.items():
        values |= {data.find(name): value for name, value in (graph.details.get(key) or {}).items()}
    return LinearNetwork(weights, filled["intercepts"], filled["noise"], data.variables)


def _working(scale: WorkingScale, name: str, value: float) -> float:
    transform = scale.transforms.get(name, Transform())
    if not transform.covers(value):
        raise InputError(f"'{name}' is modelled as {transform}, which has no value at {value:g}. Choose another.")
    return float(transform.forward(value))


def _means(
    network: LinearNetwork,
    system: System,
    target: int,
    held: Mapping[int, float],
    seen: Mapping[int, float],
    transform: Transform,
    seed: int,
) -> Floats:
    """The target's mean under the network, and then under networks that differ from it as far as the cases allow."""
    parents = [[] if j in held else np.flatnonzero(column).tolist() for j, column in enumerate(network.matrix.T)]
    kept = np.array(sorted(reachable([target, *seen], parents.__getitem__)))
    free, ends = ~np.isin(kept, list(held)), np.searchsorted(kept, [target, *seen])
    draws, random = int(np.clip(_WORK / len(kept) ** 3, _FEWEST_DRAWS, _MOST_DRAWS)), np.random.default_rng(seed)
    rows, (arcs, errors) = system.equations[0].rows, weight_errors(system, draws, random)
    inside = np.isin(arcs, kept).all(axis=1)
    errors = (errors * rows.spread[arcs[:, 1]] / rows.spread[arcs[:, 0]])[:, inside]
    causes, effects = np.searchsorted(kept, arcs[inside].T)
    # An equation is known best at the means of its cases, so that is what a weight's error turns it about.
    pivots = np.array([(rows.centre + rows.spread * system.equations[j].means)[kept] for j in kept])
    noise = network.noise[kept] * free
    spreads = noise / np.sqrt([max(system.equations[j].cases, 1) for j in kept])
    matrix, values = network.matrix[np.ix_(kept, kept)], [held.get(j, 0) for j in kept]
    means = np.empty(draws + 1)
    for draw in range(draws + 1):
        change, intercepts = np.zeros_like(matrix), network.intercepts[kept]
        if draw:
            change[causes, effects] = errors[draw - 1]
            intercepts += spreads * random.standard_normal(len(kept)) - (pivots.T * change).sum(axis=0)
        reach = np.linalg.solve(np.eye(len(kept)) - (matrix + change) * free, np.eye(len(kept))[:, ends])
        mean, covariance = np.where(free, intercepts, values) @ reach, (reach.T * noise**2) @ reach
        slopes = np.linalg.pinv(covariance[1:, 1:]) @ covariance[0, 1:] if seen else np.zeros(0)
        centre = mean[0] + slopes @ (np.array(list(seen.values())) - mean[1:])
        deviation = np.sqrt(max(covariance[0, 0] - slopes @ covariance[0, 1:], 0))
        means[draw] = transform.back(centre + deviation * _NODES) @ _NODE_WEIGHTS / _NODE_WEIGHTS.sum()
    return means
