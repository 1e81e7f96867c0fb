"""How a gene's level, which is what acts and is set, shows in the log of its read count."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cdmix.counting.depth import last_step
from cdmix.runtime.arrays import Floats

_DEPTHS = 9
_TERMS = 4


class LevelScale(NamedTuple):
    """For each level, the mean of log(count + 1) over the noise of counting and the rows' depths."""

    levels: Floats
    logs: Floats

    @classmethod
    def of(cls, sizes: Floats) -> Self:
        """From Frullani's integral, log(n + 1) = ∫ (1 - exp(-nt)) exp(-t) d(log t), which has a plain Poisson mean."""
        levels, times = np.r_[0, np.exp(np.arange(-7, 25, 0.05))], np.exp(np.arange(-40, 4, 0.5))
        rates = np.outer(levels, np.quantile(sizes, (np.arange(_DEPTHS) + 0.5) / _DEPTHS))
        return cls(levels, (-np.expm1(rates[..., None] * np.expm1(-times)) @ np.exp(-times) * 0.5).mean(axis=1))

    def forward(self, levels: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(levels, float), self.levels, self.logs))

    def back(self, logs: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(logs, float), self.logs, self.levels))


def log_count_noise(counts: NDArray[np.floating]) -> Floats:
    """The variance that counting adds to log(count + 1), by row, as a series in the log's backward differences."""
    steps, weight = np.array([last_step(counts - back) for back in range(_TERMS)]), counts.astype(float)
    total = np.zeros(len(counts))
    for order in range(1, _TERMS + 1):
        total += weight * steps[0] ** 2
        steps, weight = np.diff(steps, axis=0), weight * (order - counts) / (order + 1)
    return total
