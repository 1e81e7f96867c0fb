"""The scale on which every method models the continuous variables."""

from dataclasses import dataclass

from cdmix.counting.depth import LOG_COUNT, Depth
from cdmix.counting.skew import chosen_transforms
from cdmix.counting.subsample import Subsample
from cdmix.data.dataset import Dataset
from cdmix.data.transforms import Transform
from cdmix.runtime.arrays import Floats
from cdmix.runtime.names import listed

_CASES_CONSULTED = 4000
_FEWEST_CASES = 20


@dataclass(frozen=True)
class WorkingScale:
    """Each continuous variable's transform. Working values are neither centred nor scaled."""

    transforms: dict[str, Transform]
    depth: Depth | None = None

    @classmethod
    def in_units(cls, data: Dataset) -> WorkingScale:
        return cls(dict.fromkeys(data.continuous, Transform()))

    @property
    def counts(self) -> frozenset[str]:
        """The read counts."""
        return self.depth.names if self.depth else frozenset()

    def column(self, data: Dataset, name: str) -> Floats:
        values = self.transforms[name].forward(data.values[name])
        return self.depth.removed(values) if self.depth and name in self.depth.names else values

    def described(self) -> dict[str, str]:
        """The transforms that change anything, as formulas."""
        changed = {name: transform for name, transform in self.transforms.items() if transform.side}
        return {name: f"{transform}{' at equal depth' * (name in self.counts)}" for name, transform in changed.items()}

    def notes(self) -> list[str]:
        logs, counts = [name for name in self.described() if name not in self.counts], sorted(self.counts)
        depth = f"Taken for read counts, and so modelled on a log scale at equal depth: {listed(counts)}."
        return [*[f"Skewed, and so modelled on a log scale: {listed(logs)}."] * bool(logs), *[depth] * bool(counts)]


def working_scale(data: Dataset) -> WorkingScale:
    """It is chosen once for each data set."""
    return data.remembered("working_scale", _chosen)


def _chosen(data: Dataset) -> WorkingScale:
    transforms = dict.fromkeys(data.continuous, Transform())
    if data.cases < _FEWEST_CASES or not transforms:
        return WorkingScale(transforms)
    sample = Subsample.of(data, _CASES_CONSULTED)
    depth = Depth.of(data)
    counts = dict.fromkeys(depth.names if depth else (), LOG_COUNT)
    others = [name for name in data.continuous if name not in counts]
    return WorkingScale(transforms | counts | chosen_transforms(data, others, sample), depth)
