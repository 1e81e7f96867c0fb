"""The Gaussian score for some data, with the curves that they need and the best graph that was found on the way."""

from dataclasses import replace

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.graphs.settings import Settings
from cdmix.runtime.progress import halving_stage
from cdmix.scores.gaussian.score import GaussianScore
from cdmix.scores.structure_prior import StructurePrior
from cdmix.search.exact import exact_search
from cdmix.search.reordering import reordering_search, screened_search
from cdmix.search.space import Space

_MOST_FOR_EXACT = 12  # Variables.
_MOST_WIDENINGS = 5
_WORK_OF_AN_EXACT_SEARCH = 2e8
_WORK_OF_WIDENING = 1e7  # Each needs another search, so there are fewer where a candidate for every child costs this.


def gaussian_score(data: Dataset, prior: StructurePrior, settings: Settings, space: Space) -> GaussianScore:
    """Whether a curve is needed shows only beside a good graph, and single arcs seldom climb to one in these data."""
    score = GaussianScore(data, prior)

    def during(step: int) -> Settings:
        return replace(settings, progress=halving_stage(settings.progress, step))

    # On few variables, the exact search is about as quick as the search over orders, and far quicker to compile.
    is_exact = _suits_exact(score, settings, space)
    dag = [] if is_exact else linear_dag(score, during(0), space)
    most = int(np.clip(_WORK_OF_WIDENING * settings.effort / score.toggle_work / score.variables, 1, _MOST_WIDENINGS))
    for widenings in range(most + 1):
        if is_exact:
            dag = exact_search(score, space, during(1 + widenings)).parents
        elif widenings or not score.is_plain:
            dag = screened_search(score, score.sketch, score.beyond_sketch(), space, during(1 + widenings), dag).parents
        if widenings == most or not score.widen(dag, space.by_child()):
            break
    score.start = dag
    return score


def _suits_exact(score: GaussianScore, settings: Settings, space: Space) -> bool:
    """That search knows the constraints, but no narrower space."""
    size = score.variables
    is_small = size <= _MOST_FOR_EXACT and size * 2 ** (size - 1) * score.toggle_work <= _WORK_OF_AN_EXACT_SEARCH
    return is_small and len(space.candidates) == settings.constraints.allowed_matrix().sum()


def linear_dag(score: GaussianScore, settings: Settings, space: Space) -> list[list[int]]:
    """Each variable's parents in the best graph that is found with straight lines alone."""
    order = score.sketch.likely_order()
    order = order[np.argsort(settings.constraints.tier[order], kind="stable")]
    return reordering_search(score.sketch, space, settings, settings.constraints.required_parents(), order).parents
