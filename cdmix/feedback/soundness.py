"""Which part of each experiment can be trusted: its slopes on its targets, its means, both or neither.

An experiment shows its effects twice. Its slopes mislead if the target still follows its causes, as in a knockdown or a
failure, since each cause then looks like an effect, and so like a loop. Its means mislead if its cases are of another
population.
"""

import math
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtr

from cdmix.counting.arms import IDLE
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints, Mask

_FEWEST_TO_CHECK = 10  # Cases in an experiment, and among its controls.
_MOST_CONTROLS = 2000  # Rows. More would add only time.
_CHECK_LEVEL = 0.001
_CLEAR, _LIKE_CHANCE = 4, 2.5  # Standard errors.
_MOVED = 0.5  # Standard deviations by which a knockdown moves its target's mean, at the least.
_TINY = 1e-12


def keep_sound(data: Dataset, within: list[Floats], means: Floats) -> tuple[Mask, Mask]:
    """Take out of `within` what cannot be trusted. Return the regimes that are soft, and those that are apart.

    The soft ones keep only their means, and those apart only their slopes. A failure is both.
    """
    sizes, controls = list(data.regime_cases.values()), data.controls
    usual = {r: _Cases(within[r], sizes[r], _MOST_CONTROLS) for r in controls.values() if sizes[r] >= _FEWEST_TO_CHECK}
    (soft, apart), checked = np.zeros((2, len(sizes)), bool), {}
    for r, regime in enumerate(data.regimes):
        targets, control = np.flatnonzero(data.set_in[:, r]), controls.get(regime.batch, -1)
        if regime.observed or regime.unknown or len(targets) < len(regime.targets):
            apart[r] = r != control
        elif sizes[r] - len(targets) >= _FEWEST_TO_CHECK:
            shift = means[:, r] - (means[:, control] if control in usual else 0)
            checked[r] = _Experiment(_Cases(within[r], sizes[r]), targets, usual.get(control), shift)
    uncut = set(_uncut(list(checked.values())))
    for r, one in checked.items():
        if one in uncut:
            soft[r], apart[r] = True, not one.shifted.any()
        elif one.disagrees():
            soft[r], apart[r] = one.moved.any(), not one.moved.any()
        if soft[r]:
            within[r][:] = 0
        elif len(moved := one.varied[one.moved]):  # It may be a knockdown, though nothing shows that.
            within[r] -= (within[r] @ np.linalg.pinv(within[r][moved])) @ within[r][moved]
    return soft, apart


