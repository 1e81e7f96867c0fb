"""The probability of each arc and each path, averaged over all causal networks. Equation 1."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cdmix.api.learn_methods import POSTERIOR_METHODS
from cdmix.api.posterior_pooling import mean_posterior
from cdmix.api.posterior_result import Posterior as Posterior
from cdmix.api.provenance import provenance
from cdmix.completion.samples import complete_samples, sample_count, with_settings
from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.data.shifts import shift_notes
from cdmix.feedback.mutual import mutual_notes
from cdmix.graphs.equivalence import untested_notes
from cdmix.graphs.knowledge import Constraints, Knowledge
from cdmix.graphs.sample import GraphSample, Probabilities
from cdmix.graphs.settings import Settings, chosen_model
from cdmix.io.data import Source, read_for
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.posteriors.exact.average import DRAWS, exact_average, path_estimate
from cdmix.posteriors.exact.effort import (
    MOST_FOR_A_QUICK_SUM,
    MOST_VARIABLES,
    PATIENCE,
    duration,
    scoring_seconds,
    suits_exact,
)
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name
from cdmix.runtime.progress import Progress, equal_stage, no_progress, stage
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count
from cdmix.scores.design import design_notes, designed, named_shifts
from cdmix.scores.parent_masks import check_size
from cdmix.search.models import local_score

_MOST_ESS_VALUES = 20
_SAMPLES = ((5, 200), (12, 40), (math.inf, 10))  # Complete samples to average over, for up to so many variables.
_SHARING_FOR_LOW_EFFORT = 8

log = logging.getLogger(__name__)


def posterior(
    data: Source,
    *,
    method: str = "auto",
    model: str = "default",
    structure_prior: str | None = None,
    ess: float | Iterable[float] = 1,
    max_parents: int | None = None,
    knowledge: KnowledgeSource = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Posterior:
    """Give the probability of each arc and each causal path, averaged over all DAGs.

    Args:
        data: A path, several paths, a DataFrame, an AnnData or a `Dataset`.
        method: "exact" sums over all DAGs, and "mcmc" samples them. "auto" is exact unless that would take too long.
        model: "default", or "paper" for Cooper and Yoo's: manipulations always work, and there is one population.
        structure_prior: "sparse" or "uniform". By default sparse, or uniform in the paper's model.
        ess: The prior's equivalent sample size. Given several, the result is for the first, and its `sensitivity` shows
            what the others change.
        max_parents: The most parents that a variable may have.
        knowledge: Required arcs, forbidden arcs and tiers, as a file, a dict or a `Knowledge`.
        seed: The same seed gives the same sampled figures.
        jobs: How many cores to use. By default all. It does not change the result.
        progress: A function that is called with (done, total).
        **options: Any keyword of `read`, such as `manipulated=` or `columns=`.

    Returns:
        A `Posterior`, whose `arcs` and `paths` are DataFrames with a row for each cause.

    Example:
        >>> cases = cdmix.simulate("asia", observe=1000, manipulate={"smoke": 1000})
        >>> print(cdmix.posterior(cases).arcs.loc["smoke", "bronc"].round(2))
        0.97
    """
    method = find_name(str(method), POSTERIOR_METHODS, "a method")
    model, structure_prior = chosen_model(model, structure_prior)
    check_settings(seed=seed)
    values, threads, known = _ess_values(ess), thread_count(jobs), read_knowledge(knowledge)
    data = read_for(model, data, **options)
    common = Settings(known.constraints(data, max_parents), model, structure_prior, seed=seed, threads=threads)
    results = []
    for number, value in enumerate(values):
        report = equal_stage(progress, number, len(values))
        settings = replace(common, ess=value, progress=report)
        results.append(mean_posterior(data, list(_of_samples(data, method, settings, known))))
    return replace(results[0], alternatives=tuple(results[1:]))


def probable_graphs(data: Dataset, settings: Settings, known: Knowledge, effort: str) -> GraphSample:
    """DAGs from the posterior, for a question that does not need every arc's probability to be precise."""
    method = "auto" if data.continuous or len(data.variables) <= MOST_FOR_A_QUICK_SUM else "mcmc"
    return mean_posterior(data, list(_of_samples(data, method, settings, known, effort))).graphs


