"""FCI beside pyAgrum and causal-learn. Run `python benchmarks/fci.py [INPUT ...]`; `--help` says more."""

from constraint import main
from pc import INPUTS

from cdmix.api.compare import compare
from cdmix.graphs.graph import Graph


def accuracy(truth: Graph, guess: Graph) -> str:
    found = compare(truth, guess)
    return f"{found.shd}, {found.arrowhead_precision or 0:.2f}, {found.arrowhead_recall or 0:.2f}"


if __name__ == "__main__":
    print("A tenth of each network's variables are hidden. In brackets are the structural Hamming distance, and the")
    print("precision and recall of arrowheads.\n")
    main("fci", ("causallearn", "pyagrum"), INPUTS, accuracy, 4)
