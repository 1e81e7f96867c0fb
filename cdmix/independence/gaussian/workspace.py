"""The data as the compiled test of partial correlation reads them, with one thread's scratch space."""

from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.count_noise import CountNoise
from cdmix.counting.features import features
from cdmix.counting.moments import Moments
from cdmix.counting.subsample import unit_rows
from cdmix.independence.design import Context, Design
from cdmix.independence.gaussian.curves import Curves
from cdmix.regression.terms import bends
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.errors import InputError

NONE = -1
START, LINES, WIDTH, VARIES, ALWAYS_SET, DISCRETE = range(6)  # The columns of `layout`. `LINES` leaves out bends.
MOST_ROWS = 2048  # Of a stratum, from which more than its means and products are taken.
MOST_COLUMNS = 20_000  # Their products take 3.2 GB.
_MOST_IN_TEST = 512  # Columns.


class Lists(NamedTuple):
    """List i is `members[start[i] : start[i + 1]]`."""

    start: Ints
    members: Ints

    @classmethod
    def of(cls, belongs: Mask) -> Self:
        return cls(np.append(0, belongs.sum(axis=1).cumsum()), np.ascontiguousarray(belongs.nonzero()[1]))


class Scratch(NamedTuple):
    columns: Ints  # Of the test under way: the conditioning set's, and then each end's.
    matrices: Floats  # Products of those columns, for each way of setting the two ends and the scope.
    counts: Floats  # For each matrix, its cases and its regimes.
    rows: Floats  # By [regime of two, column, row]. The last column is the inverse of the row's weight.
    sums: Floats  # By [test of three, sum or its variance, cell].
    totals: Floats  # By test of three: the freedom, and the fourth moments found and expected.
    difference: Floats

    @classmethod
    def of(cls, size: int) -> Self:
        matrices, rows = np.zeros((8, size, size)), np.zeros((2, size + 1, MOST_ROWS))
        sums = np.zeros((3, 2, size * size // 4 + 1))
        return cls(np.zeros(size, np.int64), matrices, np.zeros((8, 2)), rows, sums, np.zeros((3, 3)), np.zeros(size))


class Workspace(NamedTuple):
    """Regimes are numbered as in `moments`."""

    moments: Moments
    scratch: Scratch
    variables: int
    scope: int  # Only rows that set this variable count, unless it is NONE.
    was_set: bool  # If false, it is the other rows that count.
    layout: Ints  # By variable.
    bent: Mask  # See `Curves`.
    kurtosis: Floats  # By variable, or 0 if it looks normal.
    overstatement: Floats  # By variable: of the evidence about it. See `CountNoise`.
    shift_overstatement: Floats  # Likewise, by [variable, context].
    inverse_weight: Floats  # By row.
    in_group: Lists  # Each group's regimes.
    group_cases: Floats
    set_in: Mask  # By [variable, regime].
    set_in_group: Mask  # By [variable, group]: whether all its regimes set the variable.
    set_apart: Lists  # For each variable, the regimes that set it in other groups than those.
    compared: Ints  # By context: the regime and the baseline.
    contrasts: Lists  # For each variable, the contexts that alone can show what it does.
    notes: Ints

    @classmethod
    def of(cls, design: Design, contexts: tuple[Context, ...]) -> Self:
        data = design.data
        lines = [features(data, name) for name in data.variables]
        if (count := sum(map(len, lines))) > MOST_COLUMNS:
            raise InputError(
                f"these variables and their states make {count:,} columns, and the limit for tests on measurements is "
                f"{MOST_COLUMNS:,}. Choose variables with `columns=`."
            )
        curves = Curves.of(data, lines)
        blocks = [_spline(own, data.cases) if curved else own for own, curved in zip(lines, curves.curved, strict=True)]
        widths = np.array([*map(len, blocks)])
        moments = Moments.of(data, (column for block in blocks for column in block), int(widths.sum()))
        starts, set_in = widths.cumsum() - widths, np.ascontiguousarray(data.set_in[:, moments.regime])
        discrete = [name in data.states for name in data.variables]
        layout = np.column_stack([starts, [*map(len, lines)], widths, data.varies, set_in.all(axis=1), discrete])
        in_group = moments.group == np.arange(len(moments.products))[:, None]
        set_in_group = np.column_stack([set_in[:, members].all(axis=1) for members in in_group])
        place = {data.regimes[regime]: i for i, regime in enumerate(moments.regime)}
        compared = np.array([[place[regime] for regime in context] for context in contexts], np.int64).reshape(-1, 2)
        weights = data.row_cases
        weights = np.concatenate([np.zeros(0), *(weights[data.regime == regime] for regime in moments.regime)])
        inverse_weight = 1 / weights[weights > 0]
        noise = CountNoise.removed_from(moments, data, starts)
        return cls(
            moments,
            Scratch.of(min(_MOST_IN_TEST, int(widths.sum()))),
            len(lines),
            NONE,
            True,
            layout.astype(np.int64),
            curves.bent,
            _kurtosis(moments, starts, layout[:, LINES], inverse_weight),
            noise.overstatement(data.cases),
            np.ascontiguousarray(noise.overstatement(moments.cases[compared].min(axis=1))),
            inverse_weight,
            Lists.of(in_group),
            in_group @ moments.cases,
            set_in,
            set_in_group,
            Lists.of(set_in & ~set_in_group[:, moments.group]),
            compared,
            Lists.of(_contrasts(design, contexts, moments, starts, compared)),
            np.zeros(2, np.int64),
        )

    def twin(self) -> Workspace:
        return self._replace(scratch=Scratch.of(len(self.scratch.columns)), notes=np.zeros(2, np.int64))

    def scoped(self, variable: int, was_set: bool) -> Workspace:
        return self._replace(scope=variable, was_set=was_set)


def _spline(line: Floats, cases: int) -> Floats:
    """It needs more knots as cases grow, since less and less of a confounder may be left over."""
    return np.vstack([line, bends(unit_rows(line - line.mean())[0], min(10, round(cases**0.25)))])


def _kurtosis(moments: Moments, starts: Ints, lines: Ints, inverse_weight: Floats) -> Floats:
    found, cases = np.zeros(len(starts)), moments.cases.sum()
    for variable, (start, width) in enumerate(zip(starts.tolist(), lines.tolist(), strict=True)):
        for column in moments.deviations[start : start + width]:
            squares = column * column
            if (total := squares.sum()) > 0:
                found[variable] = max(found[variable], cases * (squares * inverse_weight) @ squares / total**2)
    return np.where(abs(found - 3) > 2 * np.sqrt(24 / max(cases, 1)), np.maximum(found, 3), 0)


def _contrasts(design: Design, contexts: tuple[Context, ...], moments: Moments, starts: Ints, compared: Ints) -> Mask:
    """Those whose target is held at a state that its control lacks, or at one value in each of the two regimes."""
    found, index = np.zeros((len(starts), len(contexts)), bool), design.data.index
    for k, context in enumerate(contexts):
        if len(context.targets) == 1 and not context.unknown and (x := index.get(min(context.targets))) is not None:
            held = all(abs(moments.rows_of(regime)[starts[x]]).max() < 1e-9 for regime in compared[k])
            moved = np.ptp(moments.means[starts[x], compared[k]]) > 1e-9
            found[x, k] = design.controls.get(context.regime) == context.baseline or (held and moved)
    return found
