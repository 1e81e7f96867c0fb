"""Straightening a skewed measurement, and getting back to the file's units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cdmix.runtime.arrays import Floats


class Transform(NamedTuple):
    """Box and Cox's power of the distance from `origin`. It always rises, so it keeps the sign of an effect.

    The distance is in `unit`s, which are negative where the origin is above the values.
    """

    power: float = 1.0  # 0 stands for the logarithm.
    origin: float = 0.0
    unit: float = 1.0

    def __str__(self) -> str:
        if self.power == 1:
            return "x"
        distance = f"{self.origin:.4g} - x" if self.unit < 0 else f"x {'-+'[self.origin < 0]} {abs(self.origin):.4g}"
        distance = distance if self.origin or self.unit < 0 else "x"
        return "-" * (self.unit < 0) + {0: "log({})", 0.5: "sqrt({})"}[self.power].format(distance)

    def forward(self, values: ArrayLike) -> Floats:
        """From the file's units to the working scale. A value at or past the origin has no logarithm, and gives NaN."""
        distance = (np.asarray(values, dtype=np.float64) - self.origin) / self.unit
        if self.power != 1:
            with np.errstate(invalid="ignore"):
                distance = distance**self.power if self.power else np.log(np.where(distance > 0, distance, np.nan))
        return distance if self.unit > 0 else -distance

    def back(self, working: ArrayLike) -> Floats:
        """From the working scale to the file's units. It bends, so take a mean after it, not before."""
        distance = np.sign(self.unit) * np.asarray(working, dtype=np.float64)
        if self.power != 1:
            distance = np.maximum(distance, 0) ** (1 / self.power) if self.power else np.exp(distance)
        return np.asarray(self.origin + self.unit * distance)
