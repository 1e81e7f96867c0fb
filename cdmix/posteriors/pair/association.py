"""Bayes factors for association in count tables, under a prior that expects small effects as well as large ones.

A table's rows are drawn from a Dirichlet distribution centred on its margin. How tightly they cluster is unknown, so
the evidence is averaged over several concentrations. It is conditional on both margins (Good and Crook, 1987), so
a table with a row or a column for each case earns nothing.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln, rel_entr

from cdmix.runtime.arrays import Floats
from cdmix.scores.dirichlet import conditional

# The log weights of the concentrations, loosest first.
ANY_SIZE = np.log(np.full(5, 0.2))
LARGE = np.array([-math.log(3)] * 3 + [-math.inf] * 2)
_SHIFTS = np.log([0.5, 0.35, 0.12, 0.02, 0.01])
_RAKINGS = 100


def association(table: Floats, ess: float, sizes: Floats = ANY_SIZE) -> float:
    """The log Bayes factor for dependence. It is the same both ways up, so that it favours neither direction."""
    both = [_rows_differ(way, ess) + sizes for way in (table, table.T)]
    return float(np.logaddexp(*np.logaddexp.reduce(both, axis=1))) - math.log(2)


def difference(samples: Floats, ess: float) -> float:
    """The log Bayes factor for the rows being samples of different populations."""
    return float(np.logaddexp.reduce(_rows_differ(samples, ess) + _SHIFTS))


def association_within(tables: Sequence[Floats], ess: float, sizes: Floats = ANY_SIZE) -> float:
    """`association` in populations with margins of their own. They may share one effect, or each have its own."""
    tables = [table for table in tables if _spread(table)]
    separate = sum(association(table, ess, sizes) for table in tables)
    if len(tables) < 2:
        return separate
    common = _common_table(tables)
    # That table is right only for small effects, so it may claim no better a fit than common odds ratios give.
    excess = max(0.0, float(rel_entr(common, _independent(common)).sum()) - _common_fit(np.array(tables)))
    return float(np.logaddexp(association(common, ess, sizes) - excess, separate)) - math.log(2)


def response(tables: Sequence[Floats], margin: Floats, ess: float) -> Floats:
    """P(column | row) in the first table's population, with the effect that all show. An empty row gets `margin`."""
    first, varied = tables[0], [table for table in tables if _spread(table)]
    if len(tables) == 1 or not varied:
        return conditional(first + ess * margin)
    return raked(conditional(_common_table(varied) + ess * margin), first, ess)


def raked(rows: Floats, table: Floats, ess: float) -> Floats:
    """Probabilities with the odds ratios of `rows`, under which the table's rows would give its column totals."""
    prior = ess / table.shape[1]
    for _ in range(_RAKINGS):
        rows = conditional(rows * (table.sum(axis=0) + prior) / (table.sum(axis=1) @ rows + prior))
    return rows


def _concentrations(margin: Floats, ess: float) -> Floats:
    """From nearly certain rows to odds ratios of about 1.2, which takes more where all but one state are rare."""
    scale = 2 * len(margin) / (1 - margin.max())
    return np.array([ess, math.sqrt(ess * scale), scale, 4 * scale, 16 * scale])


def _rows_differ(table: Floats, ess: float) -> Floats:
    """The log Bayes factor at each concentration."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    rows, columns, cases = table.sum(axis=1), table.sum(axis=0), table.sum()
    pairs = rows @ np.maximum(rows - 1, 0)  # Of cases that share a row.
    if min(table.shape) < 2 or not pairs:
        return np.zeros(len(ANY_SIZE))
    margin, filled = columns / cases, np.nonzero(table)
    tight = _concentrations(margin, ess)[:, None]
    # The margin's own probability is that of one row, at the concentration which gives it the same variance.
    whole = (tight + 1) * cases * (cases - 1) / pairs - 1
    each = _rising(tight * margin[filled[1]], table[filled]) - _rising(tight, rows)
    return each - _rising(whole * margin, columns) + _rising(whole, cases)


def _rising(prior: Floats, counts: Floats | float) -> Floats:
    return np.asarray((gammaln(prior + counts) - gammaln(prior)).sum(axis=1))


def _common_table(tables: Sequence[Floats]) -> Floats:
    """One table with the tables' summed departures from independence and their variance, as in Mantel and Haenszel."""
    weights = np.array([_spread(table) * table.sum() ** 2 / (table.sum() - 1) for table in tables])
    shares = sum(weight * table / table.sum() for weight, table in zip(weights, tables, strict=True))
    base = _independent(np.asarray(shares / weights.sum()))
    departures = sum(table - _independent(table) for table in tables)
    return np.asarray(np.maximum(base * weights.sum() / _spread(base) + departures, 0))


def _independent(table: Floats) -> Floats:
    return np.asarray(np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum())


def _spread(table: Floats) -> float:
    """The variance that a case adds to the departures from independence. It is 0 unless both variables vary."""
    margins = (table.sum(axis=axis) for axis in (0, 1))
    return math.prod(1 - ((margin / margin.sum()) ** 2).sum() for margin in margins) if table.any() else 0.0


def _common_fit(tables: Floats) -> float:
    """The log likelihood ratio of common odds ratios against independence, by iterative proportional fitting."""
    fitted = independent = np.array([_independent(table) for table in tables])
    for _ in range(_RAKINGS):
        before = fitted
        for axis in range(3):
            fitted = fitted * tables.sum(axis, keepdims=True) / fitted.sum(axis, keepdims=True).clip(1e-300)
        if np.abs(fitted - before).max() < 1e-3:
            break
    return float((rel_entr(tables, independent) - rel_entr(tables, fitted)).sum())
