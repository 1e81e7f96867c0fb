"""The probability of each arc and each path, averaged over all causal networks. Equation 1."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from cdmix.api.posterior_result import Posterior as Posterior
from cdmix.constraint.settings import Settings
from cdmix.data.dataset import Dataset
from cdmix.graphs.equivalence import untested_notes
from cdmix.graphs.knowledge import Constraints
from cdmix.graphs.sample import Estimate, GraphSample, unpack
from cdmix.independence.invariance import assumption_notes
from cdmix.io.data import Source, read
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.posteriors.exact.average import exact_average, path_estimate
from cdmix.posteriors.exact.effort import MOST_VARIABLES, PATIENCE, duration, scoring_seconds, suits_exact
from cdmix.posteriors.saturation import unreached_notes
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError, suggestion
from cdmix.runtime.progress import Progress, no_progress, stage
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count
from cdmix.scores.parent_masks import check_size
from cdmix.search.cautions import compliance_notes, saturation_notes
from cdmix.search.models import local_score

METHODS = ("auto", "exact", "mcmc")
STRUCTURE_PRIORS = ("uniform", "sparse")

_MOST_ESS_VALUES = 20

log = logging.getLogger(__name__)


def posterior(
    data: Source,
    *,
    method: str = "auto",
    structure_prior: str = "uniform",
    ess: float | Iterable[float] = 1,
    max_parents: int | None = None,
    knowledge: KnowledgeSource = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Posterior:
    """Average over all DAGs: by an exact sum, or by MCMC where that would take too long.

    Given several values of `ess`, the result is for the first, and its `sensitivity` shows what the others change.
    `progress` is called with (done, total). Further keywords go to `read`.
    """
    check_choices(method, structure_prior)
    check_settings(seed=seed)
    values, threads, known = _ess_values(ess), thread_count(jobs), read_knowledge(knowledge)
    data = read(data, **options)
    constraints = known.constraints(data, max_parents)
    method = _chosen_method(method, data, max_parents)
    common = Settings(constraints, structure_prior=structure_prior, seed=seed, threads=threads)
    results = []
    for number, value in enumerate(values):
        report = stage(progress, number / len(values), (number + 1) / len(values))
        settings = replace(common, ess=value, progress=report)
        score = local_score(data, settings)
        if method == "exact":
            exact_arcs, graphs = exact_average(score, settings)
            arcs, paths = Estimate(exact_arcs, np.zeros_like(exact_arcs)), path_estimate(exact_arcs, graphs)
        else:
            from cdmix.posteriors.mcmc import sample_graphs

            graphs = sample_graphs(score, settings)
            arcs, paths = Estimate(graphs.arcs, graphs.arc_errors), Estimate(graphs.paths, graphs.path_errors)
        notes = (
            *graphs.notes,
            *_data_notes(data),
            *_graph_notes(
                data, graphs, arcs, constraints, value, np.arange(score.variables) * score.prior.log_weights[0, 0]
            ),
        )
        results.append(Posterior(method, data, value, structure_prior, graphs, arcs, paths, notes))
    return replace(results[0], alternatives=tuple(results[1:]))


def _chosen_method(method: str, data: Dataset, max_parents: int | None) -> str:
    if method == "auto":
        return "exact" if suits_exact(data, max_parents) else "mcmc"
    if method == "exact":
        check_size(len(data.variables), MOST_VARIABLES, 32, "`method='mcmc'`")
        if (seconds := scoring_seconds(data, max_parents)) > PATIENCE:
            log.info("This needs about %s of one core. `max_parents=` or `method='mcmc'` is faster.", duration(seconds))
    return method


def check_choices(method: str, prior: str) -> None:
    for option, given, known in ("method", method, METHODS), ("structure_prior", prior, STRUCTURE_PRIORS):
        if given not in known:
            raise InputError(f"`{option}=` is {given!r}. {suggestion(str(given), known)}")


def _ess_values(ess: Any) -> list[float]:
    values = list(ess) if isinstance(ess, Iterable) and not isinstance(ess, str) else [ess]
    if not 0 < len(values) <= _MOST_ESS_VALUES:
        raise InputError(f"`ess=` has {len(values):,} values. Give from 1 to {_MOST_ESS_VALUES}.")
    for value in values:
        check_settings(ess=value)
    return list(dict.fromkeys(float(value or 1) for value in values))


def _graph_notes(
    data: Dataset, graphs: GraphSample, arcs: Estimate, constraints: Constraints, ess: float, log_prior: Floats
) -> list[str]:
    """Checks of the DAG that is nearest to the arcs' probabilities, of about a hundred from the sample."""
    candidates = range(0, len(graphs), max(1, len(graphs) // 100))
    nearest = max(candidates, key=lambda dag: (arcs.probability[graphs.adjacency(dag)] - 0.5).sum().round(6))
    dag, names = graphs.adjacency(nearest), data.variables
    parents = {name: [names[i] for i in np.flatnonzero(dag[:, child])] for child, name in enumerate(names)}
    notes = saturation_notes(data, parents)
    if graphs.chain is not None:
        possible = constraints.allowed_matrix() & ~unpack(graphs.ancestors[nearest], len(names))
        sizes = None if graphs.max_parents is None else graphs.max_parents + 1
        notes += unreached_notes(data, parents, possible, ess, log_prior[:sizes])
    return [*notes, *assumption_notes(data, parents)]


def _data_notes(data: Dataset) -> list[str]:
    constant = [name for name in data.variables if len(data.states[name]) == 1]
    return [
        *untested_notes(data.targets),
        *(f"{name} has only one state, so the data say nothing about its arcs." for name in constant),
        *compliance_notes(data),
    ]
