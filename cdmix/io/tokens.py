"""What DOT, dagitty and Hugin's NET share: quoted names, and tokens that know their lines."""

import re
from collections.abc import Iterator

QUOTED = r'"(?:[^"\\]|\\.)*+"'


def unquoted(word: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word.startswith('"') else word


def numbered_tokens(token: re.Pattern[str], text: str, start: int = 0) -> Iterator[tuple[int, re.Match[str]]]:
    line, position = 1, 0
    for found in token.finditer(text, start):
        line, position = line + text.count("\n", position, found.start()), found.start()
        yield line, found
