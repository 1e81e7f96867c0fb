"""The score of a graph that the user gives."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.graphs.alignment import over_data
from cdmix.graphs.equivalence import manipulations
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.members import best_member, one_member
from cdmix.graphs.settings import Settings, chosen_model
from cdmix.io.data import Source, read_for
from cdmix.io.graphs import GraphSource, read_graph, source_name
from cdmix.runtime.errors import within
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.results import Listing, Part, Result
from cdmix.scores.design import designed
from cdmix.scores.dirichlet import family_score
from cdmix.scores.structure_prior import StructurePrior


@dataclass(frozen=True)
class Score(Result):
    """The log score of the DAG with these `parents`: its marginal likelihood, times its arcs' prior weights."""

    log_score: float
    by_variable: dict[str, float]
    parents: dict[str, list[str]]
    model: str

    def _parts(self) -> Iterator[Part]:
        rows = [(name, f"{value:.6f}", ", ".join(self.parents[name])) for name, value in self.by_variable.items()]
        yield Listing(("variable", "log score", "parents"), rows, (0, 2))
        if self.model == "paper":
            yield "This is the paper's score, BDeu. For the one that `learn` maximises, give `model='default'`."
        yield f"Log score {self.log_score:.6f}"


def score(
    data: Source,
    graph: GraphSource,
    *,
    model: str | None = None,
    structure_prior: str | None = None,
    ess: float | None = 1,
    **options: Any,
) -> Score:
    """Score a graph: the natural log of the data's probability under it, times the weight of its arcs in the prior.

    Args:
        data: A path, several paths, a DataFrame, an AnnData or a `Dataset`.
        graph: A DAG, or a class to be scored by its best DAG, in any form that `read_graph` takes. A variable that
            it does not mention has no parents.
        model: "paper" gives the BDeu score, and "default" the score that `learn` maximises. Without it, complete
            discrete cases get the paper's.
        structure_prior: "sparse" or "uniform". By default sparse, or uniform in the paper's model.
        ess: The prior's equivalent sample size.
        **options: Any keyword of `read`, such as `manipulated=` or `columns=`.

    Returns:
        The `log_score`, of which higher is better, its terms `by_variable`, the `parents` scored, and the `model`.

    Example:
        >>> cases = cdmix.simulate("asia", observe=1000)
        >>> cdmix.score(cases, "asia").log_score > cdmix.score(cases, [("smoke", "lung")]).log_score
        True
    """
    check_settings(ess=ess)
    data = read_for(model, data, **options)
    usual = "paper" if data.complete and not data.continuous else "default"
    model, structure_prior = chosen_model(model or usual, structure_prior)
    if model == "paper":
        data.require_discrete("`model='paper'`")
    given = read_graph(graph)
    with within(source_name(graph)):
        given = over_data(given, data)
        dag = one_member(given)
    if model == "paper":
        dag, terms = _paper_terms(data, given, dag, structure_prior, ess or 1)
    else:
        settings = Settings(Knowledge().constraints(data), model, structure_prior, ess or 1)
        dag, terms = _default_terms(data, given, dag, settings)
    parents = dag.parents()
    return Score(math.fsum(terms), dict(zip(parents, terms, strict=True)), parents, model)


def _paper_terms(data: Dataset, given: Graph, dag: Graph, prior: str, ess: float) -> tuple[Graph, list[float]]:
    """NumPy is quicker for one graph than loading compiled code."""
    names, set_in = data.variables, manipulations(data.variables, data.targets)
    arc: float = StructurePrior.named(prior, len(names)).log_weights[0, 0].item()

    @cache
    def term(child: int, parents: tuple[int, ...]) -> float:
        return family_score(data, names[child], [names[parent] for parent in parents], ess) + arc * len(parents)

    # BDeu ties the DAGs of a class, unless a manipulation tells them apart.
    if any(edge.type == "--" and set_in[edge.source] != set_in[edge.target] for edge in given.edges):
        dag = best_member(given, term)
    return dag, [term(child, tuple(own)) for child, own in enumerate(data.numbered(dag.parents()))]


def _default_terms(data: Dataset, given: Graph, dag: Graph, settings: Settings) -> tuple[Graph, list[float]]:
    """Curves, shifts and soft manipulations all make the DAGs of a class differ in score."""
    from cdmix.completion.samples import complete_samples, population_table
    from cdmix.scores.local_score import MOST_PARENTS, LocalScore, score_toggles
    from cdmix.search.models import local_score

    def score_of(sample: Dataset) -> LocalScore:
        constraints = designed(settings.constraints, sample, settings.model)
        return local_score(sample, replace(settings, constraints=constraints))

    def best(score: LocalScore) -> Graph:
        scorer, none = score.scorer(), (np.empty(0, np.int64), np.empty(0))

        @cache
        def term(child: int, parents: tuple[int, ...]) -> float:
            fits = len(parents) <= MOST_PARENTS
            return float(score_toggles(scorer, child, np.array(parents, np.int64), *none)) if fits else -math.inf

        return best_member(given, term)

    if data.selection:
        data = population_table(data, settings)
    if not data.gaps:
        dag = best(score := score_of(data))
        return dag, score.families(data.numbered(dag.parents()))
    from cdmix.completion.augmentation import measured_scores

    if any(edge.type == "--" for edge in given.edges):
        dag = best(score_of(next(complete_samples(data, settings, "scores", 1))))
    parents = data.numbered(dag.parents())
    return dag, measured_scores(data, parents, settings, lambda sample: score_of(sample).families(parents))
