"""PC beside bnlearn, pyAgrum and causal-learn. Run `python benchmarks/pc.py [INPUT ...]`; `--help` says more."""

from constraint import main
from peers import NETWORKS

from cdmix.graphs.graph import Graph

INPUTS = [
    *(f"{name}:5000" for name in NETWORKS),
    *("alarm:200", "alarm:20000", "alarm:200000", "barley:5000", "mildew:5000"),
    *("andes:5000:mixed", "alarm:5000:regimes", "child:200000:counts", "sachs"),
]


def wrong_edges(truth: Graph, guess: Graph) -> int:
    true, found = ({frozenset(edge[:2]) for edge in graph.edges} for graph in (truth, guess))
    return len(found ^ true)


if __name__ == "__main__":
    print("Errors are false and missed edges.")
    main("pc", ("pyagrum", "bnlearn", "causallearn"), INPUTS, wrong_edges, 15)
