"""Learning a graph from data, by any method."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from cdmix.api.learn_methods import METHODS
from cdmix.api.provenance import provenance
from cdmix.completion.orientation import measured_class
from cdmix.completion.samples import VOTERS, complete_samples, for_tests, sample_count, sample_notes, with_settings
from cdmix.completion.voting import majority_graph
from cdmix.counting.expansion import quickest_to_count
from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.data.gaps import gap_details
from cdmix.data.shifts import Shift, by_regime, shift_notes
from cdmix.feedback.mutual import mutual_notes
from cdmix.graphs.equivalence import untested_notes
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Constraints
from cdmix.graphs.members import one_member
from cdmix.graphs.settings import Settings, chosen_model
from cdmix.io.data import Source, read_for
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name, listed
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count
from cdmix.scores.design import design_notes, designed
from cdmix.scores.signs import signed


def learn(
    data: Source,
    *,
    method: str = "auto",
    model: str = "default",
    structure_prior: str | None = None,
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
    """Learn a causal graph from observed and experimental cases.

    Args:
        data: A path, several paths, a DataFrame, an AnnData or a `Dataset`.
        method: "auto", "hc", "tabu" and "exact" search for the highest score, "pc" tests for independence, and "mmhc"
            does both. "fci" and "lcd" allow hidden causes, and "ccd" and "cyclic" allow loops. A setting that the
            method would ignore is refused.
        model: "default", or "paper" for Cooper and Yoo's: manipulations always work, and there is one population.
        structure_prior: "sparse" or "uniform". By default sparse, or uniform in the paper's model.
        dag: Give one DAG from the class, instead of the class.
        knowledge: Required arcs, forbidden arcs and tiers, as a file, a dict or a `Knowledge`.
        max_parents: The most parents that a variable may have.
        ess: The prior's equivalent sample size, for methods with a score. By default 1.
        alpha: The level of the independence tests. By default 0.01.
        max_conditioning: The most variables that a test may condition on.
        restarts: Further climbs, for "hc", "tabu" and "mmhc". By default none.
        effort: A multiple of the work that "auto" does.
        seed: The same seed gives the same graph.
        jobs: How many cores to use. By default all. It does not change the result.
        progress: A function that is called with (done, total).
        **options: Any keyword of `read`, such as `manipulated=` or `columns=`.

    Returns:
        A `Graph`, in which an edge that the data cannot orient is `--`.

    Example:
        >>> cases = cdmix.simulate("asia", observe=2000, manipulate={"smoke": 1000})
        >>> graph = cdmix.learn(cases, columns=["smoke", "bronc", "lung"])
        >>> [str(edge) for edge in graph.edges]
        ['smoke -> bronc', 'smoke -> lung']
    """
    method = find_name(str(method), METHODS, "a method")
    seed = Settings.seed if seed is None else seed
    given = {"ess": ess, "alpha": alpha, "max_conditioning": max_conditioning, "restarts": restarts, "effort": effort}
    chosen: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    check_settings(seed=seed, **chosen)
    others = {"max_parents": max_parents, "structure_prior": structure_prior, "dag": dag or None}
    _check_apply(method, [*chosen, *(name for name, value in others.items() if value is not None)])
    model, structure_prior = chosen_model(model, structure_prior)
    known, whole = read_knowledge(knowledge), read_for(model, data, **options)
    constraints = known.constraints(whole, max_parents)
    settings = Settings(
        constraints, model, structure_prior, seed=seed, threads=thread_count(jobs), progress=progress, **chosen
    )
    graph, data, searched = _by_vote(method, whole, settings)
    shifts: tuple[Shift, ...] = graph.details.get("shifts", ())
    notes = (
        *graph.notes,
        *sample_notes(whole),
        *untested_notes(data.targets),
        *design_notes(searched, data),
        *shift_notes(shifts),
        *(() if model == "paper" or METHODS[method].loops else mutual_notes(data)),
    )
    details = graph.details | {"shifts": by_regime(shifts)} | ({"intents": dict(data.intents)} if data.intents else {})
    details |= gap_details(whole) | provenance(
        method, settings, tuple(name for name in METHODS[method].takes if name != "dag"), known
    )
    if data.continuous and "transforms" not in details:
        notes, details = (
            (*notes, *working_scale(data).notes()),
            details | {"transforms": working_scale(data).described()},
        )
    graph = replace(graph, notes=tuple(dict.fromkeys(notes)), details=details)
    if model != "paper" and graph.kind in ("dag", "cpdag"):
        graph = signed(graph, data)
    if graph.kind == "dag" and not dag:
        return _class_of(graph, shifts, constraints, whole)
    return _as_dag(graph, constraints) if graph.kind == "cpdag" and dag else graph


def _by_vote(method: str, data: Dataset, settings: Settings) -> tuple[Graph, Dataset, Constraints]:
    """The method's graph, with the most typical of the complete samples and the constraints that it was searched in."""
    run, scored = getattr(import_module(f"cdmix.{METHODS[method].home}"), f"learn_{method}"), METHODS[method].scored
    if not (scored or method == "cyclic"):
        sample, own = for_tests(data, settings)
        return run(quickest_to_count(sample), own), sample, settings.constraints
    graphs, inputs, count = list[Graph](), [], sample_count(data, VOTERS)
    samples = map(quickest_to_count, complete_samples(data, settings, "scores" if scored else "tests", count))
    for sample, own in with_settings(samples, settings, count):
        searched = designed(settings.constraints, sample, settings.model) if scored else settings.constraints
        graphs.append(run(sample, replace(own, constraints=searched, earlier=graphs[-1] if graphs else None)))
        inputs.append((sample, searched))
    graph, typical = majority_graph(graphs, settings.max_parents)
    return graph, *inputs[typical]


def _check_apply(method: str, names: list[str]) -> None:
    for name in names:
        if name not in METHODS[method].takes:
            others = ", ".join(other for other in METHODS if name in METHODS[other].takes)
            raise InputError(f"`{name}=` does not apply to {method}. Leave it out, or use: {others}.")


def _class_of(dag: Graph, shifts: tuple[Shift, ...], constraints: Constraints, data: Dataset) -> Graph:
    """The targets that were found for a regime orient edges as declared ones do."""
    found = by_regime(shift for shift in shifts if shift.regime.unknown).values()
    return replace(measured_class(dag, [*dag.targets, *found], constraints, data), targets=dag.targets)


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
