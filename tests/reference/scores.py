"""Compiled scores for tests: BDeu with any prior, a second formula, and an oracle."""

import math
from typing import NamedTuple

import numpy as np

from cdmix.counting.expansion import quickest_to_count
from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.bdeu import BDeu
from cdmix.scores.local_score import LocalScore
from cdmix.scores.structure_prior import StructurePrior
from cdmix.scores.tables import TableScore


def bdeu(data, ess=1, arc_weight=1):
    prior = StructurePrior.of(len(data.variables), math.log(arc_weight))
    return TableScore(quickest_to_count(data), BDeu(float(ess)), prior)


class Lookup(NamedTuple):
    values: Floats
    work: Ints

    def toggles(self, child, parents, candidates, out):
        mask = 0
        for parent in parents:
            mask |= 1 << parent
        for i in range(len(candidates)):
            out[i] = self.values[child, mask ^ 1 << candidates[i]] - self.values[child, mask]
        self.work[0] += 100
        return self.values[child, mask]


class OracleScore(LocalScore):
    """`values[child, mask of parents]`, with no data behind it."""

    def __init__(self, values):
        super().__init__(StructurePrior.of(len(values), 0), cases=100, cost=100)
        self.values = values

    def likelihood(self):
        return Lookup(self.values, np.zeros(1, np.int64))
