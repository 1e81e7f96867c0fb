"""Cut BIF or DSC text into blocks and statements, whatever its layout, leaving out comments and properties."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

from cdmix.io.networks.declarations import excerpt
from cdmix.runtime.errors import InputError

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_GAP = re.compile(rf"[\s;]+|{_COMMENT}", re.DOTALL)
_PIECE = re.compile(rf'([^{{}};"/]+|"[^"\n]*"|/(?![/*]))|{_COMMENT}', re.DOTALL)
_PROPERTY = re.compile(r"property\b", re.IGNORECASE)
# A line that starts like this ends the statement before it, so that a lost ';' cannot hide a row.
_NEXT_STATEMENT = r"\n[ \t]*(?:[(}]|(?:type|table|default|property)\s)"
_PROPERTY_PIECE = re.compile(rf'[^;"\n]+|"[^"\n]*"|"|(?!{_NEXT_STATEMENT})\n', re.IGNORECASE)


class Statement(NamedTuple):
    line: int
    text: str


class Block(NamedTuple):
    """`keyword heading { statement; ... }`"""

    line: int
    keyword: str
    heading: str
    statements: list[Statement]


def blocks(text: str, format: str, keywords: Sequence[str]) -> Iterator[Block]:
    cursor, start = _Cursor(text), re.compile(rf"({'|'.join(keywords)})\b", re.IGNORECASE)
    wanted = f"{', '.join(map(repr, keywords[:-1]))} or '{keywords[-1]}', as in a {format} file"
    while cursor.advance():
        line = cursor.line
        keyword = cursor.take(start) or cursor.fail(wanted)
        heading = cursor.phrase()
        cursor.expect("{")
        yield Block(line, keyword[0].lower(), heading, list(_statements(cursor, start)))


def _statements(cursor: _Cursor, start: re.Pattern[str]) -> Iterator[Statement]:
    while cursor.advance() not in ("}", ""):
        if cursor.take(_PROPERTY):
            # Free text, in which braces and the // of an address mean nothing.
            while cursor.take(_PROPERTY_PIECE):
                pass
            cursor.expect(";")
            continue
        text = cursor.phrase()
        if start.match(text):
            raise InputError(f"line {cursor.line}: the block before this one is not closed. Add its '}}'.")
        if cursor.peek() == "{":
            cursor.expect("{")
            text += f"{{{cursor.phrase()}}}"
            cursor.expect("}")
        elif cursor.peek() != "}":
            cursor.expect(";")
        yield Statement(cursor.line, text)
    cursor.expect("}")


class _Cursor:
    """A position that only moves forward, which keeps the time linear."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.line = 1  # Of the current statement, which begins at `_start`.
        self._start = 0

    def peek(self) -> str:
        return self.text[self.position : self.position + 1]

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def advance(self) -> str:
        """Move to the next statement, and return its first character."""
        while self.take(_GAP):
            pass
        self.line += self.text.count("\n", self._start, self.position)
        self._start = self.position
        return self.peek()

    def phrase(self) -> str:
        """The text before the next brace or semicolon that is outside quotes and comments."""
        pieces = []
        while piece := self.take(_PIECE):
            pieces.append(piece[1] or " ")
        return "".join(pieces).strip()

    def expect(self, mark: str) -> None:
        if self.peek() != mark:
            self.fail(f"'{mark}'")
        self.position += 1

    def fail(self, wanted: str) -> NoReturn:
        rest = self.text[self.position :]
        found = excerpt(rest.partition("\n")[0])
        if not rest:
            fault = f"the file ends before the next {wanted}. Check that it is complete."
        elif rest.startswith("/*"):
            fault = "a comment is not closed. End it with */."
        elif rest.startswith('"') and self.position > self._start:
            fault = "a quotation mark has no partner. Add one, or remove it."
        elif not found:
            fault = f"expected {wanted} at the end of the line. Add it."
        else:
            fault = f"expected {wanted}, but found '{found}'. Correct the file there."
        line = self.line + self.text.count("\n", self._start, self.position)
        raise InputError(f"line {line}: {fault}")
