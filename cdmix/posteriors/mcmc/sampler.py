"""The steps of the MCMC method: anneal, warm up, then sample in ever longer rounds until the chains agree."""

import logging
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cdmix.counting.cells import Index
from cdmix.counting.expansion import expanded
from cdmix.data.dataset import Dataset
from cdmix.graphs.knowledge import Constraints, Knowledge
from cdmix.graphs.sample import GraphSample
from cdmix.posteriors.mcmc.chain import Target
from cdmix.posteriors.mcmc.effort import effort_for
from cdmix.posteriors.mcmc.ensemble import Ensemble
from cdmix.posteriors.mcmc.sweeps import Record
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.progress import Progress, no_progress, stage
from cdmix.scores.families import MOST_PARENTS

AGREEMENT = 0.015  # Sampling stops once no standard error is larger.
_SMALL_COUNT = 8  # Cases a row, up to which a count table is several times faster to count as rows.

log = logging.getLogger(__name__)


def sample_graphs(
    data: Dataset,
    *,
    ess: float = 1,
    constraints: Constraints | None = None,
    max_parents: int | None = None,
    log_prior_by_size: ArrayLike | None = None,
    seed: int = 0,
    threads: int = 1,
    progress: Progress = no_progress,
    effort: str = "normal",
) -> GraphSample:
    """Draw DAGs from their posterior, in several chains. The result does not depend on `threads`.

    `log_prior_by_size[k]` is the log prior weight of a family with k parents. By default all DAGs are alike.
    The lower of `max_parents` and the constraints' own limit holds. `effort` is `low` or `normal`.
    """
    if data.cases <= _SMALL_COUNT * data.rows:
        data = expanded(data)
    plan, variables = effort_for(effort, data), len(data.variables)
    constraints = constraints or Knowledge().constraints(data, max_parents)
    limits = max_parents, constraints.max_parents, MOST_PARENTS if variables - 1 > MOST_PARENTS else None
    limit = min((limit for limit in limits if limit is not None), default=None)
    target = Target.of(constraints, _log_prior(log_prior_by_size, variables, limit))
    chains = Ensemble(Index.of(data), ess, target, plan, seed, threads, stage(progress, 0, 0.1))
    # At the first power the data count for less than one case, so each chain starts from a random graph of its own.
    annealing = np.append(np.geomspace(1 / (data.cases + 2), 1, plan.sweeps // 5), np.ones(plan.sweeps // 10))
    chains.learn(chains.run(annealing, stage(progress, 0.1, 0.15)))
    chains.learn(chains.run(np.ones(plan.sweeps // 8), stage(progress, 0.15, 0.175)))
    record = chains.run(np.ones(plan.sweeps // 8), stage(progress, 0.175, 0.2))
    for number in range(plan.rounds):
        if number:
            log.info("The chains disagree, so round %d of at most %d is twice as long.", number + 1, plan.rounds)
        if number == 1 and not target.log_prior.any():
            log.info("With few cases for the number of variables, --structure-prior sparse is faster.")
        chains.learn(record)
        report = stage(progress, 1 - 0.8 / 2**number, 1 - 0.4 / 2**number)
        record = chains.run(np.ones(plan.sweeps << number), report)
        graphs = _sample(record, limit)
        if max(graphs.arc_errors.max(), graphs.path_errors.max()) <= AGREEMENT:
            break
    progress(1, 1)
    return _with_doubts(graphs)


def _log_prior(by_size: ArrayLike | None, variables: int, limit: int | None) -> Floats:
    sizes = variables if limit is None else min(variables, limit + 1)
    log_prior = np.zeros(sizes) if by_size is None else np.array(by_size, dtype=np.float64, ndmin=1)[:sizes]
    if log_prior.shape != (sizes,) or not np.isfinite(log_prior).all():
        raise InputError(f"log_prior_by_size needs a finite number for each of 0 to {sizes - 1} parents.")
    return log_prior


def _sample(record: Record, limit: int | None) -> GraphSample:
    chains, graphs, variables, words = record.parents.shape
    return GraphSample(record.parents.reshape(-1, variables, words), np.repeat(np.arange(chains), graphs), limit)


def _with_doubts(graphs: GraphSample) -> GraphSample:
    arcs, paths = graphs.doubtful_arcs.sum(), graphs.doubtful_paths.sum()
    if not arcs + paths:
        return graphs
    note = (
        f"The chains still disagree on {arcs:,} of the arcs and {paths:,} of the paths, so do not rely on those. "
        "--structure-prior sparse, --max-parents or fewer --columns would help them to agree."
    )
    return replace(graphs, notes=(note,))
