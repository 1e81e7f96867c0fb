"""Load a network of either kind, by its name or from a file."""

import os
from pathlib import Path

from cdmix.io.files import typed_path
from cdmix.io.networks.discrete import load_discrete, standard_files
from cdmix.networks.linear import LinearNetwork
from cdmix.networks.network import Network
from cdmix.networks.random_linear import is_random_name, named_network
from cdmix.runtime.errors import within

_WEIGHTED_GRAPHS = (".json", ".csv", ".tsv", ".txt", ".graphml")


def standard_networks() -> list[str]:
    """List the discrete networks that come with cdmix's dependencies.

    Returns:
        Their sorted names, which `load_network` and every command accept in place of a path.

    Example:
        >>> cdmix.standard_networks()[:3]
        ['alarm', 'andes', 'asia']
    """
    return sorted(standard_files())


def load_network(source: str | os.PathLike[str], relative_to: Path | None = None) -> Network | LinearNetwork:
    """Load a network by its name, or from a file.

    Args:
        source: A standard name such as "alarm"; a BIF, XMLBIF, NET, XDSL or DSC file; a graph file whose edges have
            weights; or the name of a random linear network. "linear-n50-d4-s1" has 50 variables, a mean degree of 4 and
            the seed 1, and "cyclic-n50-d4-s1" also has loops.
        relative_to: The folder in which a relative path starts.

    Returns:
        A discrete `Network`, or a `LinearNetwork` for the last two kinds of source.

    Example:
        >>> cdmix.load_network("asia")
        <Network of 8 variables and 8 arcs>
        >>> cdmix.load_network("linear-n50-d4-s1")
        <LinearNetwork of 50 variables and 100 arcs>
    """
    name = os.fspath(source)
    if is_random_name(name):
        return named_network(name)
    if not name.lower().removesuffix(".gz").endswith(_WEIGHTED_GRAPHS):
        return load_discrete(source, relative_to)
    from cdmix.io.graphs import read_graph

    path = Path(relative_to or "", typed_path(name))
    graph = read_graph(path)
    with within(str(path)):
        return LinearNetwork.of_graph(graph)
