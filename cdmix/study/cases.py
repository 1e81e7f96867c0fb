"""Drawing a pair's data sets, as count tables for the whole grid.

Data sets are nested: a larger m or n adds cases to the smaller one's. So a sampler counts each step of added cases,
for the three kinds of case in turn, into an array shaped (replicates, steps, X states, Y states).
"""

from collections.abc import Sequence

import numpy as np

from cdmix.networks.network import Network
from cdmix.posteriors.pair.three_hypotheses import PairCounts
from cdmix.runtime.arrays import Floats, Ints
from cdmix.study.pgmpy_sampler import OBSERVED, RANDOMISED, forward_sample

# Values that pgmpy holds at a time, over all the variables that it samples.
_VALUES_AT_ONCE = 2**21


def steps_of_grid(m: Sequence[int], n: Sequence[int]) -> list[Ints]:
    """The cases that each size adds to the one before, for the three kinds of case in the order of PairCounts."""
    experimental = np.diff(m, prepend=0) // 2
    return [np.diff(n, prepend=0), experimental, experimental]


def settings_of(kinds: Ints, x: str, y: str) -> dict[str, Ints]:
    """What cases of these kinds, numbered in the order of PairCounts, do to X and to Y."""
    return {name: np.where(kinds == kind, RANDOMISED, OBSERVED) for kind, name in [(1, x), (2, y)]}


def forward_counts(
    network: Network, x: str, y: str, steps: list[Ints], replicates: int, rng: np.random.Generator
) -> Ints:
    """Count cases that pgmpy samples from the network."""
    ends = np.cumsum(np.concatenate(steps))
    kind_of_step = np.repeat([0, 1, 2], [len(sizes) for sizes in steps])
    counts = np.zeros((replicates, len(ends), len(network.states[x]), len(network.states[y])), dtype=np.int64)
    total, chunk = replicates * ends[-1], _VALUES_AT_ONCE // len(network.ancestry([x, y]))
    for start in range(0, total, chunk):
        replicate, case = np.divmod(np.arange(start, min(start + chunk, total)), ends[-1])
        step = np.searchsorted(ends, case, side="right")
        settings = settings_of(kind_of_step[step], x, y)
        np.add.at(counts, (replicate, step, *forward_sample(network, [x, y], len(case), settings, rng)), 1)
    return counts


def multinomial_counts(joints: Sequence[Floats], steps: list[Ints], replicates: int, rng: np.random.Generator) -> Ints:
    """Draw the counts straight from the exact joint distribution of each kind of case."""
    draws = []
    for joint, sizes in zip(joints, steps, strict=True):
        # Processors differ in the last bit, and NumPy's draw takes another path on each side of exactly one half.
        chances = joint.round(12).ravel()
        draws += [rng.multinomial(size, chances / chances.sum(), size=replicates) for size in sizes]
    return np.stack(draws, axis=1).reshape(replicates, -1, *joints[0].shape)


def nested(counts: Ints, steps: list[Ints]) -> PairCounts:
    """Add up the steps, into tables that broadcast to (replicates, n, m, X states, Y states)."""
    kinds = np.split(counts, np.cumsum([len(sizes) for sizes in steps[:2]]), axis=1)
    # With replicates adjacent in memory, NumPy's inner loops run over them, and not over two or three states.
    observed, x_manipulated, y_manipulated = (np.asfortranarray(kind.cumsum(axis=1)) for kind in kinds)
    return PairCounts(observed[:, :, None], x_manipulated[:, None], y_manipulated[:, None])
