"""Predicting one variable when others are set or seen. Equation 10."""

from functools import partial
from typing import TYPE_CHECKING, Any

from cdmix.api.learn_methods import POSTERIOR_METHODS
from cdmix.api.posterior import complete_posterior
from cdmix.completion.answers import pooled_prediction, with_gap_range
from cdmix.completion.samples import FOR_A_RANGE, FOR_AN_ESTIMATE, complete_samples, sample_count, with_settings
from cdmix.data.dataset import Dataset
from cdmix.effects.basis import Averaged, answer
from cdmix.effects.given_graph import dags_of, over_members
from cdmix.effects.prediction import Prediction
from cdmix.effects.question import Question, States
from cdmix.graphs.alignment import over_data
from cdmix.graphs.settings import Settings, chosen_model
from cdmix.io.data import Source, read_for
from cdmix.io.graphs import GraphSource, read_graph, source_name
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import find_name
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count

if TYPE_CHECKING:
    from cdmix.effects.equilibrium import Equilibrium


def predict(
    data: Source,
    target: str,
    *,
    do: States = None,
    given: States = None,
    graph: GraphSource | None = None,
    ess: float = 1,
    level: float = 0.95,
    gap_range: bool = False,
    knowledge: KnowledgeSource = None,
    method: str | None = None,
    model: str = "default",
    structure_prior: str | None = None,
    max_parents: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> "Prediction | Equilibrium":
    """Predict one variable when others are set or seen, with an interval.

    With one variable in `do`, the answer is an arm of its `effect`. Otherwise it is averaged over all DAGs, as
    `posterior` weighs them.

    Args:
        data: A Dataset, or anything that `read` takes with these `options`.
        target: The variable to predict.
        do: The variables that are set, each with its state, or a number in the file's units.
        given: The variables that are then seen, likewise.
        graph: A DAG, a class or a cyclic graph to predict from, in place of the average over all DAGs.
        level: The intervals' probability.
        gap_range: Add the least and greatest answers that the target's gaps allow, whatever they depend on.
        model: "default", or "paper" for Cooper and Yoo's Equation 10 on complete discrete cases.
        knowledge, method, structure_prior, max_parents: As for `posterior`. They cannot go with `graph`.
        ess, seed, jobs, progress: As for `posterior`, with one value of `ess`.

    Returns:
        A Prediction, with a `distribution`, or a `mean` if the target is continuous, and its `interval` and `basis`.
        A cyclic `graph` gives an Equilibrium instead.

    Example:
        >>> trial = cdmix.simulate("asia", manipulate={"smoke": 1000})
        >>> round(cdmix.predict(trial, "bronc", do={"smoke": "yes"}).distribution["yes"], 1)
        0.6
    """
    check_settings(ess=ess, seed=seed)
    search = {"knowledge": knowledge, "method": method, "structure_prior": structure_prior, "max_parents": max_parents}
    chosen: dict[str, Any] = {name: value for name, value in search.items() if value is not None}
    for name in chosen if graph is not None else ():
        raise InputError(f"`{name}=` guides the search for graphs, so it cannot go with `graph=`. Drop one.")
    # All is checked here, since an answer from the cases never looks at a graph.
    method = find_name(str(method or "auto"), POSTERIOR_METHODS, "a method")
    model, structure_prior = chosen_model(model, structure_prior)
    threads, data = thread_count(jobs), read_for(model, data, **options)
    given_graph = None if graph is None else read_graph(graph)
    if given_graph is not None and given_graph.kind == "cyclic":
        from cdmix.completion.equilibrium import pooled_equilibrium

        if gap_range:
            raise InputError("`gap_range=` does not apply to a graph with loops. Leave it out.")
        return pooled_equilibrium(data, given_graph, target, do, given, level, seed)
    question, known = Question.of(data, target, do, given, level), read_knowledge(knowledge)
    if graph is not None and given_graph is not None:
        with within(source_name(graph)):
            dags = dags_of(over_data(given_graph, data), data, seed)
    constraints = known.constraints(data, max_parents)
    settings = Settings(
        constraints, model, structure_prior, float(ess or 1), seed=seed, threads=threads, progress=progress
    )

    def averaged(sample: Dataset, own: Settings, sharing: int) -> Averaged:
        if graph is not None:
            return over_members(sample, dags, question, model, ess, own.seed)
        return complete_posterior(sample, method, own, known, sharing).averaged(question, own.seed)

    def predicted(data: Dataset, count: int) -> Prediction:
        count, about = sample_count(data, count), [*question.do, *question.given, question.target]
        samples = with_settings(complete_samples(data, settings, "estimates", count, about), settings, count)
        answers = [answer(each, question, model, ess, partial(averaged, each, own, count)) for each, own in samples]
        return pooled_prediction(data, answers)

    found = predicted(data, FOR_AN_ESTIMATE)
    return with_gap_range(found, data, lambda filled: predicted(filled, FOR_A_RANGE)) if gap_range else found
