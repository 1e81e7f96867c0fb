"""The methods of `learn` that search for the DAG with the highest score."""

from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.graphs.settings import Settings
from cdmix.runtime.progress import stage
from cdmix.scores.design import named_shifts
from cdmix.scores.local_score import LocalScore
from cdmix.scores.parent_masks import check_size
from cdmix.search.greedy import TABU_LENGTH, greedy_search, without_weak_arcs
from cdmix.search.models import local_score
from cdmix.search.space import Parents, ScoredDag, Space

# Subsets times rows, up to which the exact search takes about a second at most.
_QUICK_EXACT = 2 * 10**8
_QUICK_EXACT_ON_MOMENTS = 12  # Variables.
_MOST_WORK = 3 * 10**10
_SHARE_OF_RESTARTS = 0.3
_SHARE_WHEN_RESUMED = 1 / 6


class Search(Protocol):
    def __call__(self, score: LocalScore, space: Space, settings: Settings) -> ScoredDag: ...


def learn_by(search: Search, data: Dataset, settings: Settings, space: Space | None = None) -> Graph:
    space, names = space or Space.of(settings.constraints), data.variables
    score = local_score(data, settings, space)
    found = search(score, space, settings)
    arcs = [(names[parent], names[child]) for child, parents in enumerate(found.parents) for parent in parents]
    details: dict[str, Any] = {"shifts": named_shifts(data, score.shifts(found.parents))}
    if unsettled := score.unsettled(found.parents):
        details["unsettled"] = [[names[parent], names[child]] for parent, child in unsettled]
    return Graph.of(
        "dag", names, arcs, targets=data.targets, log_score=found.log_score, notes=tuple(score.notes), details=details
    )


tabu_search: Search = partial(greedy_search, tabu=TABU_LENGTH)
learn_hc = partial(learn_by, greedy_search)
learn_tabu = partial(learn_by, tabu_search)


def learn_exact(data: Dataset, settings: Settings) -> Graph:
    from cdmix.search.exact import MOST_VARIABLES, exact_search

    check_size(len(data.variables), MOST_VARIABLES, 10, "`method='auto'`")
    return learn_by(exact_search, data, settings)


def learn_auto(data: Dataset, settings: Settings) -> Graph:
    size = len(data.variables)
    if data.continuous and size > _QUICK_EXACT_ON_MOMENTS:
        return learn_by(_as_started, data, settings)
    if data.continuous or (size <= 20 and 2**size * (data.rows + 200) <= _QUICK_EXACT * settings.effort):
        return learn_exact(data, settings)
    if settings.earlier is None:
        return learn_by(thorough_search, data, settings)
    return learn_by(partial(_resumed, data.numbered(settings.earlier.parents())), data, settings)


def _resumed(earlier: Parents, score: LocalScore, space: Space, settings: Settings) -> ScoredDag:
    """Samples of the same cases have almost the same best graph, so each carries on the search of the last."""
    allows = settings.constraints.allows
    score.start = [[parent for parent in own if allows(parent, child)] for child, own in enumerate(earlier)]
    score.at_start = None
    return thorough_search(score, space, replace(settings, effort=settings.effort * _SHARE_WHEN_RESUMED))


def _as_started(score: LocalScore, space: Space, settings: Settings) -> ScoredDag:
    """For a score that was fitted by a thorough search."""
    assert score.start is not None
    return ScoredDag(score.start, sum(score.families(score.start)))


def thorough_search(score: LocalScore, space: Space, settings: Settings) -> ScoredDag:
    """A search over orders, from where tabu search with restarts ends. Each mends what the other cannot."""
    from cdmix.search.iterated import iterated_search

    # In proportion to the work of scoring every single arc, which any search must do. It is counted on one thread, so
    # that the number of cores cannot change the result.
    budget = min(_MOST_WORK, max(score.least_search_work, 5 * score.variables**2 * score.toggle_work)) * settings.effort
    restarting = replace(settings, restarts=10**9, threads=1, progress=stage(settings.progress, 0, 0))
    start = greedy_search(score, space, restarting, TABU_LENGTH, _SHARE_OF_RESTARTS * budget)
    ordering = replace(settings, progress=stage(settings.progress, 0, 1))
    found = iterated_search(score, space, ordering, start, int((1 - _SHARE_OF_RESTARTS) * budget))
    return without_weak_arcs(score, space, found)
