"""Predicting one variable when others are set or seen. Equation 10."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cdmix.api.posterior import Posterior, check_choices, posterior
from cdmix.api.score import over_data
from cdmix.data.dataset import Dataset
from cdmix.data.intents import imperfect_intent
from cdmix.effects.compliance import Compliance, compliance
from cdmix.effects.direct_cases import ALPHA, belief_from, direct_counts, matching, misfit
from cdmix.effects.model_average import Dags, ModelAverage, model_average, sampled_dags
from cdmix.effects.prediction import Prediction
from cdmix.effects.question import Question, States
from cdmix.graphs.members import members
from cdmix.independence.invariance import assumption_notes
from cdmix.io.data import Source, read
from cdmix.io.graphs import GraphSource, read_graph, source_name
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.networks.inference.models import Models
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count
from cdmix.search.cautions import Parents

MOST_MEMBERS = 2000
_MOST_MEMBER_FAMILIES = 500_000  # Fewer members are drawn from the class of a large graph.

Averaged = tuple[ModelAverage, tuple[str, ...]]


def predict(
    data: Source,
    target: str,
    *,
    do: States = None,
    given: States = None,
    graph: GraphSource | None = None,
    ess: float = 1,
    level: float = 0.95,
    knowledge: KnowledgeSource = None,
    method: str | None = None,
    structure_prior: str | None = None,
    max_parents: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Prediction:
    """The distribution of `target` when the variables in `do` are set, among the cases that then show `given`.

    It is averaged over all DAGs, as `posterior` weighs them, or else over `graph`: a DAG, or the members of a class.
    `level` is the probability of the credible intervals. Further keywords go to `read`.
    """
    check_settings(ess=ess, seed=seed)
    search = {"knowledge": knowledge, "method": method, "structure_prior": structure_prior, "max_parents": max_parents}
    chosen: dict[str, Any] = {name: value for name, value in search.items() if value is not None}
    for name in chosen if graph is not None else ():
        raise InputError(
            f"--{name.replace('_', '-')} guides the search for graphs, so it cannot go with --graph. Drop one."
        )
    # All is checked here, since an answer from the cases never looks at a graph.
    check_choices(method or "auto", structure_prior or "uniform")
    thread_count(jobs)
    data = read(data, **options)
    question = Question.of(data, target, do, given, level)
    if graph is None:
        chosen["knowledge"] = known = read_knowledge(knowledge)
        known.constraints(data, max_parents)
    else:
        dags = _members(data, graph, seed)

    def averaged() -> Averaged:
        if graph is not None:
            return _over_members(data, dags, question, ess, seed)
        return _over_posterior(
            posterior(data, ess=ess, seed=seed, jobs=jobs, progress=progress, **chosen), question, seed
        )

    return _answer(data, question, ess, averaged)


def predict_from(
    posterior: Posterior, target: str, do: States = None, given: States = None, *, level: float = 0.95, seed: int = 0
) -> Prediction:
    """`predict`, from a posterior that is already worked out."""
    check_settings(seed=seed)
    question = Question.of(posterior.data, target, do, given, level)
    return _answer(posterior.data, question, posterior.ess, partial(_over_posterior, posterior, question, seed))


def _over_posterior(posterior: Posterior, question: Question, seed: int) -> Averaged:
    dags = sampled_dags(posterior.graphs, posterior.arc_estimate.probability if posterior.method == "exact" else None)
    average = model_average(posterior.data, dags, question, posterior.ess, seed)
    limit = "" if posterior.max_parents is None else f" with at most {posterior.max_parents} parents for a variable"
    how = f"The model average is over {len(posterior.graphs):,} DAGs drawn from the posterior{limit}."
    return average, (how, *posterior.notes)


def _most_members(data: Dataset) -> int:
    return max(50, min(MOST_MEMBERS, _MOST_MEMBER_FAMILIES // len(data.variables)))


def _members(data: Dataset, graph: GraphSource, seed: int) -> list[Parents]:
    given = read_graph(graph)
    with within(source_name(graph)):
        dags: list[Parents] = [dag.parents() for dag in members(over_data(given, data), _most_members(data), seed)]
    # Without its intent as a parent, a variable's table would take assigned states for natural ones.
    for intent, meant in data.intents.items():
        if meant in data.index:
            dags = [{**dag, meant: sorted({*dag[meant], intent})} for dag in dags]
    return dags


def _over_members(data: Dataset, parents: list[Parents], question: Question, ess: float, seed: int) -> Averaged:
    count = len(parents)
    batch = np.arange(count) if count == _most_members(data) else None
    dags = Dags(Models.of_parents(data, parents), np.full(count, 1 / count), batch)
    which = "the given DAG" if count == 1 else f"{count:,} DAGs of the given class, weighted equally"
    notes = (f"The model is {which}.", *assumption_notes(data, parents[0]))
    return model_average(data, dags, question, ess, seed), notes


def _answer(data: Dataset, question: Question, ess: float, averaged: Callable[[], Averaged]) -> Prediction:
    """Equation 10, unless it would pass off an association as an effect."""
    target, do, _, level = question
    counts = direct_counts(data, question)
    cases = int(counts.sum())
    direct = Prediction(*question, "cases", belief_from(counts, data.states[target], ess, level), cases=cases)
    those = f"the {cases:,} case{'s' * (cases != 1)} that made this very manipulation"
    for name in do:
        if (intent := imperfect_intent(data, name)) and intent != target:
            why = f"Cases did not always comply with {intent}, and those that did may differ in other ways."
            if cases:
                return replace(
                    direct, trial=_trial(data, question, name), notes=(why, f"So the answer is from {those}.")
                )
            return _from_assignment(data, question, name, ess, why)
    for intent in sorted(do.keys() & data.intents.keys()) if cases else ():
        # The model carries an assignment's effect through the treatment, and so through any bias in who took it.
        if (meant := data.intents[intent]) not in data.index or imperfect_intent(data, meant):
            why = f"{intent} need not decide {meant}, and the cases that complied may differ in other ways."
            return replace(direct, notes=(why, f"So the answer is from {those}."))
    average, notes = averaged()
    notes = (notes[0], *_accuracy(average), *_scope(data, question), *notes[1:])
    if do and misfit(counts, np.array(list(average.belief.distribution.values()))) < ALPHA:
        why = (
            f"The answer is from {those}, since they contradict the model average (p < {ALPHA}). "
            "A hidden cause, an off-target effect or a missing arc would do that."
        )
        return replace(direct, average=average.belief, error=average.error, notes=(why, *notes))
    return Prediction(*question, "model", average.belief, average.belief, average.error, notes=notes)


def _accuracy(average: ModelAverage) -> list[str]:
    notes = []
    if average.sampled >= 0.005:
        notes.append(
            f"DAGs with {average.sampled:.0%} of the weight are too dense to solve exactly. They were simulated, "
            "which widens the intervals."
        )
    if average.error >= 0.00005:
        notes.append(f"Sampling leaves it a standard error of up to {average.error:.4f}.")
    return notes


def _scope(data: Dataset, question: Question) -> list[str]:
    notes = [
        f"The answer is for cases in which {intent} assigns nothing. Name {intent} in --do to ask about an arm."
        for intent in question.idle_intents(data)
    ]
    states = question.do | question.given
    if not np.any(matching(data, states) if data.weights is None else data.weights[matching(data, states)]):
        together = ", ".join(f"{name}={state}" for name, state in states.items())
        notes.append(f"No case has {together}. The answer leans on the prior, under which nothing is impossible.")
    return notes


def _trial(data: Dataset, question: Question, treatment: str) -> Compliance | None:
    """The trial, among the cases that show `given`. None if it does not bear on the question."""
    if len(question.do) > 1:
        return None
    if question.given:
        weights = matching(data, question.given) * (1 if data.weights is None else data.weights)
        data = data.changed(weights=weights)
    return compliance(data, treatment, question.target)


def _from_assignment(data: Dataset, question: Question, treatment: str, ess: float, why: str) -> Prediction:
    trial = _trial(data, question, treatment)
    if trial is None:
        remedy = f"Give '{treatment}' alone in --do" if len(question.do) > 1 else "Drop --given or change the target"
        raise InputError(f"{why} So only the trial can speak for '{treatment}', and it cannot answer this. {remedy}.")
    state = question.do[treatment]
    uptake = trial.counts[:, trial.x_states.index(state)].sum(axis=1) / trial.counts.sum(axis=(1, 2))
    arm = trial.arms.index(state) if state in trial.arms else int(uptake.argmax())
    counts = trial.counts[arm].sum(axis=0)
    notes = [
        why,
        f"So the data only bound the effect of {treatment}. The first table is for assignment to {trial.intent}="
        f"{trial.arms[arm]}, under which {uptake[arm]:.1%} of cases had {treatment}={state}.",
    ]
    if question.given:
        notes.append(f"This holds only if assignment does not affect {' or '.join(question.given)}.")
    belief = belief_from(counts, trial.y_states, ess, question.level)
    return Prediction(
        *question, "assignment", belief, cases=int(counts.sum()), trial=trial, arm=trial.arms[arm], notes=tuple(notes)
    )
