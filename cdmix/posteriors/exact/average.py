"""The steps of the exact method, in order."""

import math

import numpy as np

from cdmix.graphs.sample import GraphSample, Probabilities
from cdmix.graphs.settings import Settings
from cdmix.posteriors.exact.layers import draw_layers
from cdmix.posteriors.exact.parent_sets import draw_parents, sums_within
from cdmix.posteriors.exact.sums import Lattice, arc_probabilities, sum_graphs
from cdmix.runtime.arrays import Floats
from cdmix.runtime.progress import stage
from cdmix.scores.local_score import LocalScore

DRAWS = 40_000  # No standard error then exceeds 0.0025.
_MOST_LANES = 16  # Each holds several numbers for every subset.


def exact_average(score: LocalScore, settings: Settings, draws: int = DRAWS) -> tuple[Floats, GraphSample]:
    """The probability of each [parent, child], and independent draws of DAGs."""
    constraints, threads, progress = settings.constraints, settings.threads, settings.progress
    weights = score.all_families(constraints, threads, stage(progress, 0, 0.6))
    weights -= weights.max(axis=1, keepdims=True)
    weights /= math.log(2)
    lanes = min(threads, _MOST_LANES)
    lattice = Lattice.of(sums_within(weights, lanes))
    sum_graphs(lattice, lanes, stage(progress, 0.65, 0.75))
    arcs = arc_probabilities(lattice, lanes, stage(progress, 0.75, 0.85))
    for arc in constraints.required:
        arcs[arc] = 1  # Not a rounding error short of it.
    layer_seed, parent_seed = np.random.SeedSequence(settings.seed).spawn(2)
    earlier, latest = draw_layers(lattice, draws, layer_seed, lanes, stage(progress, 0.85, 0.95))
    del lattice
    parents = draw_parents(weights, earlier, latest, parent_seed, lanes)
    progress(1, 1)
    return arcs, GraphSample(parents.T[:, :, None].astype(np.uint64, order="C"), max_parents=constraints.max_parents)


def path_estimate(arcs: Floats, graphs: GraphSample) -> Probabilities:
    """The probability of each directed path.

    An arc either way settles the matter, and arcs are known exactly. So the draws estimate only the chance of a path
    between variables that are not adjacent, which lowers the error and keeps each path as probable as its arc.
    """
    apart = np.maximum(1 - arcs - arcs.T, 0)
    draws_apart = np.maximum(np.rint((1 - graphs.arcs - graphs.arcs.T) * len(graphs)), 1)
    share = np.rint((graphs.paths - graphs.arcs) * len(graphs)) / draws_apart
    return Probabilities(np.minimum(arcs + apart * share, 1), apart * np.sqrt(share * (1 - share) / draws_apart))
