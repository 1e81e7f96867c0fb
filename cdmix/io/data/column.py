"""One column, as its distinct cells and a code for each row. Work on text is then done once for each distinct cell."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cdmix.io.data.labels import (
    Labels,
    clean,
    has_thousands_points,
    meaning,
    number,
    shared_by_columns,
    with_decimal_points,
)
from cdmix.runtime.names import spelled

Codes = NDArray[np.signedinteger[Any]]
GAP = -1
MANY = 100  # Past this many distinct numbers, a column is kept as numbers and never as text.


class Column(NamedTuple):
    """`codes[row]` indexes `labels`, or is GAP. Each label occurs, unless they are `declared` as a categorical's."""

    labels: Labels
    codes: Codes
    declared: bool = False

    def text(self) -> Column:
        return self

    def gaps(self) -> NDArray[np.bool_] | None:
        return self.codes == GAP if self.codes.min(initial=0) == GAP else None

    def first_row(self, label: str) -> int:
        return int(np.argmax(self.codes == (self.labels.index(label) if label else GAP)))

    def tally(self, weights: NDArray[np.int64] | None = None) -> NDArray[np.int64]:
        """How many cases have each label."""
        return np.bincount(self.codes.astype(np.intp) + 1, weights, len(self.labels) + 1)[1:].astype(np.int64)

    def seen(self) -> Column:
        """Without the labels that no row has."""
        return self.renamed(tuple(label if n else "" for label, n in zip(self.labels, self.tally(), strict=True)))

    def take(self, rows: NDArray[np.bool_]) -> Column:
        taken = self._replace(codes=self.codes[rows])
        return taken if self.declared else taken.seen()

    def without(self, tokens: Collection[str]) -> Column:
        """With these labels as gaps."""
        return self.renamed(_blanked(self.labels, tuple(tokens))) if tokens else self

    def renamed(self, names: Labels, order: Labels | None = None) -> Column:
        """With a new name for each label. Equal names merge, and an empty one is a gap."""
        labels, lookup = _recoding(names, order)
        return Column(labels, self.codes if lookup is None else looked_up(lookup, self.codes), self.declared)


class Numbers(NamedTuple):
    """A column of many distinct numbers, with NaN for a gap."""

    values: NDArray[np.floating[Any]]

    def text(self) -> Column:
        distinct, codes = np.unique(self.values, return_inverse=True)
        labels = tuple(map(spelled, distinct.tolist()))
        return Column(labels, codes).without(["nan"])

    def gaps(self) -> NDArray[np.bool_] | None:
        gaps = np.isnan(self.values)
        return gaps if gaps.any() else None

    def take(self, rows: NDArray[np.bool_]) -> Numbers:
        return Numbers(self.values[rows])

    def without(self, tokens: Collection[str]) -> Numbers:
        marks = [float(value) for value in map(meaning, tokens) if not isinstance(value, str)]
        return Numbers(np.where(np.isin(self.values, marks), np.nan, self.values)) if marks else self


AnyColumn = Column | Numbers


def from_cells(
    cells: Sequence[str], codes: Codes, missing: Collection[str] = (), commas_are_decimal: bool = False
) -> AnyColumn:
    """A column from its distinct cells as they were written."""
    together = "".join(cells)
    if "," in together:
        cells = with_decimal_points(cells, commas_are_decimal)
    if len(cells) > MANY and "_" not in together and not has_thousands_points(cells):
        blank = {"", *(token for token in missing if number(token) is None)}  # `without` deals with numbers.
        with suppress(ValueError):
            return Numbers(np.array([*("nan" if c.strip() in blank else c for c in cells), "nan"], dtype=float)[codes])
    column = Column(tuple(cells), codes.astype(code_type(len(cells)), copy=False))
    return column.renamed(_cleaned(column.labels))


def from_numbers(values: NDArray[np.floating[Any]]) -> AnyColumn:
    """A column from numbers, with NaN for a gap."""
    if len(np.unique(values[: 4 * MANY])) > MANY + 1 or len(np.unique(values)) > MANY + 1:
        return Numbers(values)
    column = Numbers(values).text()
    return column._replace(codes=column.codes.astype(code_type(len(column.labels))))


def from_categories(categories: Labels, codes: Codes) -> Column:
    return Column(categories, codes, declared=True).renamed(_cleaned(categories))


def blank(rows: int) -> Column:
    return Column((), np.full(rows, GAP, dtype=np.int8))


def stacked(parts: Sequence[AnyColumn]) -> AnyColumn:
    """The rows of several columns, one after another."""
    if len(filled := [part for part in parts if isinstance(part, Numbers) or part.labels]) == len(parts) == 1:
        return parts[0]
    if filled and all(isinstance(part, Numbers) for part in filled):
        parts = [part if isinstance(part, Numbers) else Numbers(np.full(len(part.codes), np.nan)) for part in parts]
    if all(isinstance(part, Numbers) for part in parts):
        return Numbers(np.concatenate([part.values for part in parts if isinstance(part, Numbers)]))
    texts = [part.text() for part in parts]
    labels = _distinct(label for part in texts for label in part.labels)
    return Column(labels, np.concatenate([part.renamed(part.labels, labels).codes for part in texts]))


def looked_up(lookup: Codes, codes: Codes) -> Codes:
    """`lookup[codes]`. For one-byte codes, `bytes.translate` saves NumPy's widening each index to eight bytes."""
    if lookup.itemsize > 1 or codes.itemsize > 1 or len(lookup) > 256:
        return lookup.take(codes)
    table = lookup.tobytes().ljust(256, b"\xff")
    return np.frombuffer(codes.tobytes().translate(table), dtype=np.int8)


def _distinct(names: Iterable[str]) -> Labels:
    return tuple(dict.fromkeys(filter(None, names)))


def code_type(labels: int) -> np.dtype[Any]:
    return np.min_scalar_type(-labels - 1)


@shared_by_columns
def _cleaned(cells: Labels) -> Labels:
    return tuple(map(clean, cells))


@shared_by_columns
def _blanked(labels: Labels, tokens: Labels) -> Labels:
    marks = {value for value in map(meaning, tokens) if not isinstance(value, str)}  # -999 marks -999.0 too.
    return tuple("" if label in tokens or (marks and meaning(label) in marks) else label for label in labels)


@shared_by_columns
def _recoding(names: Labels, order: Labels | None) -> tuple[Labels, Codes | None]:
    labels = _distinct(names) if order is None else order
    if labels == names:
        return labels, None
    place = {label: i for i, label in enumerate(labels)}
    # GAP indexes the last entry, and so stays a gap.
    return labels, np.array([*(place.get(name, GAP) for name in names), GAP], dtype=code_type(len(labels)))


def numbers_in(column: AnyColumn, rows: int | None = None) -> NDArray[np.floating[Any]]:
    """Of the first rows, or of all. A word or a gap is NaN."""
    if isinstance(column, Numbers):
        return column.values[:rows]
    return np.asarray(np.array([*map(number, column.labels), None], dtype=float)[column.codes[:rows]])
