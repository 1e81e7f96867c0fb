"""Recognising the labels and codes that people and programs write for a gap."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cdmix.io.data.column import AnyColumn, Column
from cdmix.io.data.labels import Labels, number, shared_by_columns
from cdmix.runtime.names import spelled

SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0_]+[!?]|#GETTING_DATA|Err:\d+")
# The words of R, pandas, databases and typists; Stata's .a to .z; and MySQL's \N.
_GAP_WORD = re.compile(r"(?i:<?n[./]?a\.?>?|-?nan|\(?(null|missing)\)?|n[./]d\.?|\.[a-z_]?)|NaT|\\N|\?+")
_CODE = re.compile(r"-\d+|[789]+|9+\.9+")
_PLAIN_CODE = re.compile(r"-?99+[78]?(\.9+)?")
_MOST_CODES = 3  # Refused, does not know, not asked.
_FEWEST_ROWS = 5  # With fewer, a lone high value may be the tail of a count.


class _Suspect(NamedTuple):
    label: str
    stands_alone: bool  # Otherwise it is suspect only if another column has it too.


def is_gap_mark(label: str) -> bool:
    return bool(_GAP_WORD.fullmatch(label) or SPREADSHEET_ERROR.fullmatch(label))


def suspected_gaps(columns: Mapping[str, AnyColumn]) -> dict[str, str]:
    """For each column that has one, a label that is more likely a gap than a state."""
    found = [(name, suspect) for name, column in columns.items() for suspect in _suspects(column)]
    sharing = Counter(_code(suspect.label) for _, suspect in found)
    return {name: s.label for name, s in reversed(found) if s.stands_alone or sharing[_code(s.label)] > 1}


def _code(label: str) -> str:
    return label if (value := number(label)) is None else spelled(value)


def _suspects(column: AnyColumn) -> Iterator[_Suspect]:
    if isinstance(column, Column):
        if column.declared:
            return
        words, codes = _odd_labels(column.labels)
        yield from words
        rows = [np.count_nonzero(column.codes == column.labels.index(code.label)) for code in codes]
    else:
        ends = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
        if not any(_CODE.fullmatch(spelled(float(end))) for end in ends):
            return
        codes = list(_outlying_codes(np.unique(column.values[~np.isnan(column.values)])))
        rows = [np.count_nonzero(column.values == float(code.label)) for code in codes]
    for code, count in zip(codes, rows, strict=True):
        if count >= _FEWEST_ROWS or (code.stands_alone and (count > 1 or number(code.label) != 99)):
            yield code


@shared_by_columns
def _odd_labels(labels: Labels) -> tuple[list[_Suspect], list[_Suspect]]:
    """The words and punctuation that may be gaps, and the numbers."""
    numbers = {value: label for label in labels if (value := number(label)) is not None}
    words = sorted(label for label in labels if number(label) is None)
    punctuation = [word for word in words if all(unicodedata.category(c)[0] == "P" for c in word)]
    is_scale = len(punctuation) == len(labels) or any(label.startswith("+") for label in labels)  # - + ++, or * **
    odd = [_Suspect(word, True) for word in words if is_gap_mark(word) or (word in punctuation and not is_scale)]
    if len(words) < len(numbers):
        odd += [_Suspect(word, False) for word in words if any(map(str.isalpha, word)) and not re.search(r"\d", word)]
    codes = _outlying_codes(np.array(sorted(numbers)))
    return odd, [code._replace(label=numbers[float(code.label)]) for code in codes]


def _outlying_codes(values: NDArray[np.float64]) -> Iterator[_Suspect]:
    """Among sorted, distinct values: those at either end that are spelled like codes and lie apart from the rest."""
    if len(values) < 2 or values[0] == -values[-1]:  # A scale about zero.
        return
    for ordered in values, values[::-1]:
        for taken in range(1, min(_MOST_CODES + 1, len(values))):
            code, rest = float(ordered[taken - 1]), ordered[taken:]
            if not _CODE.fullmatch(label := spelled(code)) or (code < rest[0]) != (code < 0):
                break
            distance, span = abs(code - rest[0]), abs(rest[-1] - rest[0])
            beside_a_scale = span == len(rest) - 1 and float(rest[0]).is_integer()
            is_far = distance > span or code < 0 <= rest[0]
            if distance >= 2 and (is_far or beside_a_scale):
                for label in map(spelled, ordered[:taken].tolist()):
                    stands_alone = bool(is_far and _PLAIN_CODE.fullmatch(label))
                    if stands_alone or len(rest) > 1:
                        yield _Suspect(label, stands_alone)
                break
