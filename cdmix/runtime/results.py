"""Showing a result: it lists its tables and sentences once, and they become its text and its HTML."""

import json
from collections.abc import Collection, Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

_LEFT = ' style="text-align: left"'  # A notebook puts every cell on the right.


class Listing(NamedTuple):
    """A table whose columns numbered in `left` are text, and the rest numbers. Floats get four decimals."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: Collection[int] = (0,)
    title: str = ""
    footer: str = ""

    @classmethod
    def of_frame(cls, frame: Any, title: str) -> Listing:
        """From a DataFrame whose index and columns are the states of two variables."""
        header = [frame.index.name, *(f"{frame.columns.name}={state}" for state in frame)]
        return cls(header, list(frame.itertuples()), title=title)

    def __str__(self) -> str:
        lines = self._cells()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligns = [str.ljust if i in self.left else str.rjust for i in range(len(widths))]
        padded = ((align(cell, width) for align, cell, width in zip(aligns, x, widths, strict=True)) for x in lines)
        return "\n".join(filter(None, [self.title, *("  ".join(line).rstrip() for line in padded), self.footer]))

    def html(self) -> str:
        rows = (
            "".join(f"<{tag}{_LEFT * (i in self.left)}>{escape(cell)}</{tag}>" for i, cell in enumerate(line))
            for number, line in enumerate(self._cells())
            for tag in ["td" if number else "th"]
        )
        return f"{_html(self.title)}<table><tr>{'</tr><tr>'.join(rows)}</tr></table>{_html(self.footer)}"

    def _cells(self) -> list[list[str]]:
        return [[f"{x:.4f}" if isinstance(x, float) else str(x) for x in row] for row in (self.header, *self.rows)]


class Markup(NamedTuple):
    """HTML for a notebook, such as a drawing."""

    text: str

    def html(self) -> str:
        return self.text


Part = str | Listing | Markup


class Result:
    """`str` gives what the command prints, and `to_json` what it prints as JSON. Empty parts are left out."""

    def to_json(self) -> dict[str, Any]:
        """What the command prints with `--json`, as a dict."""
        return dict(vars(self))

    def _parts(self) -> Iterable[Part]:
        raise NotImplementedError

    def _notebook_parts(self) -> Iterable[Part]:
        return self._parts()

    def __str__(self) -> str:
        return "\n\n".join(str(part) for part in self._parts() if part)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<div>{''.join(map(_html, self._notebook_parts()))}</div>"


def json_text(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)


def grouped(notes: Sequence[str]) -> str:
    """A result's notes as a list under a heading, which sets them apart from the answer."""
    return "\n- ".join(["Notes:", *notes]) if notes else ""


def _html(part: Part) -> str:
    return part and f'<p style="white-space: pre-wrap">{escape(part)}</p>' if isinstance(part, str) else part.html()
