"""What every method of learning a graph is given, besides the data."""

from dataclasses import dataclass

from cdmix.graphs.knowledge import Constraints
from cdmix.runtime.progress import Progress, no_progress

MODELS = ("default", "paper")


@dataclass(frozen=True)
class Settings:
    constraints: Constraints
    model: str = "default"
    structure_prior: str = "uniform"
    ess: float = 1
    alpha: float = 0.01
    max_conditioning: int | None = None  # The most variables that an independence test may condition on.
    restarts: int = 0
    effort: float = 1
    seed: int = 0
    threads: int = 1
    progress: Progress = no_progress

    @property
    def max_parents(self) -> int | None:
        return self.constraints.max_parents
