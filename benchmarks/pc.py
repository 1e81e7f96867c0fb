"""PC beside bnlearn, pyAgrum and causal-learn. Run `python benchmarks/pc.py [INPUT ...]`; `--help` says more."""

from constraint import main
from inputs import wrong_edges
from peers import NETWORKS

INPUTS = [
    *(f"{name}:5000" for name in NETWORKS),
    *("alarm:200", "alarm:20000", "alarm:200000", "barley:5000", "mildew:5000"),
    *("andes:5000:mixed", "alarm:5000:regimes", "child:200000:counts", "sachs"),
]


if __name__ == "__main__":
    print("Errors are false and missed edges.")
    main("pc", ("pyagrum", "bnlearn", "causallearn"), INPUTS, wrong_edges, 15)
