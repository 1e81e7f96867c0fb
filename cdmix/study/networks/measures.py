"""How far a learner's answer is from the truth."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cdmix.api.compare import compare
from cdmix.api.posterior_result import Posterior
from cdmix.graphs.alignment import aligned
from cdmix.graphs.graph import Graph
from cdmix.graphs.projection import maximal_ancestral_graph
from cdmix.graphs.traversal import reachable
from cdmix.io.graphs import read_graph
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import listed
from cdmix.study.networks.cases import Population
from cdmix.study.terms import PROBABILITY_BINS


class Verdict(NamedTuple):
    graph: Graph
    measures: dict[str, float]
    calibration: Floats | None  # For each bin: its arcs, the sum of their probabilities, and how many are true.


class Judge:
    def __init__(self, population: Population) -> None:
        self._truth, self._measured = read_graph(population.network), tuple(sorted(population.measured))
        self._visible = maximal_ancestral_graph(self._truth, self._measured) if population.hidden else self._truth
        self._parents = population.network.parents

    def verdict(self, answer: Any, targets: tuple[tuple[str, ...], ...]) -> Verdict:
        """A graph that claims nothing claims nothing false, so its precision is 1."""
        guess = self._graph(answer.consensus()[0] if isinstance(answer, Posterior) else answer, targets)
        found = compare(self._truth, guess)
        shares = ("adjacency_precision", "adjacency_recall", "arrowhead_precision", "arrowhead_recall")
        arrows = (edge for edge in guess.edges if edge.type == "->")
        measures = {name: 1 if (share := getattr(found, name)) is None else share for name in shares} | {
            "shd": found.shd,
            "shd_dag": len({edge.pair for edge in set(self._visible.edges) ^ set(guess.edges)}),
            "false_causes": sum(a not in reachable([b], self._parents.__getitem__) for a, b, _ in arrows),
        }
        if not isinstance(answer, Posterior):
            return Verdict(guess, measures, None)
        parents, names = self._visible.parents(), answer.data.variables
        pairs = ~np.eye(len(names), dtype=bool)
        true = np.array([[cause in parents[effect] for effect in names] for cause in names])[pairs]
        claimed = answer.arc_estimate.probability[pairs].round(9)  # Processors differ in later digits.
        bins = np.searchsorted(PROBABILITY_BINS[1:-1], claimed, side="right")
        sums = [np.bincount(bins, weights, len(PROBABILITY_BINS) - 1) for weights in (None, claimed, true)]
        return Verdict(guess, measures | {"brier": ((claimed - true) ** 2).sum()}, np.transpose(sums))

    def _graph(self, answer: Any, targets: tuple[tuple[str, ...], ...]) -> Graph:
        """The study knows what was measured and manipulated, though a user's list of edges may not say."""
        if answer is None:
            raise InputError("it returned None. Return a graph, or a list of edges.")
        guess = aligned(self._truth, read_graph(answer))[1]
        if unseen := {name for edge in guess.edges for name in edge[:2]}.difference(self._measured):
            raise InputError(f"its graph has {listed(sorted(unseen))}, which the data lack.")
        return replace(guess, variables=self._measured, targets=targets, edges_only=False)
