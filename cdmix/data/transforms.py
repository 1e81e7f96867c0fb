"""Straightening a skewed measurement, and getting back to the file's units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cdmix.runtime.arrays import Floats


class Transform(NamedTuple):
    """The log of the distance from `origin`, or no change. It always rises, so it keeps the sign of an effect."""

    side: int = 0  # 1 if the values lie above the origin, -1 if below, and 0 for no change.
    origin: float = 0.0

    def __str__(self) -> str:
        if self.side <= 0:
            return f"-log({self.origin:.4g} - x)" if self.side else "x"
        return f"log(x {'-+'[self.origin < 0]} {abs(self.origin):.4g})" if self.origin else "log(x)"

    def covers(self, value: float) -> bool:
        """A value at or past the origin has no logarithm."""
        return not self.side or self.side * (value - self.origin) > 0

    def forward(self, values: ArrayLike) -> Floats:
        """From the file's units to the working scale."""
        values = np.asarray(values, dtype=np.float64)
        return self.side * np.log(self.side * (values - self.origin)) if self.side else values

    def back(self, working: ArrayLike) -> Floats:
        """From the working scale to the file's units. It bends, so take a mean after it, not before."""
        working = np.asarray(working, dtype=np.float64)
        return self.origin + self.side * np.exp(self.side * working) if self.side else working
