"""Predicting from a DAG, or from the members of a class."""

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.data.shifts import Shift, shift_notes
from cdmix.effects.basis import Averaged
from cdmix.effects.model_average import Dags, model_average
from cdmix.effects.question import Question
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.members import members
from cdmix.graphs.sample import GraphSample
from cdmix.scores.design import named_shifts, natural_regimes, with_trials_apart
from cdmix.scores.discrete.differences import shifts_given
from cdmix.scores.gaussian.score import GaussianScore
from cdmix.scores.structure_prior import StructurePrior

Parents = dict[str, list[str]]

MOST_MEMBERS = 2000
_MOST_MEMBER_FAMILIES = 500_000  # Fewer members are drawn from the class of a large graph.


def _most_members(data: Dataset) -> int:
    return max(50, min(MOST_MEMBERS, _MOST_MEMBER_FAMILIES // len(data.variables)))


def dags_of(graph: Graph, data: Dataset, seed: int) -> list[Parents]:
    dags: list[Parents] = [dag.parents() for dag in members(graph, _most_members(data), seed)]
    # Without its intent as a parent, a variable's table would take assigned states for natural ones.
    for intent, meant in data.intents.items():
        if meant in data.index:
            dags = [{**dag, meant: sorted({*dag[meant], intent})} for dag in dags]
    return dags


def over_members(
    data: Dataset, parents: list[Parents], question: Question, model: str, ess: float, seed: int
) -> Averaged:
    count = len(parents)
    batch = np.arange(count) if count == _most_members(data) else None
    graphs = GraphSample.of(data.variables, parents)
    dags = Dags(np.full(count, 1 / count), batch, graphs, Knowledge())
    which = "the given DAG" if count == 1 else f"{count:,} DAGs of the given class, weighted equally"
    shifts = () if model == "paper" else _shifts(data, parents[0])
    notes = (f"The model is {which}.", *shift_notes(shifts))
    return model_average(data, dags, question, model, shifts, ess, seed), notes


def _shifts(data: Dataset, parents: Parents) -> tuple[Shift, ...]:
    apart, dag = with_trials_apart(data), data.numbered(parents)
    if data.continuous:
        return named_shifts(data, GaussianScore(data, StructurePrior.of(len(dag), 0)).shifts(dag))
    return named_shifts(data, shifts_given(apart, natural_regimes(apart), dag))
