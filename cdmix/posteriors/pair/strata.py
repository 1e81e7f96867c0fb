"""A pair's strata: one for each set of other variables that was manipulated."""

import math
from typing import NamedTuple

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.networks.relations import UNRELATED
from cdmix.posteriors.pair.samples import KINDS, pair_samples
from cdmix.runtime.arrays import Floats, Ints

# The prior probability that manipulating other variables, such as a mediator, cut the pair's link. Without it, each
# stratum that is too small to show a real link would count against one, without limit.
LINK_CUT = 0.1


class Strata(NamedTuple):
    """Count tables with a leading axis for the strata. The first stratum is the least disturbed."""

    others: list[tuple[str, ...]]  # The other variables that each stratum manipulated.
    observed: Ints  # X by Y, as are the next two.
    x_manipulated: Ints
    y_manipulated: Ints
    x_assigned: Ints | None  # Intent by X by Y, where X was meant to be set and compliance was imperfect.
    y_assigned: Ints | None  # Intent by Y by X.


def stratify(data: Dataset, x: str, y: str) -> Strata:
    """The cases as the paper sees them, with one population in each stratum."""
    strata = pair_samples(data.pooled(), x, y)
    arms = {sample.kind: len(sample.arms) for samples in strata.values() for sample in samples}
    shape = len(data.states[x]), len(data.states[y])
    tables = {kind: np.zeros((len(strata), arms.get(kind, 1), *shape), dtype=np.int64) for kind in KINDS}
    for stratum, samples in enumerate(strata.values()):
        for sample in samples:
            tables[sample.kind][stratum] += sample.arms
    observed, x_manipulated, y_manipulated = (tables[kind][:, 0] for kind in KINDS[:3])
    x_assigned = tables["x_assigned"] if "x_assigned" in arms else None
    y_assigned = tables["y_assigned"].mT if "y_assigned" in arms else None
    return Strata(list(strata), observed, x_manipulated, y_manipulated, x_assigned, y_assigned)


def over_strata(evidence: Floats) -> Floats:
    """Each relation's log evidence in all, from that of each [relation, stratum]."""
    others = evidence[:, 1:].sum(axis=1)
    cut = math.log(LINK_CUT) + others[UNRELATED]
    return np.asarray(evidence[:, 0] + np.logaddexp(math.log1p(-LINK_CUT) + others, cut))
