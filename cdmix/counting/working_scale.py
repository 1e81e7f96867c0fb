"""The scale on which every method models the continuous variables."""

from dataclasses import dataclass

from cdmix.data.dataset import Dataset
from cdmix.data.transforms import Transform
from cdmix.runtime.arrays import Floats


@dataclass(frozen=True)
class WorkingScale:
    """Each continuous variable's transform. Working values are neither centred nor scaled."""

    transforms: dict[str, Transform]

    def column(self, data: Dataset, name: str, rows: slice = slice(None)) -> Floats:
        return self.transforms[name].forward(data.values[name][rows])


def working_scale(data: Dataset) -> WorkingScale:
    return WorkingScale(dict.fromkeys(data.continuous, Transform()))
