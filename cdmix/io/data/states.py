"""From a column's labels to a variable's states."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdmix.data.columns import MOST_STATES, frozen
from cdmix.data.dataset import NOT_INTENDED
from cdmix.io.data.column import GAP, AnyColumn, Column, Numbers
from cdmix.io.data.gap_marks import is_gap_mark
from cdmix.io.data.kinds import is_continuous, is_identifier, is_measurement
from cdmix.io.data.labels import Labels, meaning, natural_key, number, shared_by_columns, ungrouped, usual_spellings
from cdmix.io.data.options import Options
from cdmix.io.data.whole_numbers import sign_of_codes, small_counts
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import listed


@dataclass
class Coder:
    """Gives each column its states or its numbers, or raises an InputError that names the option to give."""

    options: Options
    place: str
    at: Callable[[int, str], str]
    weights: NDArray[np.int64] | None
    cases: int
    suspected_gaps: Mapping[str, str]
    clocks: Collection[str]
    columns: Mapping[str, AnyColumn]
    is_continuous: Mapping[str, bool]  # Where that was declared.
    cuts: dict[str, list[float]] = field(default_factory=dict)

    def variable(self, name: str, column: AnyColumn, declared: Labels | None) -> AnyColumn:
        if declared:
            return self._onto(name, column.text(), declared, "Add it to `states=`, or mend the cell.")
        self._check_gap_marks(name, column)
        if isinstance(column, Column):
            self._check_thousands_marks(name, column)
        if name not in self.is_continuous and is_identifier(name, *self._present(column)):
            raise InputError(
                f"{self.place}: column '{name}' looks like an identifier, since its values seldom repeat. Leave it out "
                f"with `ignore='{name}'` or `columns=`, or declare its states with `states=`."
            )
        if name not in self.is_continuous and name in self.clocks:
            raise InputError(
                f"{self.place}: column '{name}' follows the order of the rows, as a timestamp or a counter does. Leave "
                f"it out with `ignore='{name}'`, or name it in `columns=` if it is a variable."
            )
        if name in self._measured:
            return self._numbers(name, column)
        return self._states(name, column.text())

    def _present(self, column: AnyColumn) -> tuple[AnyColumn, int]:
        """The column without its gaps, and the cases that are left."""
        if (gaps := column.gaps()) is None:
            return column, self.cases
        return column.take(~gaps), int((~gaps).sum() if self.weights is None else self.weights[~gaps].sum())

    def _states(self, name: str, column: Column) -> Column:
        if len(column.labels) > MOST_STATES:
            raise InputError(f"{self.place}: column '{name}' has over {MOST_STATES:,} states. Give `ignore='{name}'`.")
        row_of = column.first_row
        column = column.renamed(usual_spellings(column.labels, self.options.labels, lambda s: self.at(row_of(s), name)))
        return column if column.declared else column.renamed(column.labels, _ordered(column.labels))

    def intent(self, name: str, column: AnyColumn, target: str, states: Labels | None) -> Column:
        """An intent has its target's states, and one more if it has empty cells."""
        column = column.text().without([NOT_INTENDED])
        if states:
            remedy = f"An intent holds a state of '{target}'. Mend the cell, or declare the state with `states=`."
            column = self._onto(name, column, states, remedy)
        else:
            column = self._states(name, column)
        if column.gaps() is None:
            return column
        return Column((*column.labels, NOT_INTENDED), np.where(column.codes == GAP, len(column.labels), column.codes))

    def _check_gap_marks(self, name: str, column: AnyColumn) -> None:
        if mark := self.suspected_gaps.get(name):
            raise InputError(
                f"{self.at(column.text().first_row(mark), name)}: '{mark}' may be a gap or a state. "
                f"Give `missing='{mark}'` if it is a gap, or `missing=''` if it is a state."
            )

    def _check_thousands_marks(self, name: str, column: Column) -> None:
        plain = ungrouped(column.labels)
        if plain != column.labels and not column.declared and is_continuous(plain, self.cases):
            label, digits = next(pair for pair in zip(column.labels, plain, strict=True) if pair[0] != pair[1])
            otherwise = "" if number(label) is None else " If it is a fraction, give the whole numbers decimals too."
            raise InputError(
                f"{self.at(column.first_row(label), name)}: '{label}' seems to have a thousands separator. Save the "
                f"column without them, as in {digits}.{otherwise}"
            )

    def _onto(self, name: str, column: Column, states: Labels, remedy: str) -> Column:
        """The column in the given states, which settle how a label is spelled."""
        column = column.seen()
        exact, alike = set(states), defaultdict(list)
        for state in states if self.options.labels != "keep" else ():
            alike[meaning(state)].append(state)
        names = []
        for label in column.labels:
            matches = [label] if label in exact else alike[meaning(label)]
            if len(matches) != 1:
                remedy = f"Give `missing='{label}'` if it is a gap." if is_gap_mark(label) else remedy
                raise InputError(
                    f"{self.at(column.first_row(label), name)}: '{label}' is not one of {listed(states)}. {remedy}"
                )
            names.append(matches[0])
        return column.renamed(tuple(names), states)

    @cached_property
    def _measured(self) -> set[str]:
        bins = self.options.discretize
        plain = {name: column for name, column in self.columns.items() if self.is_continuous.get(name, True)}
        found = {
            n for n, column in plain.items() if n in self.is_continuous or is_measurement(column, self.cases, bins)
        }
        return found | (small_counts(self.columns, found).intersection(plain) if bins is None else set())

    def _numbers(self, name: str, column: AnyColumn) -> AnyColumn:
        values = column.values if isinstance(column, Numbers) else self._values(name, column.seen())
        if self.options.discretize is not None:
            return self._binned(name, values.astype(float), self.options.discretize)
        if np.isinf(values).any():
            row = int(np.isinf(values).argmax())
            raise InputError(f"{self.at(row, name)}: {values[row]} is no measurement. Mend the cell, or empty it.")
        if name not in self.is_continuous and (reason := sign_of_codes(name, values, self.columns)):
            raise InputError(
                f"{self.place}: the whole numbers in column '{name}' may be codes, since {reason}. "
                f"Give `discrete='{name}'` if they are, or `continuous='{name}'` if they are amounts."
            )
        return Numbers(frozen(values) if values.flags.owndata else values)

    def _binned(self, name: str, values: NDArray[np.float64], bins: int) -> Column:
        present = ~np.isnan(values)
        cuts = quantile_cuts(values[present], bins, None if self.weights is None else self.weights[present])
        self.cuts[name] = cuts.tolist()
        codes = np.where(present, np.searchsorted(cuts, values), GAP).astype(np.int8)
        return Column(tuple(str(i + 1) for i in range(len(cuts) + 1)), codes)

    def _values(self, name: str, column: Column) -> NDArray[np.floating[Any]]:
        values = [number(label) for label in column.labels]
        if None in values:
            label = column.labels[values.index(None)]
            raise InputError(
                f"{self.at(column.first_row(label), name)}: '{label}' is not a number, in a continuous column. "
                f"Mend the cell, or give `missing='{label}'`."
            )
        numbers = np.array(values, dtype=float)
        is_short = (np.abs(numbers) < 2**24).all() and (numbers == np.floor(numbers)).all()
        return np.append(numbers, np.nan).astype(np.float32 if is_short else float)[column.codes]


def quantile_cuts(values: NDArray[np.float64], bins: int, weights: NDArray[np.int64] | None) -> NDArray[np.float64]:
    """The largest value of each bin but the last. Equal values share a bin, so ties can leave fewer bins."""
    distinct, codes = np.unique(values, return_inverse=True)
    at_most = np.cumsum(np.bincount(codes, weights)).astype(np.int64)
    places = np.searchsorted(at_most * bins, at_most[-1] * np.arange(1, bins))
    # A cut at the largest value would part nothing.
    return distinct[:-1][np.unique(np.minimum(places, len(distinct) - 2))] if len(distinct) > 1 else distinct[:0]


@shared_by_columns
def _ordered(labels: Labels) -> Labels:
    return tuple(sorted(labels, key=natural_key))
