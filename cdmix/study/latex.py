"""Tables as LaTeX that needs no package, and fits the page of the `article` class."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from cdmix.study.layout import Page, Sheet

# In points.
_LINE, _GAP, _WIDEST_LABEL = 345, 6, 80
_FONTS = {r"\footnotesize": 8.5, r"\scriptsize": 8.0}  # The width of an em.

_MOST_LINES = 45  # A page holds 57, and a title needs some.
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\0": r"\hspace{0pt}"}
)


def latex(page: Page) -> Iterator[str]:
    """The tables do not float, so they keep the paper's numbers. One that is too wide or too long comes in parts."""
    yield _ragged(rf"\section*{{{_escaped(page.title)}}}")
    yield _ragged(_escaped(page.summary))
    for sheet in page.sheets:
        font, blocks = min(((font, _column_blocks(sheet, em)) for font, em in _FONTS.items()), key=lambda x: len(x[1]))
        parts = ((columns, rows) for columns in blocks for rows in _row_blocks(sheet, _FONTS[font]))
        for number, (columns, rows) in enumerate(parts):
            yield _table(sheet, sheet.title + ", continued" * bool(number), font, columns, rows)
    yield from (_ragged(_escaped(note)) for note in page.notes)


def _table(sheet: Sheet, title: str, font: str, columns: Sequence[int], rows: Sequence[list[str]]) -> str:
    wraps = [width > _WIDEST_LABEL for width in _widths(sheet, _FONTS[font])[: sheet.labels]]
    labels = "".join(f"p{{{_WIDEST_LABEL}pt}}" if wide else "l" for wide in wraps)

    def line(row: list[str]) -> str:
        names = (_wrapped(cell) if wide else _escaped(cell) for wide, cell in zip(wraps, row, strict=False))
        return " & ".join([*names, *(_escaped(row[column]) for column in columns)]) + r" \\"

    return "\n".join(
        [
            rf"\begin{{center}}{font}\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}",
            rf"\textbf{{{_escaped(title)}}} \\*[2pt]",
            rf"\begin{{tabular}}{{{labels}|{'l' * len(columns)}}}",
            *(r"\hline", line(sheet.header), r"\hline", *map(line, rows), r"\hline"),
            r"\end{tabular}",
            r"\end{center}",
        ]
    )


def _column_blocks(sheet: Sheet, em: float) -> list[list[int]]:
    """The columns of figures, in as few equal blocks as fit beside the labels."""
    widths = np.array(_widths(sheet, em))
    room = _LINE - (np.minimum(widths[: sheet.labels], _WIDEST_LABEL) + _GAP).sum()
    columns = np.arange(sheet.labels, len(widths))
    fewest = min(max(1, int((widths[columns] + _GAP).sum() / max(room, 1))), len(columns))
    splits = (np.array_split(columns, parts) for parts in count(fewest))
    fitting = (split for split in splits if all(len(b) == 1 or (widths[b] + _GAP).sum() < room for b in split))
    return [block.tolist() for block in next(fitting)]


def _row_blocks(sheet: Sheet, em: float) -> Iterator[list[list[str]]]:
    """As many rows as a page holds. A block's first row repeats the labels that it would leave to the row above."""
    block: list[list[str]] = []
    labels, lines = [""] * sheet.labels, 0
    for row in sheet.rows:
        labels = [own or above for own, above in zip(row, labels, strict=False)]
        height = 1 + int(max(_width(cell, em) for cell in row[: sheet.labels]) / _WIDEST_LABEL)
        if block and lines + height > _MOST_LINES:
            yield block
            block, lines = [], 0
        block.append(row if block else labels + row[sheet.labels :])
        lines += height
    yield block


def _widths(sheet: Sheet, em: float) -> list[float]:
    return [max(_width(cell, em) for cell in column) for column in zip(sheet.header, *sheet.rows, strict=True)]


def _width(text: str, em: float) -> float:
    """At least the text's width in Computer Modern."""
    return em * sum(map(_ems, text))


def _ems(character: str) -> float:
    if character in " .,:;'fijl-":
        return 0.34
    if character in "()rst":
        return 0.4
    if character.isdigit() or character in "*acegovz":
        return 0.5
    if character in "MW":
        return 1.03
    return 0.56 if character in "bdhknpquxy" else 0.84


def _escaped(text: str, longest: int = 24) -> str:
    """A word of over `longest` letters may break after each run of that many."""
    broken = re.sub(rf"\S{{{longest}}}(?=\S)", "\\g<0>\0", text)
    return broken.translate(_ESCAPES)


def _wrapped(label: str) -> str:
    return rf"\raggedright {_escaped(label, longest=8)}"


def _ragged(text: str) -> str:
    return rf"{{\raggedright {text}\par}}"
