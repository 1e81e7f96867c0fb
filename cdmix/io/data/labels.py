"""The text of cells: cleaning it, comparing it and ordering it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache

from cdmix.io.sheets import NUMBER, from_text
from cdmix.runtime.errors import InputError

Labels = tuple[str, ...]

_SWITCH = {"1": True, "true": True, "yes": True, "+": True, "0": False, "false": False, "no": False, "-": False}
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+")
_WITH_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,'\u2019\s])[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?")

# Wide tables repeat a few sets of labels thousands of times, so what depends only on the labels is worked out once.
shared_by_columns = lru_cache(maxsize=256)


def clean(cell: str) -> str:
    """A cell without its padding, its protection from spreadsheets, or decomposed accents."""
    text = cell.strip().replace("\N{NO-BREAK SPACE}", " ")
    return unicodedata.normalize("NFC", from_text(text) if text[:1] == "'" else text)


def number(label: str) -> float | None:
    return float(label) if NUMBER.fullmatch(label) else None


def whole_number(label: str) -> int | None:
    value = number(label)
    return int(value) if value is not None and value.is_integer() else None


@shared_by_columns
def whole_numbers(labels: Labels) -> frozenset[int] | None:
    """The counts or column numbers that the labels hold, or None if they hold anything else."""
    found = [whole_number(part.strip()) for label in labels for part in label.split(";")]
    return frozenset(n for n in found if n is not None) if all(n is not None and n >= 0 for n in found) else None


def switch_position(label: str) -> bool | None:
    """What a cell of a 0/1 column says, or None if it is neither on nor off."""
    return _SWITCH.get(re.sub(r"\.0*$", "", label.casefold()))


def with_decimal_points(cells: Sequence[str], commas_are_decimal: bool) -> Sequence[str]:
    """A column's cells, with `1,5` as `1.5`. Where every comma could mark thousands, the file's style decides."""
    found = {cell for cell in cells if "," in cell and NUMBER.fullmatch(cell.strip().replace(",", "."))}
    if not found or (not commas_are_decimal and all(_GROUPED.fullmatch(cell.strip()) for cell in found)):
        return cells
    return [cell.replace(",", ".") if cell in found else cell for cell in cells]


def has_thousands_points(cells: Sequence[str]) -> bool:
    """Whether these are all like `1.234` or `987`, with some of each, as much of Europe writes whole numbers."""
    forms = (re.fullmatch(r"\s*-?(?:([1-9]\d{0,2}\.\d{3})|(\d{3})|\d{0,2})\s*", cell) for cell in cells)
    seen = set()
    for form in forms:
        if form is None:
            return False
        seen.add(form.lastindex)
    return seen >= {1, 2}


@shared_by_columns
def ungrouped(labels: Labels) -> Labels:
    """The labels, with `1,234.5`, `1.234,5` and `1 234,5` as `1234.5`."""
    has_points = has_thousands_points(labels)

    def plain(label: str) -> str:
        grouped = _WITH_THOUSANDS.fullmatch(label)
        if grouped and (has_points or number(label) is None):
            return label.replace(grouped[1], "").replace(",", ".")
        return label

    return tuple(map(plain, labels))


def meaning(label: str) -> str | Decimal:
    """Equal for labels that differ only in case, number spelling, a full stop, or the kind of spaces and letters."""
    plain = " ".join(unicodedata.normalize("NFKC", label).split())
    return Decimal(plain) if NUMBER.fullmatch(plain) else plain.casefold().removesuffix(".")


def usual_spellings(labels: Labels, choice: str | None, at: Callable[[str], str]) -> Labels:
    """The labels, merged or kept apart as the user chose. `at` says where a label is, if they must be asked."""
    if choice == "keep" or (merged := _merged(labels)) == labels:
        return labels
    if choice is None:
        odd, usual = next(pair for pair in zip(labels, merged, strict=True) if pair[0] != pair[1])
        raise InputError(
            f"{at(odd)}: '{odd}' stands beside '{usual}'. "
            "Give `labels='merge'` if they are one state, or `labels='keep'` if they are two."
        )
    return merged


@shared_by_columns
def _merged(labels: Labels) -> Labels:
    """For each label, the shortest of those that differ from it only in case or number spelling."""
    usual = {meaning(label): label for label in sorted(labels, key=lambda label: (len(label), label), reverse=True)}
    return tuple(usual[meaning(label)] for label in labels)


def natural_key(label: str) -> tuple[object, ...]:
    """Numbers by value, then text with `d2` before `d10`."""
    if (value := number(label)) is not None:
        return 0, value, label
    parts = re.split(r"([0-9]{1,30})", label.casefold())
    return 1, [int(part) if i % 2 else part for i, part in enumerate(parts)], label
