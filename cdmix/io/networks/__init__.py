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
    """The names of the discrete networks that `load_network` accepts in place of a path."""
    return sorted(standard_files())


def load_network(source: str | os.PathLike[str], relative_to: Path | None = None) -> Network | LinearNetwork:
    """Read a network by its name, or from a file, which may be `relative_to` a folder.

    A standard name such as "alarm", or a BIF, XMLBIF, NET, XDSL or DSC file, gives a discrete `Network`. A graph file
    whose edges have weights gives a `LinearNetwork`. So does the name of a random one: "linear-n50-d4-s1" has 50
    variables, a mean degree of 4 and the seed 1, and "cyclic-n50-d4-s1" has loops.

        cdmix.load_network("cyclic-n10-d2").sample(100, manipulate={"X01": 2.5})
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