def _of_samples(
    data: Dataset, method: str, settings: Settings, known: Knowledge, effort: str = "normal"
) -> Iterator[Posterior]:
    count = sample_count(data, next(count for most, count in _SAMPLES if len(data.variables) <= most))
    for sample, own in with_settings(complete_samples(data, settings, "estimates", count), settings, count):
        part = complete_posterior(sample, method, own, known, count, effort)
        method = part.method
        yield replace(part, provenance=part.provenance | {"seed": int(settings.seed)})


def complete_posterior(
    data: Dataset, method: str, settings: Settings, known: Knowledge, sharing: int, effort: str = "normal"
) -> Posterior:
    """For one of some complete samples, which are `sharing` the effort that a single one would have."""
    method = _chosen_method(method, data, settings.max_parents)
    if settings.model != "paper":
        settings = replace(settings, constraints=designed(settings.constraints, data, settings.model))
    score = local_score(data, replace(settings, progress=stage(settings.progress, 0, 0)))
    if method == "exact":
        exact_arcs, graphs = exact_average(score, settings, DRAWS // sharing)
        arcs, paths = Probabilities(exact_arcs, np.zeros_like(exact_arcs)), path_estimate(exact_arcs, graphs)
    else:
        from cdmix.posteriors.mcmc import sample_graphs

        graphs = sample_graphs(score, settings, effort if sharing < _SHARING_FOR_LOW_EFFORT else "low")
        arcs, paths = Probabilities(graphs.arcs, graphs.arc_errors), Probabilities(graphs.paths, graphs.path_errors)
    shifts = named_shifts(data, score.shifts(_nearest_dag(graphs, arcs)))
    notes = (
        *graphs.notes,
        *untested_notes(data.targets),
        *_constant_notes(data, settings.constraints),
        *score.notes,
        *shift_notes(shifts),
        *(() if settings.model == "paper" else mutual_notes(data)),
        *working_scale(data).notes(),
    )
    record = provenance(method, settings, ("structure_prior", "ess", "max_parents"), known)
    return Posterior(
        method, data, settings.ess, settings.structure_prior, graphs, arcs, paths, notes, (), shifts, record
    )


def _chosen_method(method: str, data: Dataset, max_parents: int | None) -> str:
    if method == "auto":
        return "exact" if suits_exact(data, max_parents) else "mcmc"
    if method == "exact":
        check_size(len(data.variables), MOST_VARIABLES, 32, "`method='mcmc'`")
        if (seconds := scoring_seconds(data, max_parents)) > PATIENCE:
            log.info("This needs about %s of one core. `max_parents=` or `method='mcmc'` is faster.", duration(seconds))
    return method


def _ess_values(ess: Any) -> list[float]:
    values = list(ess) if isinstance(ess, Iterable) and not isinstance(ess, str) else [ess]
    if not 0 < len(values) <= _MOST_ESS_VALUES:
        raise InputError(f"`ess=` has {len(values):,} values. Give from 1 to {_MOST_ESS_VALUES}.")
    for value in values:
        check_settings(ess=value)
    return list(dict.fromkeys(float(value or 1) for value in values))


def _nearest_dag(graphs: GraphSample, arcs: Probabilities) -> list[list[int]]:
    """Each variable's parents in the DAG that is nearest to the arcs' probabilities, of about a hundred sampled."""
    candidates = range(0, len(graphs), max(1, len(graphs) // 100))
    nearest = max(candidates, key=lambda dag: (arcs.probability[graphs.adjacency(dag)] - 0.5).sum().round(6))
    return graphs.parent_lists(nearest)


def _constant_notes(data: Dataset, constraints: Constraints) -> list[str]:
    """The paper's model weighs the arcs of a constant too."""
    constant = [name for name, states in data.states.items() if len(states) == 1 and not constraints.childless]
    idle = [f"{name} has only one state, so the data say nothing about its arcs." for name in constant]
    return [*idle, *design_notes(constraints, data)]
