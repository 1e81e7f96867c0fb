"""Where a prediction comes from: the model average, the cases that made the manipulation, or an arm of a trial."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.data.intents import imperfect_intent
from cdmix.effects.compliance import Compliance, compliance
from cdmix.effects.direct_cases import ALPHA, belief_from, direct_counts, matching, misfit
from cdmix.effects.model_average import ModelAverage
from cdmix.effects.one_manipulation import arm_of_effect
from cdmix.effects.prediction import Prediction
from cdmix.effects.question import Question
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import counted

Averaged = tuple[ModelAverage, tuple[str, ...]]  # With its notes.


def answer(data: Dataset, question: Question, model: str, ess: float, averaged: Callable[[], Averaged]) -> Prediction:
    if model == "paper":
        data.require_discrete("`model='paper'`")
    names = [question.target, *question.do, *question.given]
    bins = {name: data.bin_ranges(name) for name in names if name in data.cuts}
    found = _best_founded(data, question, model, ess, averaged)
    return replace(found, bins=bins, continuous=frozenset(names).intersection(data.continuous))


def _best_founded(
    data: Dataset, question: Question, model: str, ess: float, averaged: Callable[[], Averaged]
) -> Prediction:
    """Equation 10, unless it would pass off an association as an effect."""
    named = {question.target, *question.do, *question.given}
    is_counted = named.isdisjoint(data.continuous)
    discrete = _without_measurements(data) if is_counted else data
    if is_counted and (trial_answer := _despite_noncompliance(discrete, question, model, ess)):
        return trial_answer
    for name in question.do if not is_counted else ():
        if (intent := imperfect_intent(data, name)) and not data.manipulated(name).any():
            raise InputError(
                f"cases did not always comply with {intent}, so the data cannot say what setting '{name}' would do to "
                f"all of them. Set '{intent}' in `do=`, or use `effect` for the effect among those who comply."
            )
    average, notes = averaged()
    if model != "paper" and (arm := arm_of_effect(data, question, average.dags.graphs, average.dags.knowledge, ess)):
        return Prediction(*question, "effect", arm.belief, average.belief, average.error, notes=arm.notes)
    notes = (notes[0], *_accuracy(average), *_scope(data, question), *notes[1:])
    if not is_counted:
        return Prediction(*question, "model", average.belief, average.belief, average.error, notes=notes)
    data = discrete
    counts = direct_counts(data, question, model)
    if question.do and misfit(counts, np.array(list(average.belief.distribution.values()))) < ALPHA:
        direct, those = _from_cases(data, question, counts, ess)
        why = (
            f"The answer is from {those}, since they contradict the model average (p < {ALPHA}). "
            "A hidden cause, an off-target effect, another population or a missing arc would do that."
        )
        return replace(direct, average=average.belief, error=average.error, notes=(why, *notes))
    return Prediction(*question, "model", average.belief, average.belief, average.error, notes=notes)


def _without_measurements(data: Dataset) -> Dataset:
    return data.select(data.discrete) if data.continuous else data


def _despite_noncompliance(data: Dataset, question: Question, model: str, ess: float) -> Prediction | None:
    """The answer that a trial gives with no model, if the question sets its treatment or its intent."""
    if not data.intents:
        return None
    target, do, _, _ = question
    direct, those = _from_cases(data, question, direct_counts(data, question, model), ess)
    for name in do:
        if (intent := imperfect_intent(data, name)) and intent != target:
            why = f"Cases did not always comply with {intent}, and those that did may differ in other ways."
            if direct.cases:
                return replace(
                    direct, trial=_trial(data, question, name), notes=(why, f"So the answer is from {those}.")
                )
            return _from_assignment(data, question, name, ess, why)
    for intent in sorted(do.keys() & data.intents.keys()) if direct.cases else ():
        # The model carries an assignment's effect through the treatment, and so through any bias in who took it.
        if (meant := data.intents[intent]) not in data.index or imperfect_intent(data, meant):
            why = f"{intent} need not decide {meant}, and the cases that complied may differ in other ways."
            return replace(direct, notes=(why, f"So the answer is from {those}."))
    return None


def _from_cases(data: Dataset, question: Question, counts: Floats, ess: float) -> tuple[Prediction, str]:
    """The prediction, and a phrase for its cases."""
    belief, cases = belief_from(counts, data.states[question.target], ess, question.level), round(counts.sum())
    those = f"the {counted(cases, 'case')} that made this very manipulation"
    return Prediction(*question, "cases", belief, cases=cases), those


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
        f"The answer is for cases in which {intent} assigns nothing. Name {intent} in `do=` to ask about an arm."
        for intent in question.idle_intents(data)
    ]
    states = question.do | question.given
    for name in sorted(states.keys() & data.values.keys()):
        least, most = data.values[name].min(), data.values[name].max()
        if not least <= float(states.pop(name)) <= most:
            notes.append(f"The cases have {name} from {least:.4g} to {most:.4g}, so the answer is an extrapolation.")
    if not data.row_cases[matching(data, states)].any():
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
        remedy = f"Give '{treatment}' alone in `do=`" if len(question.do) > 1 else "Drop `given=` or change the target"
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
    belief = belief_from(counts.astype(float), trial.y_states, ess, question.level)
    return Prediction(
        *question, "assignment", belief, cases=int(counts.sum()), trial=trial, arm=trial.arms[arm], notes=tuple(notes)
    )
