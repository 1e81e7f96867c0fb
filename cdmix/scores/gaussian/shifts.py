"""The ways in which one variable may differ between regimes, and what each costs.

Regimes fall into parts, each with one matrix of products: the groups of the moments, and the child's own experiments.
A difference costs half the log of its cases for each parameter, as under a prior worth one case. One that was not
declared also costs the log of the number of places where it might have been.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.arms import IDLE, is_balanced
from cdmix.counting.count_noise import CountNoise
from cdmix.counting.moments import FEWEST_FOR_A_VARIANCE, Moments
from cdmix.counting.tables import regime_tables
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.jit import inner

# How a part follows the parents: as the others do; so, but with its own variance; not at all; by slopes of its own;
# or it is left out, being too small or too uniform to say anything.
COMMON, OWN_VARIANCE, CUT, OWN_SLOPES, LEFT_OUT = range(5)
NEVER = 1e300


class ShiftPrior(NamedTuple):
    """Regimes are numbered as in the moments."""

    target: Mask  # By [variable, regime].
    silent: Mask  # Likewise: a target whose cases cannot tell how it follows its parents.
    randomised: Mask  # Likewise: a target that seems so, by its equal arms, or by its usual mean and spread.
    overstatement: Floats  # Likewise: of the evidence for a difference, by which its price is multiplied.
    surprise: Floats  # By regime: the log odds against a variable's differing there, if it is not a target.
    unsteadiness: Floats  # By variable: how much more its variance varies by chance than a normal variable's.
    alone: Mask  # By regime: whether it has a group to itself.

    @classmethod
    def of(cls, data: Dataset, moments: Moments, start: Ints, natural: Mask, noise: CountNoise) -> Self:
        """Each variable has the columns from its `start`, and follows its own causes where `natural`."""
        target = np.ascontiguousarray(~natural[:, moments.regime])
        unknown = np.array([data.regimes[i].unknown for i in moments.regime], bool)
        surprise = np.log(len(target) * np.where(unknown, 1.0, len(unknown)))
        # Of two regimes that differ, the experiment is the one that changed, even if it is the larger.
        observed = np.array([data.regimes[i].observed for i in moments.regime], bool)
        surprise += observed * (0.499 * np.log(moments.cases.max(initial=1) / moments.cases) + 0.01)
        silent = target & ((moments.cases < FEWEST_FOR_A_VARIANCE) | ~data.set_in[:, moments.regime])
        silent, unsteadiness = np.ascontiguousarray(silent), np.full(len(target), NEVER)
        unmoved, balanced = np.zeros((2, *target.shape), bool)
        for variable, name in enumerate(data.variables):
            own = moments.deviations[columns := slice(start[variable], start[variable + 1])]
            for regime in np.flatnonzero(target[variable]).tolist():
                rows = own[:, moments.row_start[regime] : moments.row_start[regime + 1]]
                silent[variable, regime] |= (rows**2).sum() < 1e-9 * moments.cases[regime]
                unmoved[variable, regime] = _unmoved(moments, columns, regime, ~target[variable])
            if name in data.states and (varied := target[variable] & ~silent[variable]).any():
                balanced[variable, varied] = [*map(is_balanced, regime_tables(data, [name])[moments.regime[varied]])]
            is_measured = name in data.values and not noise.counted[variable]
            if is_measured and len(moments.products) > 1 and not _mostly_one_value(data, name):
                unsteadiness[variable] = _unsteadiness(own[0], moments)
        # Where most manipulations move their targets, as in a screen, one that does not has more likely failed.
        unmoved &= 2 * unmoved.sum() >= target.sum()
        overstatement = np.ascontiguousarray(noise.overstatement(moments.cases))
        alone = np.bincount(moments.group)[moments.group] == 1
        return cls(target, silent, unmoved | balanced, overstatement, surprise, unsteadiness, alone)


def _unmoved(moments: Moments, columns: slice, regime: int, natural: Mask) -> bool:
    """Whether the means and variances are within three standard errors of those in the natural regimes."""
    if not natural.any():
        return False
    others, means = moments.cases * natural, moments.means[columns]
    allowed = 9 * (1 / moments.cases[regime] + 1 / others.sum())
    if ((means[:, regime] - means @ others / others.sum()) ** 2 >= allowed).any():
        return False
    for column in moments.deviations[columns]:
        squares = np.add.reduceat(column**2, moments.row_start[:-1]) + 1e-100
        change = math.log(squares[regime] / moments.cases[regime] * others.sum() / (squares @ natural))
        if change**2 >= allowed * 2 * _unsteadiness(column, moments):
            return False
    return True


def _mostly_one_value(data: Dataset, name: str) -> bool:
    """The variance of such a variable, as of a count or a discrete one, only follows its mean."""
    values = data.values[name][:: max(1, data.rows // 1000)]
    return bool((values == np.median(values)).mean() > 0.5)


def _unsteadiness(deviations: Floats, moments: Moments) -> float:
    """Half of one less than the kurtosis within regimes."""
    squares, starts = deviations**2, moments.row_start
    second, fourth = np.add.reduceat(squares, starts[:-1]), np.add.reduceat(squares**2, starts[:-1])
    kurtosis = np.average(np.diff(starts) * fourth / np.maximum(second**2, 1e-300), weights=moments.cases)
    return max(1.0, float(kurtosis - 1) / 2)


class Parts(NamedTuple):
    """One child's parts."""

    used: Ints  # One number: how many parts there are.
    part_of: Ints  # By regime.
    mean_price: Floats  # By regime: of an intercept of its own.
    regime: Ints  # By part: its only regime, or -1.
    cases: Floats
    freedom: Floats  # Its cases less its regimes. Intercepts can take up the rest, so only these vouch for a variance.
    first_state: Ints
    price: Floats  # By [part, state]. That of OWN_SLOPES is for each slope, on top of that of OWN_VARIANCE.

    @classmethod
    def of(cls, moments: Moments, design: ShiftPrior) -> Self:
        most, regimes = len(moments.products) + (design.target & ~design.alone).sum(axis=1).max(), len(moments.cases)
        (regime, first_state), (cases, freedom) = np.zeros((2, most), np.int64), np.zeros((2, most))
        by_part = regime, cases, freedom, first_state, np.zeros((most, LEFT_OUT + 1))
        return cls(np.zeros(1, np.int64), np.zeros(regimes, np.int64), np.zeros(regimes), *by_part)


