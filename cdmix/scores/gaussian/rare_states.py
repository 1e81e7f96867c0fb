"""Two rare states that meet once or twice by chance have a high correlation, which a normal model would believe."""

import math
from collections.abc import Iterator

import numpy as np

from cdmix.counting.goodness_of_fit import log_likelihood
from cdmix.counting.moments import Moments
from cdmix.counting.tables import regime_tables
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Ints

_MOST_CELLS = 10**6


def chance_meetings(data: Dataset, moments: Moments, start: Ints) -> Iterator[tuple[tuple[int, int], float]]:
    """Pairs of discrete variables that their table does not show to be related, and what a normal model adds to it."""
    if len(data.discrete) < 2:
        return
    counted, places = data.select(data.discrete), np.array([data.index[name] for name in data.discrete])
    products, means = moments.products.sum(axis=0), moments.means
    correlation = (products + (means * moments.cases) @ means.T) / data.cases
    closest = np.maximum.reduceat(np.maximum.reduceat(correlation**2, start[:-1]), start[:-1], axis=1)
    rarest = np.array([(n := np.bincount(codes, data.weights))[n > 0].min() for codes in counted.codes])
    # Those whose tables have a cell that expects only a few cases.
    doubtful = (np.outer(rarest, rarest) < 5 * data.cases) & (closest[np.ix_(places, places)] * data.cases > 9)
    for a, b in np.argwhere(np.triu(doubtful, 1)).tolist():
        if counted.sizes[a] * counted.sizes[b] * len(data.regimes) > _MOST_CELLS:
            continue
        table = regime_tables(counted, [data.discrete[a], data.discrete[b]]).sum(axis=0)
        exact = log_likelihood(table) - log_likelihood(table.sum(axis=0))
        first, second = (list(range(start[i], start[i + 1])) for i in places[[a, b]])
        logs = [
            np.linalg.slogdet(correlation[np.ix_(c, c)] + 1e-10 * np.eye(len(c)))[1]
            for c in (first, second, first + second)
        ]
        normal = data.cases / 2 * (logs[0] + logs[1] - logs[2])
        if exact < min(normal, len(first) * len(second) / 2 * math.log(data.cases) + math.log(len(data.variables))):
            yield (int(places[a]), int(places[b])), normal - exact
