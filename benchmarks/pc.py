"""PC beside bnlearn, pyAgrum and causal-learn. Run `python benchmarks/pc.py [INPUT ...]`; `--help` says more."""

import statistics

from constraint import main
from peers import NETWORKS

from cdmix.graphs.graph import Graph

INPUTS = [
    *(f"{name}:5000" for name in NETWORKS),
    *("alarm:200", "alarm:20000", "alarm:200000", "barley:5000", "mildew:5000"),
    *("andes:5000:mixed", "alarm:5000:regimes", "child:200000:counts", "sachs"),
]


def wrong_edges(truth: Graph, guess: Graph) -> tuple[int, int]:
    """The false and the missed."""
    true, found = ({frozenset(edge[:2]) for edge in graph.edges} for graph in (truth, guess))
    return len(found - true), len(true - found)


if __name__ == "__main__":
    print("In brackets are the false edges and the missed ones.\n")
    results = main(
        "pc", ("bnlearn", "pyagrum", "causallearn"), INPUTS, lambda *graphs: "{}, {}".format(*wrong_edges(*graphs)), 15
    )
    errors = [
        [sum(wrong_edges(truth, runs[program].graph)) for program in ("cdmix", "bnlearn")]
        for label, truth, runs in results
        if label.count(":") == 1 and "bnlearn" in runs and runs["bnlearn"].graph is not None
    ]
    if errors:
        ours, theirs = map(statistics.mean, zip(*errors, strict=True))
        print(f"Wrong edges, on average over {len(errors)} observed samples: cdmix {ours:.1f}, bnlearn {theirs:.1f}.")
