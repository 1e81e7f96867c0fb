"""The probability of a filling. A score on filled cases, less its log, is a score on what was measured (Chib 1995)."""

import math

import numpy as np

from cdmix.completion.filling import Filling
from cdmix.completion.gibbs import Gibbs
from cdmix.runtime.arrays import Floats

_STARTS = 12  # From which the chance of reaching a filling is averaged.


def log_chance(gibbs: Gibbs) -> Floats:
    """Of the present filling given the parameters, by variable: the mean chance that one sweep would end at it."""
    filling = gibbs.filling
    goal = {i: filling.columns[i].copy() for i in filling.gaps}
    rows = {i: np.flatnonzero(mask) for i, mask in filling.gaps.items()}
    totals = {i: np.full(len(rows[i]), -np.inf) for i in rows}  # Each as far as that variable's turn.
    for _ in range(_STARTS):
        gibbs.sweep()
        start, running = {i: filling.columns[i][rows[i]] for i in rows}, np.zeros(filling.data.rows)
        for i, own in rows.items():
            filling.columns[i][own] = values = goal[i][own]
            logs = gibbs.weighed([i], own)[1]
            logs = logs - np.logaddexp.reduce(logs)
            if filling.sizes[i]:
                running[own] += logs[values, np.arange(len(own))]
            else:
                running[own] += logs[0] + math.log(len(logs)) + gibbs.mechanisms[i].log_density(own, {})
            totals[i] = np.logaddexp(totals[i], running[own])
        for i, own in rows.items():
            filling.columns[i][own] = start[i]
    for i in rows:
        filling.columns[i][:] = goal[i]
    chances, before = np.zeros(len(filling.sizes)), np.full(filling.data.rows, math.log(_STARTS))
    for i, own in rows.items():
        chances[i] = (totals[i] - before[own]).sum() + (0 if filling.sizes[i] else _log_units(filling, i))
        before[own] = totals[i]
    return chances


def _log_units(filling: Filling, variable: int) -> float:
    """Scores measure each filled column in its own standard deviations, and leave out the normal's constant."""
    column, weights = filling.columns[variable], filling.weights
    variance = np.average((column - np.average(column, weights=weights)) ** 2, weights=weights)
    scored = weights @ ~filling.data.manipulated(filling.data.variables[variable])
    return float(scored * math.log(variance or 1) + filling.gaps[variable].sum() * math.log(math.tau * math.e)) / 2
