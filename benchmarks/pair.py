"""The time and accuracy of six hypotheses, on random ALARM pairs over the paper's grid of sample sizes."""

import time

import numpy as np

import cdmix
from cdmix.posteriors.pair.six_hypotheses import six_hypotheses
from cdmix.study.cases import multinomial_counts, nested, steps_of_grid
from cdmix.study.metrics import Truth

PAIRS, REPLICATES, SIZES = 300, 2, (0, 50, 100, 300, 500)


def main() -> None:
    network, rng, steps = cdmix.load_network("alarm"), np.random.default_rng(0), steps_of_grid(SIZES, SIZES)
    seconds, differences = 0.0, []
    for _ in range(PAIRS):
        truth = Truth.of(network, *rng.choice(network.variables, 2, replace=False))
        counts = nested(multinomial_counts(truth, steps, REPLICATES, rng), steps)
        started = time.process_time()
        posterior = six_hypotheses(counts, 1).posterior
        seconds += time.process_time() - started
        summed = six_hypotheses(counts, 1, tolerance=1e-4).posterior
        differences.append(np.abs(np.subtract(posterior, summed)).max(axis=0))
    tables = np.size(differences)
    print(f"{tables:,} tables, {1000 * seconds / tables:.2f} ms each")
    print(f"largest difference from a tolerance of 0.0001: {np.max(differences):.4f}")


if __name__ == "__main__":
    main()
