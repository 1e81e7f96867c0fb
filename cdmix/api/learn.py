"""Learning a graph from data, by any method."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from cdmix.api.learn_methods import METHODS
from cdmix.constraint.settings import MODELS, Settings
from cdmix.counting.expansion import quickest_to_count
from cdmix.data.dataset import Dataset
from cdmix.graphs.equivalence import equivalence_class, untested_notes
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Constraints
from cdmix.graphs.members import one_member
from cdmix.independence.invariance import assumption_notes
from cdmix.io.data import Source, read
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name, listed
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count
from cdmix.search.cautions import compliance_notes, saturation_notes
from cdmix.search.idle_arcs import idle_notes, without_idle_arcs


def learn(
    data: Source,
    *,
    method: str = "auto",
    model: str = "default",
    dag: bool = False,
    knowledge: KnowledgeSource = None,
    max_parents: int | None = None,
    ess: float | None = None,
    alpha: float | None = None,
    max_conditioning: int | None = None,
    restarts: int | None = None,
    effort: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Graph:
    """Learn a causal graph. An edge that the data cannot orient is `--`, unless `dag` asks for one member of the class.

    docs/learn.md says which settings each method takes. Further keywords go to `read`.
    """
    method = find_name(str(method), METHODS, "a method")
    model = find_name(str(model), MODELS, "a model")
    seed = Settings.seed if seed is None else seed
    given = {"ess": ess, "alpha": alpha, "max_conditioning": max_conditioning, "restarts": restarts, "effort": effort}
    chosen: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    check_settings(seed=seed, **chosen)
    for name in (*chosen, *["max_parents"] * (max_parents is not None), *["dag"] * bool(dag)):
        if name not in METHODS[method].takes:
            others = ", ".join(other for other in METHODS if name in METHODS[other].takes)
            raise InputError(f"`{name}=` does not apply to {method}. Leave it out, or use: {others}.")
    known, data = read_knowledge(knowledge), quickest_to_count(read(data, **options))
    constraints = known.constraints(data, max_parents)
    searched = without_idle_arcs(constraints, data) if METHODS[method].scored else constraints
    settings = Settings(searched, model, seed=seed, threads=thread_count(jobs), progress=progress, **chosen)
    graph: Graph = getattr(import_module(f"cdmix.{METHODS[method].home}"), f"learn_{method}")(data, settings)
    notes = (
        *graph.notes,
        *untested_notes(data.targets),
        *idle_notes(searched, data),
        *_check_of_assumptions(graph, data),
    )
    if graph.kind in ("dag", "cpdag"):
        notes += (*compliance_notes(data), *(saturation_notes(data, graph.parents()) if graph.kind == "dag" else ()))
    details = graph.details | ({"intents": dict(data.intents)} if data.intents else {})
    graph = replace(graph, notes=tuple(dict.fromkeys(notes)), details=details)
    if graph.kind == "dag" and not dag:
        return equivalence_class(graph, constraints=constraints)
    return _as_dag(graph, constraints) if graph.kind == "cpdag" and dag else graph


def _check_of_assumptions(graph: Graph, data: Dataset) -> tuple[str, ...]:
    """The check is for hidden causes, so it does not apply to the methods that allow them."""
    if len(data.regimes) < 2 or graph.kind not in ("dag", "cpdag"):
        return ()
    return assumption_notes(data, one_member(graph, add_colliders=True).parents())


def _as_dag(graph: Graph, constraints: Constraints) -> Graph:
    """A member of the class or, where the tests conflict and leave it none, a DAG near it that the knowledge allows."""
    notes = []
    try:
        dag = one_member(graph)
    except InputError:
        dag = one_member(graph, add_colliders=True)
        notes.append("No DAG agrees with all the tests, so this one has colliders that they did not find.")
    index = {name: i for i, name in enumerate(dag.variables)}
    barred = [edge for edge in dag.edges if not constraints.allows(index[edge.source], index[edge.target])]
    if barred:
        notes.append(f"Left out {listed([str(edge) for edge in barred])}: forbidden, and the reverse makes a cycle.")
    return replace(dag, edges=tuple(edge for edge in dag.edges if edge not in barred), notes=(*dag.notes, *notes))
