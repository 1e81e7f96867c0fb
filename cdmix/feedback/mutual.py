"""Noticing that experiments show two variables each affecting the other, which no acyclic graph can explain.

It looks only at means and correlations, so that it costs a method next to nothing.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.names import listed

_FALSE_ALARMS = 0.005
_FEWEST_CASES, _MOST_ROWS = 15, 3000
_MOST_STATES = 8
_STRAY = 0.1  # The share of its target's move by which an experiment may shift what it does not affect.
_CLEAR = 3  # Standard errors.


def mutual_notes(data: Dataset) -> list[str]:
    pairs = [f"({a}, {b})" for a, b in mutual_effects(data)]
    note = (
        f"The experiments suggest that these affect each other: {listed(pairs, 3)}. "
        "Unless that is an off-target effect, use a method of `learn` that allows loops: cyclic or ccd."
    )
    return [note] * bool(pairs)


def mutual_effects(data: Dataset) -> list[tuple[str, str]]:
    """The pairs of which each responds to an experiment on the other alone, the plainest first."""
    sizes = list(data.regime_cases.values())
    usable = [r for r, size in enumerate(sizes) if size >= _FEWEST_CASES]
    targets = {r: min(one.targets) for r in usable if len((one := data.regimes[r]).targets) == 1 and not one.unknown}
    names = sorted(set(targets.values()).intersection(data.variables))
    if len(names) < 2:
        return []
    order = np.argsort(data.regime, kind="stable")
    rows = np.split(order, np.searchsorted(data.regime[order], np.arange(1, len(sizes))))
    features = _Features(data, names)
    controls = {batch: features.of(rows[r]) for batch, r in data.controls.items() if sizes[r] >= _FEWEST_CASES}
    (evidence, if_cut), any_cut = np.zeros((2, len(names), len(names))), False
    for r, target in targets.items():
        if target in data.index and len(own := np.flatnonzero(features.owner == (x := names.index(target)))):
            control = controls.get(data.regimes[r].batch)
            found = _responses(features.of(rows[r]), own, control, features.everywhere, target in data.continuous)
            np.maximum.at(evidence[x], features.owner, found.sure)
            np.maximum.at(if_cut[x], features.owner, found.if_cut)
            any_cut |= found.cut
    if any_cut:  # Experiments tend to be alike.
        evidence = np.maximum(evidence, if_cut)
    # Without a loop, an alarm takes a false finding against a true effect. There are as many chances as such effects.
    tests = (len(features.owner) / len(names)) ** 2 * 2 * len(targets) / len(names)
    chances = max(int((np.triu(np.maximum(evidence, evidence.T), 1) > _CLEAR).sum()), 1) * max(tests, 1)
    both = np.triu(np.minimum(evidence, evidence.T), 1)
    pairs = np.argwhere(both > -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / chances))
    return [(names[a], names[b]) for a, b in sorted(pairs.tolist(), key=lambda pair: -round(both[tuple(pair)], 6))]


class _Sample:
    """Some cases of each feature."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        self.size = max(weights.sum(), 1)
        self.shares = weights / self.size
        self.mean = values @ self.shares
        deviations = values - self.mean[:, None]
        self.variance = deviations**2 @ self.shares
        self.scores = deviations / np.sqrt(self.variance + 1e-12)[:, None]
        self.squares = self.scores**2

    def correlations(self, own: Ints) -> tuple[Floats, Floats]:
        """[own, feature], and their variances if they are nought, which hold for skewed features too."""
        spread = (self.squares[own] * self.shares) @ self.squares.T
        return (self.scores[own] * self.shares) @ self.scores.T, np.maximum(spread, 1) / self.size

    def shift(self, other: _Sample) -> Floats:
        variance = np.maximum(self.variance, other.variance) * (1 / self.size + 1 / other.size)
        return np.asarray(np.abs(self.mean - other.mean) / np.sqrt(variance + 1e-12))

    def widening(self, other: _Sample) -> Floats:
        """How plainly the variances differ, in standard errors that allow for heavy tails."""
        errors = sum(np.maximum(one.squares**2 @ one.shares - 1, 1) / one.size for one in (self, other))
        return np.asarray(np.abs(np.log((self.variance + 1e-12) / (other.variance + 1e-12))) / np.sqrt(errors))


