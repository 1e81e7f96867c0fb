"""The test of partial correlation, in compiled form.

Each group of regimes is a stratum with its own slopes, and is split where only some of them set an end. Correlations
are averaged over the strata before they are tested, so that the degrees of freedom do not grow with them.
"""

import math

from cdmix.independence.chi_square import CASES_PER_FREEDOM, log_tail, simes
from cdmix.independence.compiled.kernel import WORK, better_first, better_together, find_log_ps
from cdmix.independence.gaussian.invariance import invariance
from cdmix.independence.gaussian.residuals import (
    add_group,
    clear,
    least_pivot,
    move_regime,
    take_rows,
    whiten,
)
from cdmix.independence.gaussian.workspace import (
    ALWAYS_SET,
    DISCRETE,
    LINES,
    MOST_ROWS,
    NONE,
    START,
    VARIES,
    WIDTH,
    Workspace,
)
from cdmix.regression.cholesky import cholesky
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.jit import for_type, inner, word
from cdmix.runtime.lists import append_span

_X, _Y, _SCOPE = 1, 2, 4  # The bits of a stratum's kind: what it sets. Tests 0, _X and _Y let that end be set.
_FREEDOM, _FOURTH, _EXPECTED = range(3)  # The columns of `Scratch.totals`.
_SUSPECT = math.log(0.2)  # A log p-value below which uneven variance is worth a look at the rows.
_PLAIN = 20  # A log p-value this many times the ends' kurtosis below 0 is beyond what uneven variance can do.


@for_type(find_log_ps, Workspace)
def _find_log_ps(space: Workspace, x: int, ys: Ints, given: Ints, screen: float, out: Floats) -> None:
    _partial_correlations(space, x, ys, given, out)


@for_type(better_first, Workspace)
def _better_first(space: Workspace, x: int, y: int) -> bool:
    return x < y


@for_type(better_together, Workspace)
def _better_together(space: Workspace, x: int, given: Ints) -> bool:
    return x >= 0


@inner
def _partial_correlations(space: Workspace, node: int, ys: Ints, members: Ints, out: Floats) -> None:
    layout, columns, given = space.layout, space.scratch.columns, word(0)
    for member in members:
        given = append_span(columns, given, layout[member, START], layout[member, WIDTH])
    for i in range(len(ys)):
        pair = node < space.variables
        x, y = (min(node, ys[i]), max(node, ys[i])) if pair else (ys[i], ys[i])
        if not (layout[x, VARIES] and layout[y, VARIES]) or (pair and layout[x, ALWAYS_SET] and layout[y, ALWAYS_SET]):
            out[i] = 0.0
            continue
        second = given
        if pair:
            second = append_span(columns, given, layout[x, START], layout[x, WIDTH if space.bent[x, y] else LINES])
        size = append_span(columns, second, layout[y, START], layout[y, WIDTH if pair and space.bent[y, x] else LINES])
        space.notes[WORK] += 200 + len(space.group_cases) * (size + 3) ** 3 // 2
        if size > len(columns):
            out[i] = math.nan
        elif pair:
            out[i] = _pair(space, x, y, given, second, size)
        else:
            context = node - space.variables
            out[i] = (
                invariance(space, context, given, size, layout[y, DISCRETE]) / space.shift_overstatement[y, context]
            )


@inner
def _pair(space: Workspace, x: int, y: int, given: int, second: int, size: int) -> float:
    """If either end is normal the usual variance of a correlation holds. Otherwise the rows may show it is greater."""
    log_p, kurtosis = 0.0, math.sqrt(space.kurtosis[x] * space.kurtosis[y])
    for careful in range(2):
        if not careful or -_PLAIN * kurtosis < log_p < _SUSPECT:
            for group in range(len(space.group_cases)):
                _add_strata(space, group, x, y, given, second, size, careful)
            log_p = _combined(space.scratch.sums, space.scratch.totals, second - given, size - second)
    log_p /= math.sqrt(space.overstatement[x] * space.overstatement[y])
    start, columns = space.contrasts.start, space.scratch.columns
    tests = start[x + 1] - start[x] + start[y + 1] - start[y]
    if not tests or space.scope != NONE:
        return log_p
    # If the ends are separated, holding one at another value changes nothing for the other.
    tests += not math.isnan(log_p)
    for end, other in (x, y), (y, x):
        size = append_span(columns, given, space.layout[other, START], space.layout[other, LINES])
        for context in space.contrasts.members[start[end] : start[end + 1]]:
            found = invariance(space, context, given, size, word(True)) / space.shift_overstatement[other, context]
            log_p = found if found < log_p or math.isnan(log_p) else log_p
    return log_p if math.isnan(log_p) else min(0.0, log_p + math.log(tests))


@inner
def _kind(sets: Mask, place: int, x: int, y: int, scope: int) -> int:
    return word(_X * sets[x, place] + _Y * sets[y, place] + _SCOPE * (scope != NONE and sets[scope, place]))


