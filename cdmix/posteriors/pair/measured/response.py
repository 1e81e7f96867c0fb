"""Y's mean in the file's units, or its probabilities, when X is observed and when it is set."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cdmix.counting.equal_depth import at_equal_depth
from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.networks.relations import UNRELATED
from cdmix.posteriors.pair.default_model import ALONE, CONFOUNDED_EFFECT, EFFECT, Y_ROLES
from cdmix.posteriors.pair.measured.model import MeasuredBelief, Side, of_kind
from cdmix.posteriors.pair.measured.samples import Sample
from cdmix.regression.least_squares import centred, whitening
from cdmix.regression.terms import bends, indicators
from cdmix.runtime.arrays import Floats

_QUANTILES = 0.1, 0.25, 0.5, 0.75, 0.9
_MOST_HELD = 8
_CASES_A_BEND, _MOST_BENDS = 100, 3


class Responses(NamedTuple):
    """The tables are by [level, Y's mean or state], and describe the population of the first sample."""

    levels: Floats  # X's codes, or some of its values.
    observing: Floats
    manipulating: Floats


def responses(data: Dataset, x: str, y: str, belief: MeasuredBelief) -> Responses:
    side, transforms = belief.y, working_scale(data).transforms
    data = at_equal_depth(data, x, y)
    levels = _levels(data, x, side.samples)
    column = data.column(y)
    outcome = column[None].astype(float) if y in data.values else indicators(column, range(len(data.states[y])))
    if not side.samples:  # Every case set Y.
        flat = np.tile(np.average(outcome, axis=1, weights=data.weights), (len(levels), 1))
        return Responses(levels, flat, flat)
    first, every = side.samples[0], np.append(data.column(x), levels)
    if x in data.values:
        line = transforms[x].forward(every)
        line = ((line - line[0]) / (np.ptp(line) or 1))[None]
        count = min(_MOST_BENDS, int(first.cases // _CASES_A_BEND))
        curve = np.vstack([line, bends(line[0], count, line[0, first.rows])]) if count else line
    else:
        line = curve = indicators(every, levels)

    def fitted(basis: Floats, groups: Sequence[Sequence[Sample]], confounded: bool = False) -> Floats:
        """Least squares, with an intercept for each group. Observed samples that are `confounded` give only means."""
        products, pull = np.zeros((len(basis),) * 2), np.zeros((len(basis), len(outcome)))
        for group in groups:
            rows, weights = np.hstack([one.rows for one in group]), np.hstack([one.weights for one in group])
            own = centred(np.hstack([_part(basis, one, confounded) for one in group]), weights)
            products += (own * weights) @ own.T
            pull += (own * weights) @ centred(outcome[:, rows], weights).T
        white, share = whitening(products), first.weights / first.cases
        steps = basis[:, data.rows :].T - basis[:, first.rows] @ share
        table = outcome[:, first.rows] @ share + steps @ white.T @ white @ pull
        table = table.clip(outcome.min(axis=1), outcome.max(axis=1))
        return np.asarray(table if y in data.values else table / table.sum(axis=1, keepdims=True))

    flat, observed = fitted(line, []), fitted(curve, [[one] for one in of_kind(side.samples, first.kind)])
    effect = fitted(curve, _populations(side, EFFECT))
    experimental = fitted(line, _populations(side, CONFOUNDED_EFFECT), confounded=True)
    roles, unrelated = np.bincount(Y_ROLES, belief.posterior), belief.posterior[UNRELATED]
    trusted = roles * side.faithful
    manipulating = roles[ALONE] * flat + trusted[EFFECT] * effect + trusted[CONFOUNDED_EFFECT] * experimental
    manipulating += (roles - trusted).sum() * observed
    return Responses(levels, unrelated * flat + (1 - unrelated) * observed, manipulating)


def _populations(side: Side, role: int) -> list[list[Sample]]:
    """A measurement that varies where it was manipulated may not be what was set, so that sample stays apart."""
    found: dict[object, list[Sample]] = {}
    for one, population in zip(side.samples, side.roles[role].grouping, strict=True):
        if one.kind != "x_assigned":
            soft = one.kind != "observed" and one.x.measured and not one.x.held
            found.setdefault(one.regimes if soft else population, []).append(one)
    return list(found.values())


def _part(basis: Floats, sample: Sample, confounded: bool) -> Floats:
    own = basis[:, sample.rows]
    if confounded and sample.kind == "observed":
        own[:] = own @ sample.weights[:, None] / sample.cases
    return own


def _levels(data: Dataset, x: str, samples: Sequence[Sample]) -> Floats:
    """For a measurement, some usual values and those at which it was held."""
    if x not in data.values:
        return np.arange(len(data.states[x]), dtype=float)
    values, weights = (samples[0].x.values, samples[0].weights) if samples else (data.values[x], data.weights)
    usual = np.quantile(values, _QUANTILES, method="inverted_cdf", weights=weights)
    held = np.unique([one.x.values[0] for one in samples if one.x.held])
    return np.unique([*usual, *(held if len(held) <= _MOST_HELD else ())]).astype(float)
