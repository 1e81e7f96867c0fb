"""The score of a graph that the user gives."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from cdmix.data.dataset import Dataset
from cdmix.graphs.alignment import over_data
from cdmix.graphs.equivalence import manipulations
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.members import one_member
from cdmix.graphs.settings import Settings, chosen_model
from cdmix.io.data import Source, read_for
from cdmix.io.graphs import GraphSource, read_graph, source_name
from cdmix.runtime.errors import within
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.results import Listing, Part, Result
from cdmix.scores.design import designed
from cdmix.scores.dirichlet import family_score
from cdmix.scores.structure_prior import StructurePrior

log = logging.getLogger(__name__)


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
        graph: A DAG, or a class to be scored by one of its DAGs, in any form that `read_graph` takes. A variable that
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
        parents = one_member(given).parents()
    set_in = manipulations(data.variables, data.targets)
    if settled := [edge for edge in given.edges if edge.type == "--" and set_in[edge.source] != set_in[edge.target]]:
        log.info("These data can orient %s, so the class's DAGs differ in score. This is one of them.", settled[0])
    if model == "paper":  # NumPy is quicker for one graph than loading compiled code.
        arc = StructurePrior.named(structure_prior, len(data.variables)).log_weights[0, 0].item()
        terms = [family_score(data, name, own, ess or 1) + arc * len(own) for name, own in parents.items()]
    else:
        settings = Settings(Knowledge().constraints(data), model, structure_prior, ess or 1)
        terms = _default_terms(data, [[data.index[name] for name in own] for own in parents.values()], settings)
    return Score(math.fsum(terms), dict(zip(parents, terms, strict=True)), parents, model)


def _default_terms(data: Dataset, dag: list[list[int]], settings: Settings) -> list[float]:
    from cdmix.completion.samples import population_table
    from cdmix.search.models import local_score

    def families(sample: Dataset) -> list[float]:
        constraints = designed(settings.constraints, sample, settings.model)
        return local_score(sample, replace(settings, constraints=constraints)).families(dag)

    if data.selection:
        data = population_table(data, settings)
    if data.gaps:
        from cdmix.completion.augmentation import measured_scores

        return measured_scores(data, dag, settings, families)
    return families(data)
