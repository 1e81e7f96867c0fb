"""Predicting one variable when others are set or seen. Equation 10."""

from typing import Any

from cdmix.api.posterior import METHODS, posterior
from cdmix.api.score import over_data
from cdmix.constraint.settings import chosen_model
from cdmix.effects.basis import Averaged, answer
from cdmix.effects.given_graph import dags_of, over_members
from cdmix.effects.prediction import Prediction
from cdmix.effects.question import Question, States
from cdmix.io.data import Source, read
from cdmix.io.graphs import GraphSource, read_graph, source_name
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import find_name
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count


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
    model: str = "default",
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
        raise InputError(f"`{name}=` guides the search for graphs, so it cannot go with `graph=`. Drop one.")
    # All is checked here, since an answer from the cases never looks at a graph.
    find_name(str(method or "auto"), METHODS, "a method")
    model, _ = chosen_model(model, structure_prior)
    thread_count(jobs)
    data = read(data, **options)
    question = Question.of(data, target, do, given, level)
    if graph is None:
        chosen["knowledge"] = known = read_knowledge(knowledge)
        known.constraints(data, max_parents)
    else:
        given_graph = read_graph(graph)
        with within(source_name(graph)):
            dags = dags_of(over_data(given_graph, data), data, seed)

    def averaged() -> Averaged:
        if graph is not None:
            return over_members(data, dags, question, model, ess, seed)
        return posterior(data, model=model, ess=ess, seed=seed, jobs=jobs, progress=progress, **chosen).averaged(
            question, seed
        )

    return answer(data, question, model, ess, averaged)
