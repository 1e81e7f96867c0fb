"""`measured: all`: what the learner believes of a pair when it sees every variable in the same cases."""

import math
from dataclasses import replace

import numpy as np

from cdmix.counting.tables import regime_tables
from cdmix.data.dataset import Dataset
from cdmix.data.regime import Regime
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.sample import GraphSample, unpack
from cdmix.graphs.settings import Settings
from cdmix.networks.inference.averaging import pair_tables
from cdmix.networks.network import Network
from cdmix.networks.relations import relation_codes
from cdmix.posteriors.mcmc import sample_graphs
from cdmix.posteriors.pair.three_hypotheses import PairBelief, PairCounts
from cdmix.runtime.arrays import Floats
from cdmix.scores.bdeu import BDeu
from cdmix.scores.structure_prior import StructurePrior
from cdmix.scores.tables import TableScore
from cdmix.study.cases import settings_of
from cdmix.study.pgmpy_sampler import forward_sample

# The median over the 23 standard networks other than ALARM. The sparse prior on its own expects 1.
ARCS_PER_VARIABLE = 1.34


def whole_cases(network: Network, x: str, y: str, m: int, n: int, rng: np.random.Generator) -> Dataset:
    """n observed cases of every variable, and m / 2 with each of X and Y randomised."""
    kind, names = np.repeat([0, 1, 2], [n, m // 2, m // 2]), sorted(network.variables)
    codes = (
        forward_sample(network, names, len(kind), settings_of(kind, x, y), rng) if len(kind) else [kind] * len(names)
    )
    return Dataset(network.states, dict(zip(names, codes, strict=True)), [(), (x,), (y,)], kind)


def pair_counts(data: Dataset, x: str, y: str) -> PairCounts:
    """What the paper's method sees of the same cases."""
    tables = dict(zip(data.regimes, regime_tables(data, [x, y]), strict=True))
    none = np.zeros((len(data.states[x]), len(data.states[y])), dtype=np.int64)
    return PairCounts(*(tables.get(Regime.of(targets), none) for targets in ((), (x,), (y,))))


def network_belief(data: Dataset, x: str, y: str, hypotheses: int, ess: float, seed: int) -> PairBelief:
    size = len(data.variables)
    score = TableScore(data, BDeu(float(ess)), StructurePrior.of(size, math.log(ARCS_PER_VARIABLE / size)))
    graphs = sample_graphs(score, Settings(Knowledge().constraints(data), seed=seed), effort="low")
    posterior = relation_probabilities(graphs, data.index[x], data.index[y])
    if hypotheses == 3:
        posterior = posterior[:3] + posterior[3:]
    return PairBelief(list(posterior), *pair_tables(data, graphs, x, y, ess=ess, seed=seed))


def relation_probabilities(graphs: GraphSample, x: int, y: int) -> Floats:
    """The share of the graphs in which the pair has each of the RELATIONS."""

    def ancestors(of: int, avoiding: int) -> np.ndarray:
        parents = graphs.parents.copy()
        parents[:, avoiding] = 0
        return unpack(replace(graphs, parents=parents).ancestors[:, of], parents.shape[1])

    above_x, above_y = ancestors(x, avoiding=y), ancestors(y, avoiding=x)
    relations = relation_codes(above_y[:, x], above_x[:, y], np.asarray((above_x & above_y).any(axis=1)))
    return np.bincount(relations, minlength=6) / len(graphs)