@inner
def _add_strata(space: Workspace, group: int, x: int, y: int, given: int, second: int, size: int, careful: int) -> None:
    moments, scratch, apart, scope = space.moments, space.scratch, space.set_apart, space.scope
    matrices, counts, columns = scratch.matrices, scratch.counts, scratch.columns[:size]
    regimes = space.in_group.members[space.in_group.start[group] : space.in_group.start[group + 1]]
    usual = _kind(space.set_in_group, group, x, y, scope)
    clear(matrices[usual], size)
    add_group(matrices[usual], moments.products[group], columns)
    counts[usual, 0], counts[usual, 1], present = space.group_cases[group], len(regimes), 1 << usual
    for bit in range(0 if len(regimes) == 1 else 2 if scope == NONE else 3):
        node = x if bit == 0 else y if bit == 1 else scope
        for regime in apart.members[apart.start[node] : apart.start[node + 1]]:
            kind = _kind(space.set_in, regime, x, y, scope)
            if moments.group[regime] == group and not (kind ^ usual) & ((1 << bit) - 1):  # Not yet moved.
                if not present >> kind & 1:
                    clear(matrices[kind], size)
                    counts[kind, 0], counts[kind, 1], present = 0, 0, present | 1 << kind
                move_regime(matrices[kind], matrices[usual], moments, regime, columns)
                space.notes[WORK] += size * size * (10 + moments.row_start[regime + 1] - moments.row_start[regime]) // 2
                for place, sign in (kind, 1), (usual, -1):
                    counts[place, 0] += sign * moments.cases[regime]
                    counts[place, 1] += sign
    for kind in range(8):
        ends = kind & (_X | _Y)
        if not present >> kind & 1 or ends == _X | _Y or (scope != NONE and (kind >= _SCOPE) != space.was_set):
            continue
        factor, least = matrices[kind], least_pivot(space.group_cases[group])
        cholesky(factor, given, second, size, least)
        freedom = counts[kind, 0] - counts[kind, 1]
        for i in range(given):
            freedom -= factor[i, i] > least
        if freedom < max(second - given, size - second) + 1:
            continue
        fourth, taken = 0.0, word(0)
        if careful:
            step = int(min(counts[kind, 0], len(space.inverse_weight)) - 1) // MOST_ROWS + 1
            for regime in regimes:
                if _kind(space.set_in, regime, x, y, scope) == kind:
                    taken = take_rows(scratch.rows[0], taken, moments, space.inverse_weight, regime, columns, step)
            whiten(scratch.rows[0], taken, factor, given, second, size, least)
            fourth = _fourth_moment(scratch.rows[0], taken, given, second, size) * freedom * freedom
            space.notes[WORK] += taken * size * (size + 8) // 4
        _add_correlations(scratch.sums[ends], scratch.totals[ends], factor, given, second, size, least, freedom, fourth)


@inner
def _fourth_moment(rows: Floats, taken: int, given: int, second: int, size: int) -> float:
    """The mean product of the two ends' squared residuals."""
    total = cases = 0.0
    for row in range(taken):
        first = other = 0.0
        for i in range(given, second):
            first += rows[i, row] ** 2
        for i in range(second, size):
            other += rows[i, row] ** 2
        total, cases = total + first * other * rows[size, row], cases + 1 / rows[size, row]
    return total / max(cases, 1)


@inner
def _add_correlations(
    sums: Floats, totals: Floats, factor: Floats, given: int, second: int, size: int, least: float, freedom: float,
    fourth: float,
) -> None:  # fmt: skip
    cell, expected = 0, 0.0
    for i in range(second, size):
        for j in range(given, second):
            if factor[i, i] > least and factor[j, j] > least:
                sums[0, cell] += freedom * factor[i, j]
                sums[1, cell] += freedom
                expected += 1 + 2 * factor[i, j] ** 2  # What normal residuals would give.
            cell += 1
    totals[_FREEDOM] += freedom
    totals[_FOURTH] += freedom * fourth
    totals[_EXPECTED] += freedom * expected


@inner
def _combined(sums: Floats, totals: Floats, width: int, height: int) -> float:
    """Simes's combination of up to three tests, as for G². Leaves the sums at 0."""
    latest = earlier = earliest = math.inf
    for free in range(3):
        if totals[free, _FREEDOM] == 0:
            continue
        other = 1.0 if free else 0.0
        freedom = totals[free, _FREEDOM] + other * totals[0, _FREEDOM]
        squares = cells = most = 0.0
        for cell in range(width * height):
            variance = sums[free, 1, cell] + other * sums[0, 1, cell]
            if variance > 0:
                squares += (sums[free, 0, cell] + other * sums[0, 0, cell]) ** 2 / variance
                cells, most = cells + 1, max(most, variance)
        if freedom >= CASES_PER_FREEDOM * max(cells, 1):
            fourth = totals[free, _FOURTH] + other * totals[0, _FOURTH]
            uneven = max(1.0, fourth / max(totals[free, _EXPECTED] + other * totals[0, _EXPECTED], 1.0))
            # Bartlett's form of the likelihood ratio, as if all the canonical correlations were equal.
            rank, most = min(width, height), max(most, 1.0)
            share = min(squares / (most * rank * uneven), 1 - 1e-15)
            log_p = log_tail(-max(most - (width + height + 1) / 2, 0) * rank * math.log1p(-share), cells)
            latest, earlier, earliest = log_p, latest, earlier
    for free in range(3):
        totals[free, _FREEDOM] = totals[free, _FOURTH] = totals[free, _EXPECTED] = 0
        for cell in range(width * height):
            sums[free, 0, cell] = sums[free, 1, cell] = 0
    return simes(latest, earlier, earliest)
