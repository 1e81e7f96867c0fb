"""Families with a cell for each case, which chains do not reach, since the sizes between score far worse."""

import math

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Mask
from cdmix.runtime.names import listed
from cdmix.scores.dirichlet import family_score
from cdmix.search.cautions import SATURATION_REMEDY, Parents, is_saturated, unmanipulated_cases


def unreached_notes(data: Dataset, parents: Parents, possible: Mask, ess: float, log_prior: Floats) -> list[str]:
    """Names the variables for which all the `possible` [parent, child] arcs together would outweigh `parents`."""
    names = []
    for child, name in enumerate(data.variables):
        own = list(parents[name])
        every = [data.variables[i] for i in np.flatnonzero(possible[:, child])][: len(log_prior) - 1]
        to_beat = family_score(data, name, own, ess) + log_prior[len(own)] - log_prior[len(every)]
        chance = -math.log(data.sizes[child]) * unmanipulated_cases(data, name)
        if (
            chance > to_beat
            and not is_saturated(data, name, own)
            and is_saturated(data, name, every)
            and family_score(data, name, every, ess) > to_beat
        ):
            names.append(name)
    note = (
        f"For {listed(names)}, the prior favours sets of parents so large that most cases are alone in their cells. "
        f"The chains leave those out, so they differ there from the exact method. {SATURATION_REMEDY}"
    )
    return [note] * bool(names)
