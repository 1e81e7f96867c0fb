"""FCI beside pyAgrum and causal-learn. Run `python benchmarks/fci.py [INPUT ...]`; `--help` says more."""

from constraint import main
from pc import INPUTS

from cdmix.api.compare import compare

if __name__ == "__main__":
    print("A tenth of each network's variables are hidden. Errors are the structural Hamming distance.")
    main("fci", ("causallearn", "pyagrum"), INPUTS, lambda truth, guess: compare(truth, guess).shd, 4)
