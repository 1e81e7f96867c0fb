"""Whether a variable has the same mean, spread and slopes in two regimes, given some others."""

import math

import numpy as np

from cdmix.independence.chi_square import CASES_PER_FREEDOM, log_tail
from cdmix.independence.compiled.kernel import WORK
from cdmix.independence.gaussian.residuals import (
    add_group,
    clear,
    least_pivot,
    move_regime,
    take_rows,
    whiten,
)
from cdmix.independence.gaussian.workspace import MOST_ROWS, Workspace
from cdmix.regression.cholesky import cholesky
from cdmix.runtime.arrays import Floats
from cdmix.runtime.jit import inner, summing, word

_FEWEST_FOR_SHAPE = 30  # Cases in each regime, to compare more than means.


@inner
def invariance(space: Workspace, context: int, given: int, size: int, means_only: int) -> float:
    """The log p-value for the columns from `given` on, given those before."""
    moments, scratch, pair = space.moments, space.scratch, space.compared[context]
    columns, factor, difference = scratch.columns[:size], scratch.matrices[0], scratch.difference
    clear(factor, size)
    for regime in pair:
        group = moments.group[regime]
        if space.group_cases[group] == moments.cases[regime]:
            add_group(factor, moments.products[group], columns)
        else:
            move_regime(factor, scratch.matrices[1], moments, regime, columns)
            space.notes[WORK] += size * size * (moments.row_start[regime + 1] - moments.row_start[regime]) // 2
    cases, others = moments.cases[pair[0]], moments.cases[pair[1]]
    least, freedom, leverage = least_pivot(cases + others), cases + others - 2, 0.0
    cholesky(factor, given, given, size, least)
    for i in range(size):
        rest = moments.means[columns[i], pair[0]] - moments.means[columns[i], pair[1]]
        for j in range(i):
            rest -= factor[i, j] * difference[j]
        # A column that adds nothing within the regimes counts only if it tells them apart.
        difference[i] = rest / factor[i, i] if factor[i, i] > least or abs(rest) > 1e-4 else 0.0
        if i < given:
            freedom, leverage = freedom - (factor[i, i] > least), leverage + difference[i] ** 2
    if freedom < CASES_PER_FREEDOM * (size - given):
        return math.nan
    shape = not means_only and min(cases, others) >= _FEWEST_FOR_SHAPE
    held = other_held = word(0)
    for side in range(2):
        if shape or side == (others < cases):
            step = (moments.row_start[pair[side] + 1] - moments.row_start[pair[side]] - 1) // MOST_ROWS + 1
            taken = take_rows(scratch.rows[side], word(0), moments, space.inverse_weight, pair[side], columns, step)
            whiten(scratch.rows[side], taken, factor, given, given, size, least)
            held, other_held = (held, taken) if side else (taken, other_held)
            space.notes[WORK] += taken * size * (size + 8) // 4
    small, large = min(cases, others), max(cases, others)
    rows, taken = (scratch.rows[1], other_held) if others < cases else (scratch.rows[0], held)
    statistic = cells = 0.0
    for i in range(given, size):
        # The smaller regime's own variance is used where it is greater, so that an outlier there makes no shift.
        own = _moments(rows, taken, i, i, size)[0] * small / max(small - 1, 1)
        variance = max(own, 1 / freedom) / small + (1 / large + leverage) / freedom
        statistic, cells = statistic + difference[i] ** 2 / variance, cells + (factor[i, i] > least)
    cells = max(cells, 1)
    log_p = log_tail((freedom + cells / 2 - 1) * math.log1p(statistic / freedom), cells)
    if not shape:
        return log_p
    # Šidák's rule. The mean has half of the level, and the spreads and slopes share the rest.
    shape_p = _shapes(scratch.rows, held, other_held, cases, others, difference[:given], size)
    low = min(log_p, shape_p, 0.0)
    return low + math.log(2 - math.exp(low))


@inner
def _shapes(rows: Floats, held: int, other_held: int, cases: float, others: float, moved: Floats, size: int) -> float:
    """The least log p-value for the last column's spread and slopes, times their number.

    The spread may follow the conditioning columns, whose whitened means differ by `moved`.
    """
    seen, other_seen, last = _seen(cases, held), _seen(others, other_held), size - 1
    largest, tests = 0.0, 0
    for j in range(-1, len(moved)):
        mean, variance = _moments(rows[0], held, last, j, size)
        other_mean, other_variance = _moments(rows[1], other_held, last, j, size)
        pooled = (seen * variance + other_seen * other_variance) / (seen + other_seen)
        error = max(variance / seen + other_variance / other_seen, pooled * (1 / seen + 1 / other_seen))
        for k in range(len(moved) if j < 0 else 0):
            slope = cases * _spread_along(rows[0], held, last, k, size)
            slope += others * _spread_along(rows[1], other_held, last, k, size)
            mean -= slope * moved[k]
            error += max(variance, other_variance) * moved[k] ** 2 * (cases + others) / (seen + other_seen)
        if pooled * (cases + others) ** (1 if j < 0 else 2) > 1e-9:
            largest, tests = max(largest, (mean - other_mean) ** 2 / error), tests + 1
    return math.log(tests) + log_tail(largest, 1.0) if tests else 0.0


@summing
def _spread_along(rows: Floats, taken: int, i: int, j: int, size: int) -> float:
    """The covariance of one column's size with another column."""
    cases = total = sizes = others = 0.0
    a, b, inverse = rows[i], rows[j], rows[size]
    for row in range(np.uint64(taken)):
        root = 1 / math.sqrt(inverse[row])
        cases, total = cases + root * root, total + abs(a[row]) * b[row]
        sizes, others = sizes + abs(a[row]) * root, others + b[row] * root
    return (total - sizes * others / cases) / cases


@inner
def _seen(cases: float, held: int) -> float:
    return cases if held < MOST_ROWS // 2 else float(held)


@summing
def _moments(rows: Floats, taken: int, i: int, j: int, size: int) -> tuple[float, float]:
    """The mean and variance of the product of two columns or, where j is -1, of the first's size (Levene 1960)."""
    cases = total = squares = 0.0
    a, b, inverse = rows[i], rows[max(j, 0)], rows[size]
    for row in range(np.uint64(taken)):
        weight = 1 / inverse[row]
        value = a[row] * b[row] * inverse[row] if j >= 0 else abs(a[row]) * math.sqrt(inverse[row])
        cases, total, squares = cases + weight, total + weight * value, squares + weight * value * value
    return total / cases, squares / cases - (total / cases) ** 2
