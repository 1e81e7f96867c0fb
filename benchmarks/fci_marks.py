"""How many of FCI's tails and arrowheads are true. Run `python benchmarks/fci_marks.py`."""

import networkx as nx
from constraint import load
from parts import header, row
from peers import NETWORKS

import cdmix


def true_marks(label: str) -> str:
    data, truth = load(label, hide=True)
    causes = nx.transitive_closure_dag(nx.DiGraph(edge[:2] for edge in truth.edges)).edges
    right = [
        (mark == "-") == ((end, other) in causes)
        for a, b, type in cdmix.learn(data, method="fci", jobs=1).edges
        for end, other, mark in ((a, b, type[0]), (b, a, type[-1]))
        if mark != "o"
    ]
    return f"{sum(right)} of {len(right)}"


if __name__ == "__main__":
    header("network", "true marks, observed cases", "with half of the cases spread over all variables")
    for name in [*NETWORKS, "barley", "mildew"]:
        row(name.upper(), true_marks(f"{name}:5000"), true_marks(f"{name}:5000:regimes"))
