"""A network's tables, estimated from data."""

from cdmix.counting.tables import family_table
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.networks.network import Network
from cdmix.runtime.arrays import Floats
from cdmix.scores.dirichlet import posterior_mean


def fit(dag: Graph, data: Dataset, ess: float) -> Network:
    """The DAG with Equation 9's tables, each from the cases that did not manipulate its variable."""
    parents = dag.parents()
    tables = {name: _table(data, name, parents[name], ess) for name in dag.variables}
    return Network({name: data.states[name] for name in dag.variables}, parents, tables)


def _table(data: Dataset, child: str, parents: list[str], ess: float) -> Floats:
    counts = family_table(data, child, parents)
    return posterior_mean(counts.reshape(-1, counts.shape[-1]), ess).reshape(counts.shape)