@inner
def divide(parts: Parts, moments: Moments, design: ShiftPrior, child: int) -> None:
    """Work out the child's parts."""
    count, unsteadiness = len(moments.products), design.unsteadiness[child]
    for part in range(len(parts.cases)):
        parts.cases[part], parts.freedom[part], parts.regime[part], parts.first_state[part] = 0, 0, -1, COMMON
    for regime in range(len(moments.cases)):
        part, is_target = moments.group[regime], design.target[child, regime]
        if is_target and not design.alone[regime]:
            part, count = count, count + 1
        if is_target or design.alone[regime]:
            parts.regime[part] = regime
        parts.part_of[regime] = part
        parts.cases[part] += moments.cases[regime]
        parts.freedom[part] += moments.cases[regime] - 1
        parts.mean_price[regime] = 0 if is_target else design.surprise[regime] + math.log(moments.cases[regime]) / 2
        parts.mean_price[regime] *= design.overstatement[child, regime]
    parts.used[0] = count
    for part in range(count):
        regime, price = parts.regime[part], parts.price[part]
        parameter = math.log(max(parts.cases[part], 1)) / 2
        price[OWN_VARIANCE] = price[CUT] = price[OWN_SLOPES] = NEVER
        if regime >= 0 and design.target[child, regime]:
            parts.first_state[part] = LEFT_OUT if design.silent[child, regime] else CUT
            price[OWN_VARIANCE] = price[CUT] = price[OWN_SLOPES] = parameter * design.overstatement[child, regime]
            if design.randomised[child, regime]:
                price[CUT] = -IDLE
        elif parts.cases[part] == 0:
            parts.first_state[part] = LEFT_OUT
        elif unsteadiness < NEVER and parts.freedom[part] + 1 >= FEWEST_FOR_A_VARIANCE:
            price[OWN_VARIANCE] = unsteadiness * (design.surprise[max(regime, 0)] + parameter)
            if regime >= 0:
                # Were only targets free to change their slopes, any such change would draw arcs towards them.
                price[CUT], price[OWN_SLOPES] = price[OWN_VARIANCE], parameter