class _Features:
    """A measurement is one feature, and a discrete variable has one for each state. `owner` is its variable's place."""

    def __init__(self, data: Dataset, names: list[str]) -> None:
        states = [0 if name in data.values else min(len(data.states[name]), _MOST_STATES) for name in names]
        columns = [_standard(data, name) if name in data.values else data.column(name) for name in names]
        self._columns, self._weights = np.array(columns), data.weights
        self.owner = np.repeat(np.arange(len(names)), np.maximum(states, 1))
        self._state = np.concatenate([np.arange(count) if count else [-1] for count in states])[:, None]
        self.everywhere = self.of(np.arange(data.rows))

    def of(self, rows: Ints) -> _Sample:
        rows = rows[:: math.ceil(len(rows) / _MOST_ROWS)] if self._weights is None else rows
        values = self._columns[:, rows][self.owner]
        weights = np.ones(len(rows)) if self._weights is None else self._weights[rows].astype(float)
        return _Sample(np.where(self._state < 0, values, values == self._state).astype(float), weights)


def _standard(data: Dataset, name: str) -> Floats:
    values = working_scale(data).column(data, name)
    return np.asarray((values - values[0]) / (np.ptp(values) or 1), np.float32)


class _Responses(NamedTuple):
    """How plainly each feature responds to a target, in standard errors."""

    sure: Floats
    if_cut: Floats  # If the target was wholly cut from its causes.
    cut: bool  # Whether the correlation that fell most is gone.


def _responses(cases: _Sample, own: Ints, control: _Sample | None, everywhere: _Sample, continuous: bool) -> _Responses:
    """The target's features are `own`.

    A target that was moved shows its effects as shifts. Its correlations count only if it looks randomised, since a
    knockdown still follows its causes, and only if they are not the natural ones, which a failure would leave.
    """
    shifts = cases.shift(control or everywhere)
    moved = shifts[own].max() > _CLEAR
    found = shifts - _STRAY * shifts[own].max() if control and moved else np.zeros(len(shifts))
    if moved if continuous else not _equal_arms(cases.mean[own] * cases.size):
        return _Responses(found, found, False)
    correlations, variances = cases.correlations(own)
    deviates = sure = np.abs(correlations) / np.sqrt(variances)
    cut = False
    if control:
        usual = control.correlations(own)[0]
        change = np.arctanh(correlations.clip(-0.999, 0.999)) - np.arctanh(usual.clip(-0.999, 0.999))
        falls = -change * np.sign(usual) / np.sqrt(1 / cases.size + 1 / control.size)
        most = falls.argmax()
        cut = bool(falls.flat[most] > 2 * _CLEAR and deviates.flat[most] < _CLEAR)
        widening = np.sqrt((cases.variance + 1e-12) / (control.variance + 1e-12))
        relative = widening / widening[own, None]  # It turns a correlation into a slope in the controls' units.
        slopes = (correlations * relative - usual) ** 2 / (variances * relative**2 + 1 / control.size)
        deviates = sure = deviates * (np.maximum(falls**2, slopes) > _CLEAR**2)
        if continuous:  # A partial failure leaves a cause's correlation weaker, but its variance as it was.
            weaker = (correlations * usual > 0) & (falls > 0)
            sure = np.where(weaker, np.minimum(deviates, cases.widening(control)), deviates)
    return _Responses(np.maximum(found, sure.max(axis=0)), deviates.max(axis=0), cut)


def _equal_arms(counts: Floats) -> bool:
    arms = counts[counts > 0]
    return len(arms) > 1 and bool(((arms - arms.mean()) ** 2 < _CLEAR**2 * arms.mean()).all())
