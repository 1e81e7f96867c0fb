"""The true distributions of a pair, and the error metrics of section 3.3."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import rel_entr

from cdmix.networks.exact import joint_distribution
from cdmix.networks.network import Network
from cdmix.networks.relations import RELATIONS
from cdmix.posteriors.pair.three_hypotheses import PairBelief
from cdmix.runtime.arrays import Floats
from cdmix.scores.dirichlet import conditional


class Truth(NamedTuple):
    """The exact P(X, Y) in each kind of case."""

    observed: Floats
    x_manipulated: Floats
    y_manipulated: Floats

    @classmethod
    def of(cls, network: Network, x: str, y: str) -> Self:
        return cls(*(joint_distribution(network, x, y, randomised) for randomised in (None, x, y)))

    @property
    def dependence(self) -> float:
        """The mutual information of X and Y in observed cases, in bits."""
        independent = np.outer(self.observed.sum(axis=1), self.observed.sum(axis=0))
        return max(0.0, round(float(rel_entr(self.observed, independent).sum() / np.log(2)), 13))


def errors(belief: PairBelief, truth: Truth, relation: str) -> Floats:
    """SErr, OPErr and MPErr, along a new last axis."""
    serr = 1 - _over_all_relations(belief)[RELATIONS.index(relation)]
    # P(x) |P(y | x) - estimate| with P(x) taken inside, so a state that never occurs adds 0 and divides by nothing.
    x_marginal = truth.observed.sum(axis=1, keepdims=True)
    operr = np.abs(truth.observed - x_marginal * belief.y_observing_x).sum(axis=(-2, -1)) / truth.observed.shape[1]
    mperr = np.abs(conditional(truth.x_manipulated) - belief.y_manipulating_x).mean(axis=(-2, -1))
    return np.stack([serr.T, operr.T, mperr.T]).T  # Transposed, to keep replicates adjacent in memory.


def choices(belief: PairBelief) -> Floats:
    """Along a new last axis, 1 for the most probable of the RELATIONS and 0 for the rest. Ties share the 1."""
    posterior = np.stack(_over_all_relations(belief), axis=-1)
    return conditional((posterior >= posterior.max(axis=-1, keepdims=True) - 1e-9).astype(float))


def _over_all_relations(belief: PairBelief) -> list[Floats]:
    """The posterior, with 0 for the relations that three hypotheses leave out."""
    return [*belief.posterior, *[np.zeros_like(belief.posterior[0])] * (len(RELATIONS) - len(belief.posterior))]
