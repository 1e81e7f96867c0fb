"""What calamine does not tell of a sheet, from the sheet's own XML."""

import io
import re
import zipfile
from collections.abc import Collection
from typing import NamedTuple
from xml.etree import ElementTree

from cdmix.runtime.errors import InputError

MOST_EMPTY_CELLS = 10**6
MOST_BYTES = 4 * 10**9
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_FORMULA = re.compile(
    rb"<(?:\w+:)?c( [^>]*)>\s*"  # The cell, with its attributes,
    rb"<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</[^>]*>)\s*"  # its formula,
    rb"(?:<(?:\w+:)?v\b[^>]*>([^<]*))?"  # and its value.
)
_LOST_IN_OPEN_DOCUMENTS = {
    "cells that are merged over several rows": rb'number-rows-spanned="(?!1")',
    "a cell with an error": rb'value-type="error"',
    "a formula with no stored value": rb"table-cell (?![^>]*(?:value-type=|(?<!/)><))[^>]*:formula=",
}
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Part(NamedTuple):
    xml: bytes
    is_open_document: bool = False
    awaits_calculation: bool = False  # Libraries that write formulas ask for it, and store 0 or nothing.


def sheet_parts(content: bytes, names: Collection[str]) -> dict[str, Part]:
    """The XML of these sheets. The binary formats have none."""
    if not content.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise InputError(f"holds more than the limit of {MOST_BYTES // 10**6:,} MB. Save it as CSV.")
        if "content.xml" in archive.namelist():
            tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
            found = {table.get(f"{_TABLE}name"): table for table in tables}
            return {name: Part(ElementTree.tostring(found[name]), is_open_document=True) for name in names}
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {link.get("Id"): "xl/" + re.sub("^/?xl/", "", link.attrib["Target"]) for link in links}
        awaits = any(setting.get("fullCalcOnLoad") in ("1", "true") for setting in book.iterfind("{*}calcPr"))
        return {
            sheet.attrib["name"]: Part(archive.read(paths[link]), awaits_calculation=awaits)
            for sheet in book.iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and sheet.get("name") in names
        }


def check_extent(part: Part) -> None:
    """Refuse a cell far from the rest, before room is made for all the empty cells between."""
    cells = _FILLED_CELL.findall(part.xml)
    columns = sorted({letters for letters, _ in cells}, key=_column_number)
    rows = sorted(map(int, {digits for _, digits in cells}))
    if not cells or _column_number(columns[-1]) * rows[-1] < MOST_EMPTY_CELLS + 20 * len(cells):
        return
    is_below = rows[-1] / len(rows) > _column_number(columns[-1]) / len(columns)
    letters, digits = next(cell for cell in cells if (int(cell[1]) == rows[-1] if is_below else cell[0] == columns[-1]))
    raise InputError(f"cell {(letters + digits).decode()} lies far outside the table. Delete it, or move it closer.")


def check_calculated(part: Part) -> None:
    for formula in _FORMULA.finditer(part.xml) if re.search(rb"[<:]f[ >]", part.xml) else ():
        attributes, value = formula.groups()
        is_empty_text = value is not None and b't="str"' in attributes and not part.awaits_calculation
        if not (value or is_empty_text) or (value == b"0" and part.awaits_calculation):
            place = re.search(rb'\br="(\w+)"', attributes)
            raise InputError(
                f"{'cell ' + place[1].decode() if place else 'a cell'} has a formula with no stored value. "
                "Open the workbook in a spreadsheet program, and save it."
            )


def check_open_document(part: Part) -> None:
    """Refuse what calamine would read as empty cells."""
    for finding, mark in _LOST_IN_OPEN_DOCUMENTS.items() if part.is_open_document else ():
        if re.search(mark, part.xml):
            raise InputError(f"has {finding}. Save the workbook as .xlsx.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
