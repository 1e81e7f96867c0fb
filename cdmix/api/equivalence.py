"""What can be learned of a graph, at best."""

from cdmix.graphs import equivalence
from cdmix.graphs.graph import Graph
from cdmix.graphs.members import one_member
from cdmix.io.graphs import GraphSource, read_graph, source_name
from cdmix.runtime.errors import within


def equivalence_class(dag: GraphSource, targets: equivalence.Targets | None = None) -> Graph:
    """Show which of a DAG's arcs data with these manipulations could orient, however many cases they had.

    Args:
        dag: Anything that `read_graph` takes. A class stands for one of its DAGs.
        targets: The sets of variables that were manipulated together, with () for observed cases. By default, those
            that the graph records, or else only observed cases.

    Returns:
        The DAG's class, or CPDAG: a `Graph` with `--` for each arc that some equivalent DAG reverses.

    Example:
        >>> chain = [("A", "B"), ("B", "C")]
        >>> [str(edge) for edge in cdmix.equivalence_class(chain, [(), ("C",)]).edges]
        ['A -- B', 'B -> C']
    """
    graph = read_graph(dag)
    with within(source_name(dag)):
        return equivalence.equivalence_class(graph if graph.kind == "dag" else one_member(graph), targets)
