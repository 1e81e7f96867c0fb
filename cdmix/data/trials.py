"""A trial whose arms were recorded as separate conditions."""

from collections import defaultdict

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.data.regime import Regime


def with_arms_joined(data: Dataset) -> Dataset:
    """Conditions of one batch that hold one discrete variable at different states, as one experiment.

    Apart, each would lack a control, and the differences between them could pass for shifts.
    """
    alike: dict[Regime, list[int]] = defaultdict(list)
    for place, regime in enumerate(data.regimes):
        if len(regime.targets) == 1 and not regime.unknown and min(regime.targets) in data.states:
            alike[Regime(regime.targets, batch=regime.batch)].append(place)
    if all(len(places) < 2 for places in alike.values()):
        return data
    regimes = list(data.regimes)
    rows = np.split(data.regime.argsort(kind="stable"), np.bincount(data.regime).cumsum()[:-1])
    for trial, places in alike.items():
        taken = ((place, data.column(min(trial.targets))[rows[place]]) for place in places)
        held = {place: states[0] for place, states in taken if states.min() == states.max()}
        for place in held if len(set(held.values())) > 1 else ():
            regimes[place] = trial
    return data if tuple(regimes) == data.regimes else data.changed(regimes=regimes)