class _Cases:
    """One regime's [variable, row] less its means. `size` is its cases, and `seen` is those in the rows kept."""

    def __init__(self, values: Floats, size: int, most: int | None = None) -> None:
        self.values = values if most is None else np.ascontiguousarray(values[:, :: -(-values.shape[1] // most)])
        self.size, self.seen = size, size * self.values.shape[1] / values.shape[1]
        self.variances = np.vecdot(self.values, self.values) / self.seen + _TINY

    def covariances(self, targets: Ints) -> Floats:
        """[variable, target]."""
        return np.asarray(self.values @ self.values[targets].T / self.seen)

    def unexplained(self, targets: Ints, slopes: Floats) -> Floats:
        """Each variable's variance about its line on the targets."""
        products = self.covariances(targets)
        explained = ((2 * products - slopes @ products[targets]) * slopes).sum(axis=1)
        return np.asarray(np.maximum(self.variances - explained, _TINY))

    def links(self, target: int) -> Floats:
        """Fisher's transform of each other variable's correlation with the target."""
        correlations = self.covariances(np.array([target]))[:, 0] / np.sqrt(self.variances * self.variances[target])
        correlations[target] = 0
        return np.asarray(np.arctanh(correlations.clip(-0.999, 0.999)))


class _Experiment:
    """Of the targets that `varied`, those `shifted` have clearly another mean, and those `moved` a distant one."""

    def __init__(self, cases: _Cases, targets: Ints, controls: _Cases | None, shift: Floats) -> None:
        self.cases, self.targets, self.controls, self.shift = cases, targets, controls, shift
        self.varied = targets[cases.variances[targets] > 2 * _TINY]
        distances = np.abs(shift[self.varied]) / np.sqrt(cases.variances[self.varied])
        self.shifted = distances > _CLEAR * math.sqrt(1 / cases.size + (1 / controls.size if controls else 0))
        self.moved = distances > max(_MOVED, _CLEAR / math.sqrt(cases.size))

    @cached_property
    def slopes(self) -> Floats:
        products = self.cases.covariances(self.targets)
        return np.asarray(products @ np.linalg.pinv(products[self.targets]))

    def disagrees(self) -> bool:
        """Whether the slopes on the targets fail to predict the other variables' shifts."""
        cases, controls, targets = self.cases, self.controls, self.targets
        if controls is None or len(self.varied) < len(targets):
            return False
        free, dose = cases.size - len(targets) - 1, self.shift[targets]
        leverage = 1 + dose @ np.linalg.pinv(cases.covariances(targets)[targets]) @ dose
        variance = cases.unexplained(targets, self.slopes) * leverage / free
        variance += controls.unexplained(targets, self.slopes) / controls.size
        worst = (np.abs(self.shift - self.slopes @ dose) / np.sqrt(variance + _TINY)).max()
        return bool(2 * len(self.shift) * stdtr(min(free, controls.size - 1), -worst) < _CHECK_LEVEL)


class _Trace:
    """How an experiment on one target changed its links with the other variables.

    The largest `change` is in standard errors. The link that fell most is gone if the target was `cut`, and otherwise
    may be `weakened`.
    """

    def __init__(self, experiment: _Experiment, controls: _Cases) -> None:
        self.experiment, self.controls, self.target = experiment, controls, int(experiment.targets[0])
        cases, usual = experiment.cases, controls.links(self.target)
        self.links, self.error = cases.links(self.target), math.sqrt(1 / cases.size + 1 / controls.seen)
        self.clear = float(-ndtri(_CHECK_LEVEL / 2 / len(usual)))
        left = self.links * np.sign(usual)
        falls = (np.abs(usual) - left) / self.error
        self.change, self._fallen = float(np.abs(falls).max()), int(falls.argmax())
        fell, gone = falls[self._fallen] > self.clear, left[self._fallen] * math.sqrt(cases.size) < _LIKE_CHANCE
        self.cut, self.weakened = bool(fell and gone), bool(fell and not gone)

    def effects(self) -> tuple[Floats, float]:
        """The target's effect on each variable, in standard deviations, and their standard error."""
        one = self.experiment
        if len(one.varied) and not one.moved.any():
            return np.abs(np.tanh(self.links)), 1 / math.sqrt(one.cases.size)
        shifts = np.abs(one.shift) / np.sqrt(np.maximum(self.controls.variances, one.cases.variances))
        dose, shifts[self.target] = max(shifts[self.target], _TINY), 0
        return shifts / dose, self.error / dose

    def odds_of_weakening(self) -> float:
        """The log likelihood ratio that the link which fell most is with a cause, rather than with an effect.

        A cause keeps its variance. An effect keeps its variance about its line on the target.
        """
        one, controls, x, y = self.experiment, self.controls, self.target, self._fallen
        here, there = (cases.unexplained(one.targets, one.slopes)[y] for cases in (one.cases, controls))
        tilt = controls.covariances(one.targets)[y, 0] - one.slopes[y, 0] * controls.variances[x]
        chance = 2 * self.error**2
        from_slope = (2 * tilt / there) ** 2 * here / (one.cases.size * one.cases.variances[x])
        as_cause = math.log(one.cases.variances[y] / controls.variances[y]) ** 2 / chance
        as_effect = math.log(here / there) ** 2 / (chance + from_slope)
        return float(np.clip((as_effect - as_cause) / 2, -2 * IDLE, 2 * IDLE))


def _uncut(experiments: list[_Experiment]) -> list[_Experiment]:
    """Those that hardly moved their one target, and in which it seems to follow its causes still."""
    traces = [_Trace(one, one.controls) for one in experiments if one.controls and len(one.targets) == 1]
    varied = [trace for trace in traces if len(trace.experiment.varied)]
    unmoved = [trace for trace in varied if not trace.experiment.moved.any()]
    doubtful = [trace for trace in unmoved if not trace.cut]
    weakened = [trace for trace in doubtful if trace.weakened]
    # Experiments tend to be alike: among knockdowns these worked poorly, and a few weakened links speak for all.
    if len(unmoved) < len(varied) / 2 or (
        len(weakened) > len(unmoved) - len(doubtful) and sum(map(_Trace.odds_of_weakening, weakened)) > IDLE
    ):
        return [trace.experiment for trace in doubtful]
    idle = [trace for trace in doubtful if trace.change < trace.clear]
    failed = _with_a_cause(idle, [trace for trace in traces if not trace.weakened and trace not in idle])
    rest = [trace for trace in idle if trace not in failed]  # Of two that show each other, either may have failed.
    return [trace.experiment for trace in (*failed, *_with_a_cause(rest, rest))]


def _with_a_cause(idle: list[_Trace], witnesses: list[_Trace]) -> list[_Trace]:
    """To cut a cause changes its link by about its effect. So a target with a plain cause and no change was not cut."""
    if not (idle and witnesses):
        return []
    effects, errors = map(np.array, zip(*(trace.effects() for trace in witnesses), strict=True))
    return [
        trace
        for trace in idle
        if (effects[:, trace.target] / np.hypot(errors, trace.error)).max() > trace.clear + trace.change
    ]
