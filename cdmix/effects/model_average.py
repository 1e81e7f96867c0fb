"""Equation 10 for one question, over DAGs drawn from a posterior or over the members of a class."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from cdmix.data.dataset import Dataset
from cdmix.data.shifts import Shift
from cdmix.effects.mixed.simulation import simulated_average
from cdmix.effects.prediction import Belief
from cdmix.effects.question import Question, tails
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.sample import GraphSample, holds, unpack
from cdmix.networks.inference.averaging import MANY_DRAWS, THOROUGH, Solver
from cdmix.networks.inference.families import AdditiveFamilies, PaperFamilies
from cdmix.networks.inference.models import Conditional, Models
from cdmix.runtime.arrays import Floats, Ints

DRAWS = 4000
_CASES_FOR_A_TERM = 10
_MOST_MATCHED_ARCS = 40
_LEAST_MATCHED = 100  # Graphs that have an arc, and that lack it.


class Dags(NamedTuple):
    """Weighted DAGs. If they are a sample, `batch` puts them in groups that are independent of each other."""

    weights: Floats
    batch: Ints | None
    graphs: GraphSample
    knowledge: Knowledge  # What the DAGs were held to.


class ModelAverage(NamedTuple):
    belief: Belief
    error: float  # The largest Monte Carlo standard error.
    sampled: float  # The weight of the DAGs that were too dense to solve exactly.
    dags: Dags


def model_average(
    data: Dataset, dags: Dags, question: Question, model: str, shifts: tuple[Shift, ...], ess: float, seed: int
) -> ModelAverage:
    graphs = dags.graphs if model == "paper" else _with_weak_arcs(data, dags, question)
    if data.continuous:
        return ModelAverage(*simulated_average(data, graphs, question, shifts, ess, seed), 0, dags)
    # Left free, an intent would mix the arms of its experiment into the answer.
    query = Conditional.of(data, question.target, question.do | question.idle_intents(data), question.given)
    parts, place = Models.of_sample(graphs).bearing_on(query)
    families = PaperFamilies(data, ess) if model == "paper" else AdditiveFamilies(data, ess, shifts)
    solver = Solver(families, parts, query, np.bincount(place, dags.weights).astype(float), THOROUGH, seed)
    average, variance = solver.average(), 0.0
    if dags.batch is not None:
        sums = np.array([np.bincount(dags.batch, column[place]) for column in average.each[:, 0].T])
        variance = (sums / np.bincount(dags.batch)).var(axis=1, ddof=1).max() / sums.shape[1]
    ends = _interval(average.table[0], solver.draws(DRAWS)[:, 0], question.level)
    belief = Belief.of(data.states[question.target], average.table[0], ends)
    return ModelAverage(belief, float(np.sqrt(variance + average.error**2)), average.sampled, dags)


def _with_weak_arcs(data: Dataset, dags: Dags, question: Question) -> GraphSample:
    """Each variable that is set becomes a parent of the target, if that is possible and the cases can fit the arc.

    A posterior drops weak arcs, which would leave a small effect as exactly none, and its interval too narrow. A
    regression also takes the variable's own parents, which may be weak confounders. A table has no room for them.
    """
    graphs, target = dags.graphs, data.index[question.target]
    if graphs.given or not question.do:
        return graphs
    size = len(data.variables)
    added = np.zeros((len(graphs), size), dtype=bool)
    for cause in map(data.index.__getitem__, question.do):
        is_earlier = ~holds(graphs.ancestors[:, cause], target)
        added[:, cause] |= is_earlier
        if data.continuous:
            added |= unpack(graphs.parents[:, cause], size) & is_earlier[:, None]
    has_room = data.freedom * data.freedom[target] * _CASES_FOR_A_TERM <= data.cases
    added &= has_room & dags.knowledge.constraints(data).allowed_matrix()[:, target]
    parents = graphs.parents.copy()
    for parent in np.flatnonzero(added.any(axis=0)).tolist():
        parents[:, target, parent // 64] |= added[:, parent].astype(np.uint64) << np.uint64(parent % 64)
    return replace(graphs, parents=parents)


def _interval(mean: Floats, draws: Floats, level: float) -> Floats:
    """The draws' quantiles; or, where they are too few for that, those of a beta distribution with their spread."""
    if len(draws) >= MANY_DRAWS:
        return np.asarray(np.quantile(draws, tails(level), axis=0))
    mean = mean.clip(1e-12, 1 - 1e-12)
    strength = (mean * (1 - mean) / ((draws - mean) ** 2).mean(axis=0).clip(1e-30) - 1).clip(1e-3, 1e13)
    return np.asarray(betaincinv(strength * mean, strength * (1 - mean), tails(level)[:, None]))


def sampled_dags(graphs: GraphSample, exact_arcs: Floats | None, knowledge: Knowledge) -> Dags:
    weights = np.full(len(graphs), 1 / len(graphs)) if exact_arcs is None else _matching_weights(graphs, exact_arcs)
    batch = np.arange(len(graphs)) if graphs.chain is None else graphs.chain
    return Dags(weights, batch, graphs, knowledge)


def _matching_weights(graphs: GraphSample, arcs: Floats) -> Floats:
    """Nearly equal weights under which the most doubtful arcs have their exact probabilities.

    This is the method of control variates. It removes the part of the sampling error that those arcs explain.
    """
    doubt = np.minimum(arcs, 1 - arcs).ravel()
    chosen = np.argsort(-doubt.round(9), kind="stable")[:_MOST_MATCHED_ARCS]
    sources, targets = np.unravel_index(chosen[doubt[chosen] * len(graphs) >= _LEAST_MATCHED], arcs.shape)
    present = (graphs.parents[:, targets, 0] >> sources.astype(np.uint64) & np.uint64(1)).astype(float)
    shares = present.mean(axis=0)
    present -= shares
    # The ridge is for arcs that decide each other, such as the two directions of a certain edge.
    covariance = present.T @ present / len(graphs) + 1e-4 * np.eye(len(shares))
    weights = np.maximum(1 + present @ np.linalg.solve(covariance, arcs[sources, targets] - shares), 0.1)
    return np.asarray(weights / weights.sum())
