"""The steps of the MCMC method: anneal, warm up, then sample in ever longer rounds until the chains agree."""

import logging
from dataclasses import replace

import numpy as np

from cdmix.graphs.sample import GraphSample
from cdmix.graphs.settings import Settings
from cdmix.posteriors.mcmc.chain import Target
from cdmix.posteriors.mcmc.effort import effort_for
from cdmix.posteriors.mcmc.ensemble import Ensemble
from cdmix.posteriors.mcmc.sweeps import Record
from cdmix.runtime.progress import stage
from cdmix.scores.local_score import MOST_PARENTS, LocalScore

AGREEMENT = 0.015  # Sampling stops once no standard error is larger.

log = logging.getLogger(__name__)


def sample_graphs(score: LocalScore, settings: Settings, effort: str = "normal") -> GraphSample:
    """Draw DAGs from their posterior, in several chains, with one of the `EFFORTS`. Threads change nothing."""
    plan, variables, progress = effort_for(effort, score), score.variables, settings.progress
    limits = settings.max_parents, MOST_PARENTS if variables - 1 > MOST_PARENTS else None
    limit = min((limit for limit in limits if limit is not None), default=None)
    target = Target.of(settings.constraints, variables - 1 if limit is None else min(variables - 1, limit))
    chains = Ensemble(score, target, plan, settings.seed, settings.threads, stage(progress, 0, 0.1))
    # At the first power the data count for less than one case, so each chain starts from a random graph of its own.
    annealing = np.append(np.geomspace(1 / (score.cases + 2), 1, plan.sweeps // 5), np.ones(plan.sweeps // 10))
    chains.learn(chains.run(annealing, stage(progress, 0.1, 0.15)))
    if score.start is not None:
        chains.rescue(score.start, np.array(score.families(score.start)))
    chains.learn(chains.run(np.ones(plan.sweeps // 8), stage(progress, 0.15, 0.175)))
    record = chains.run(np.ones(plan.sweeps // 8), stage(progress, 0.175, 0.2))
    for number in range(plan.rounds):
        if number == 1:
            log.info("The chains do not yet agree, so sampling goes on for longer.")
        if number == 1 and not score.prior.log_weights.any():
            log.info("With few cases for the number of variables, `structure_prior='sparse'` is faster.")
        chains.learn(record)
        report = stage(progress, 1 - 0.8 / 2**number, 1 - 0.4 / 2**number)
        record = chains.run(np.ones(plan.sweeps << number), report)
        graphs = _sample(record, limit)
        if max(graphs.arc_errors.max(), graphs.path_errors.max()) <= AGREEMENT:
            break
    progress(1, 1)
    return _with_doubts(graphs)


def _sample(record: Record, limit: int | None) -> GraphSample:
    chains, graphs, variables, words = record.parents.shape
    return GraphSample(record.parents.reshape(-1, variables, words), np.repeat(np.arange(chains), graphs), limit)


def _with_doubts(graphs: GraphSample) -> GraphSample:
    arcs, paths = graphs.doubtful_arcs.sum(), graphs.doubtful_paths.sum()
    if not arcs + paths:
        return graphs
    note = (
        f"The chains still disagree on {arcs:,} of the arcs and {paths:,} of the paths, so do not rely on those. "
        "`max_parents=`, `knowledge=` or fewer `columns=` would help them to agree."
    )
    return replace(graphs, notes=(note,))
