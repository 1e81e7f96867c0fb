"""Max-min hill climbing: MMPC finds which variables may be adjacent, and tabu search picks the arcs among them."""

import math
from dataclasses import replace

import numpy as np

from cdmix.constraint.local.skeleton import LocalSkeleton
from cdmix.constraint.preparation import prepared_test
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.graphs.settings import Settings
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.errors import InputError
from cdmix.runtime.progress import stage
from cdmix.search.methods import learn_by, tabu_search
from cdmix.search.space import Space

MOST_ASSOCIATED = 25_000_000  # Pairs. Chance alone gives half as many among 50,000 variables.
MOST_UNTESTED = 2_000_000
_PROBES = 50


def learn_mmhc(data: Dataset, settings: Settings) -> Graph:
    space = Space.of(settings.constraints, _skeleton(data, settings))
    return learn_by(tabu_search, data, replace(settings, progress=stage(settings.progress, 0.8, 1)), space)


def _skeleton(data: Dataset, settings: Settings) -> list[list[int]]:
    """A pair that has too few cases for a test is left for the score to judge."""
    test = prepared_test(data, settings)
    _check_size(test, settings.alpha)
    found = LocalSkeleton(test, settings)
    found.explore_all(stage(settings.progress, 0, 0.8))
    return [found.adjacent(x) + found.untested[x] for x in range(len(data.variables))]


def _check_size(test: IndependenceTest, alpha: float) -> None:
    """Refuse data whose pairs would not fit in memory, judging by a few variables so as to do it at once."""
    size = len(test.variables)
    pairs = math.comb(size, 2)
    if pairs <= MOST_UNTESTED:
        return
    probes = np.random.default_rng(0).choice(size, min(size, _PROBES), replace=False).tolist()
    log_ps = np.concatenate([test.log_ps(x, np.delete(np.arange(size), x)) for x in probes])
    if (untested := pairs * np.isnan(log_ps).mean()) > MOST_UNTESTED:
        raise InputError(
            f"there are too few cases to test about {untested:,.0f} pairs of variables, and the limit for mmhc is "
            f"{MOST_UNTESTED:,}. Add cases, merge rare states, or choose variables with `columns=`."
        )
    if (associated := pairs * (log_ps <= math.log(alpha)).mean()) > MOST_ASSOCIATED:
        raise InputError(
            f"about {associated:,.0f} pairs of variables are associated, and the limit for mmhc is "
            f"{MOST_ASSOCIATED:,}. Lower `alpha=`, choose variables with `columns=`, or use the local methods."
        )
