"""The methods of `learn` that search for the DAG with the highest score, Equation 8."""

from dataclasses import replace

from cdmix.constraint.settings import Settings
from cdmix.counting.cells import Index
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.search.greedy import TABU_LENGTH, Found, greedy_search, regrown
from cdmix.search.space import Space

# Subsets times rows, up to which the exact search takes about a second at most.
_QUICK_EXACT = 2 * 10**8
_MOST_WORK = 3 * 10**10
_SHARE_OF_RESTARTS = 0.3


def learn_hc(data: Dataset, settings: Settings) -> Graph:
    return dag_of(greedy_search(Index.of(data), Space.of(settings.constraints), settings), data)


def learn_tabu(data: Dataset, settings: Settings) -> Graph:
    return dag_of(greedy_search(Index.of(data), Space.of(settings.constraints), settings, TABU_LENGTH), data)


def learn_exact(data: Dataset, settings: Settings) -> Graph:
    from cdmix.search.exact import exact_search

    return replace(dag_of(exact_search(data, settings), data), notes=("No DAG that is allowed scores higher.",))


def learn_auto(data: Dataset, settings: Settings) -> Graph:
    """Exact where that is quick. Otherwise a search over orders, from where tabu search with restarts ends."""
    from cdmix.search.iterated import iterated_search

    size = len(data.variables)
    if size <= 20 and 2**size * (data.rows + 200) <= _QUICK_EXACT * settings.effort:
        return learn_exact(data, settings)
    index, space = Index.of(data), Space.of(settings.constraints)
    # In proportion to the work of scoring every single arc, which any search must do.
    many_states = min(max(1, data.sizes.mean() / 3) ** 2, 8)  # Past that, counting scans rows, whatever their states.
    budget = min(_MOST_WORK, 5 * size**2 * many_states * (data.rows + 1000)) * settings.effort
    # Restarts rebuild much of the graph at once, and orders turn a few arcs well. Each mends what the other cannot.
    # Work is counted on one thread, so that the number of cores cannot change the result.
    restarting = replace(settings, restarts=10**9, threads=1, progress=lambda *_: settings.progress(0, 100))
    start = greedy_search(index, space, restarting, TABU_LENGTH, _SHARE_OF_RESTARTS * budget)
    found = iterated_search(index, space, settings, start, int((1 - _SHARE_OF_RESTARTS) * budget))
    return dag_of(regrown(index, space, settings, found), data)


def dag_of(found: Found, data: Dataset) -> Graph:
    names = data.variables
    arcs = [(names[parent], names[child]) for child, parents in enumerate(found.parents) for parent in parents]
    return Graph.of("dag", names, arcs, targets=data.targets, log_score=found.log_score)
