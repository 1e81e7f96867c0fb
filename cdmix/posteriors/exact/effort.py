"""How long the exact method would take, and where it stops."""

import math

import numpy as np

from cdmix.data.dataset import Dataset

MOST_VARIABLES = 22
MOST_FOR_A_QUICK_SUM = 12  # Beyond that, a short run of MCMC is quicker.

_MOST_BY_DEFAULT = 20
PATIENCE = 300  # Seconds of one core.
_PATIENCE_ON_MOMENTS = 5  # MCMC then needs no more, since no family has rows to count.
_SECONDS_PER_CELL = 6e-9
_SECONDS_PER_REGRESSION = 1.5e-6
_PROBES = 12
_UNITS = {"years": 31_557_600, "days": 86_400, "hours": 3_600, "minutes": 60}


def suits_exact(data: Dataset, max_parents: int | None) -> bool:
    """Whether `auto` is exact. That depends on the data alone, so it is the same on every machine."""
    patience = _PATIENCE_ON_MOMENTS if data.continuous else PATIENCE
    return len(data.variables) <= _MOST_BY_DEFAULT and scoring_seconds(data, max_parents) <= patience


def scoring_seconds(data: Dataset, max_parents: int | None) -> float:
    """Roughly what scoring every family costs one core. A subset costs as much as it has cells that occur."""
    count = len(data.variables)
    largest = count if max_parents is None else min(count, max_parents + 1)
    subsets = sum(math.comb(count, size) for size in range(largest + 1))
    if data.continuous:  # A family costs as much as it has columns and regimes, whatever the rows.
        columns = float(data.freedom.mean())
        return _SECONDS_PER_REGRESSION * subsets * count * len(data.regimes) * columns**3
    if (bound := _SECONDS_PER_CELL * subsets * data.rows) <= PATIENCE:
        return bound
    random, cells = np.random.default_rng(0), 0
    for _ in range(_PROBES):
        # The cells are counted by a hash of each row, which may wrap around.
        keys = data.regime.astype(np.uint64)
        for variable in random.choice(count, min(largest, count // 2 + 1), replace=False):
            keys = keys * np.uint64(0x9E3779B97F4A7C15) + data.codes[variable]
        cells += 1 + int(np.count_nonzero(np.diff(np.sort(keys))))
    return _SECONDS_PER_CELL * subsets * cells / _PROBES


def duration(seconds: float) -> str:
    unit, length = next(((unit, length) for unit, length in _UNITS.items() if seconds >= 2 * length), ("seconds", 1))
    return f"{seconds / length:,.0f} {unit}"
