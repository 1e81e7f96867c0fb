"""What every method of learning a graph is given, besides the data."""

from dataclasses import dataclass
from typing import NamedTuple

from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Constraints
from cdmix.runtime.names import find_name
from cdmix.runtime.progress import Progress, no_progress

MODELS = ("default", "paper")
STRUCTURE_PRIORS = ("sparse", "uniform")


def chosen_model(model: str, structure_prior: str | None) -> tuple[str, str]:
    """Both names, checked. The paper's model weighs all DAGs alike unless it is told otherwise."""
    model = find_name(str(model), MODELS, "a model")
    usual = "uniform" if model == "paper" else "sparse"
    return model, find_name(str(structure_prior or usual), STRUCTURE_PRIORS, "a structure prior")


class Fillings(NamedTuple):
    """Where a method is given one filling of the gaps: the data as they were recorded, and the `others`."""

    recorded: Dataset
    others: tuple[Dataset, ...]


@dataclass(frozen=True)
class Settings:
    constraints: Constraints
    model: str = "default"
    structure_prior: str = "sparse"
    ess: float = 1
    alpha: float = 0.01
    max_conditioning: int | None = None  # The most variables that an independence test may condition on.
    restarts: int = 0
    effort: float = 1
    seed: int = 0
    threads: int = 1
    progress: Progress = no_progress
    fillings: Fillings | None = None  # Tests of independence pool them.
    earlier: Graph | None = None  # The graph of another sample of the same cases, from which a search may go on.

    @property
    def max_parents(self) -> int | None:
        return self.constraints.max_parents
