"""Equation 10 for one question, over DAGs drawn from a posterior or over the members of a class."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from cdmix.data.dataset import Dataset
from cdmix.data.shifts import Shift
from cdmix.effects.mixed.simulation import simulated_average
from cdmix.effects.prediction import Belief
from cdmix.effects.question import Question
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.sample import GraphSample
from cdmix.networks.inference.averaging import MANY_DRAWS, THOROUGH, Solver
from cdmix.networks.inference.families import AdditiveFamilies, PaperFamilies
from cdmix.networks.inference.models import Conditional, Models
from cdmix.runtime.arrays import Floats, Ints

DRAWS = 4000
_LIKELY = 0.2
_MOST_MATCHED_ARCS = 40
_LEAST_MATCHED = 100  # Graphs that have an arc, and that lack it.


class Dags(NamedTuple):
    """Weighted DAGs. If they are a sample, `batch` puts them in groups that are independent of each other."""

    models: Models
    weights: Floats
    batch: Ints | None
    graphs: GraphSample
    knowledge: Knowledge  # What the DAGs were held to.


class ModelAverage(NamedTuple):
    belief: Belief
    error: float  # The largest Monte Carlo standard error.
    sampled: float  # The weight of the DAGs that were too dense to solve exactly.
    causes: set[str]  # The likely parents of the variables that are set.
    shifts: tuple[Shift, ...]
    dags: Dags


def model_average(
    data: Dataset, dags: Dags, question: Question, model: str, shifts: tuple[Shift, ...], ess: float, seed: int
) -> ModelAverage:
    if data.continuous:
        return ModelAverage(*simulated_average(data, dags.graphs, question, shifts, ess, seed), 0, set(), shifts, dags)
    # Left free, an intent would mix the arms of its experiment into the answer.
    query = Conditional.of(data, question.target, question.do | question.idle_intents(data), question.given)
    parts, place = dags.models.bearing_on(query)
    families = PaperFamilies(data, ess) if model == "paper" else AdditiveFamilies(data, ess, shifts)
    solver = Solver(families, parts, query, np.bincount(place, dags.weights).astype(float), THOROUGH, seed)
    average, variance = solver.average(), 0.0
    if dags.batch is not None:
        sums = np.array([np.bincount(dags.batch, column[place]) for column in average.each[:, 0].T])
        variance = (sums / np.bincount(dags.batch)).var(axis=1, ddof=1).max() / sums.shape[1]
    ends = _interval(average.table[0], solver.draws(DRAWS)[:, 0], question.level)
    belief = Belief.of(data.states[question.target], average.table[0], ends)
    causes = {data.variables[parent] for name in question.do for parent in _likely_parents(dags, data.index[name])}
    return ModelAverage(belief, float(np.sqrt(variance + average.error**2)), average.sampled, causes, shifts, dags)


def _likely_parents(dags: Dags, child: int) -> list[int]:
    start, members, choice = dags.models
    weights = np.repeat(np.bincount(choice[:, child], dags.weights, len(start) - 1), np.diff(start))
    return [parent for parent in np.flatnonzero(np.bincount(members, weights) > _LIKELY).tolist() if parent != child]


def _interval(mean: Floats, draws: Floats, level: float) -> Floats:
    """The draws' quantiles; or, where they are too few for that, those of a beta distribution with their spread."""
    tails = np.array([1 - level, 1 + level]) / 2
    if len(draws) >= MANY_DRAWS:
        return np.asarray(np.quantile(draws, tails, axis=0))
    mean = mean.clip(1e-12, 1 - 1e-12)
    strength = (mean * (1 - mean) / ((draws - mean) ** 2).mean(axis=0).clip(1e-30) - 1).clip(1e-3, 1e13)
    return np.asarray(betaincinv(strength * mean, strength * (1 - mean), tails[:, None]))


def sampled_dags(graphs: GraphSample, exact_arcs: Floats | None, knowledge: Knowledge) -> Dags:
    weights = np.full(len(graphs), 1 / len(graphs)) if exact_arcs is None else _matching_weights(graphs, exact_arcs)
    batch = np.arange(len(graphs)) if graphs.chain is None else graphs.chain
    return Dags(Models.of_sample(graphs), weights, batch, graphs, knowledge)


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
