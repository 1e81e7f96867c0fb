"""cdmix's own ways to choose the next experiment. Each returns the variables to randomise, or none to observe."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cdmix.api.plan import plan
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.study.networks.cases import complete_cases


def follow_plan(data: Dataset, *, candidates: list[str], cases: int, seed: int, **settings: Any) -> list[str]:
    usable = complete_cases(data) if settings["model"] == "paper" else data
    return list(plan(usable, candidates=candidates, cases=cases, seed=seed, jobs=1, **settings).rows[0].targets)


def at_random(data: Dataset, *, candidates: list[str], seed: int) -> list[str]:
    """Among those that have had the fewest cases, since no experimenter would repeat one before trying the rest."""
    had = [data.manipulated(name).sum() for name in candidates]
    return [candidates[np.random.default_rng(seed).choice(np.flatnonzero(np.equal(had, min(had))))]]


def at_an_unoriented_edge(data: Dataset, *, candidates: list[str], graph: Graph, seed: int) -> list[str]:
    ends = {name for edge in graph.edges if edge.type == "--" or "o" in edge.type for name in edge[:2]}
    return at_random(data, candidates=[name for name in candidates if name in ends] or candidates, seed=seed)


OWN_POLICIES: dict[str, Callable[..., list[str]]] = {
    "plan": follow_plan,
    "random": at_random,
    "unoriented": at_an_unoriented_edge,
}
