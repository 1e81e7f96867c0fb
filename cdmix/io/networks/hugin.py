"""Read Hugin's NET language."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from cdmix.io.networks.declarations import Declarations, excerpt, numbers
from cdmix.io.tokens import QUOTED, numbered_tokens, unquoted
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError, within

_TOKEN = re.compile(rf'%[^\n]*|{QUOTED}|[^\s%"{{}}()|=;]+|\S', re.DOTALL)


class _Block(NamedTuple):
    """`heading { name = value; ... }`, with no parentheses left in the heading or the values."""

    line: int
    heading: list[str]
    attributes: dict[str, list[str]]


def read_hugin(text: str) -> Network:
    if text.lstrip().startswith("*"):
        raise InputError("this is Pajek's NET format, which is not supported. Save the graph as GraphML.")
    declared, potentials, tables = Declarations(), [], {}
    for line, heading, attributes in _blocks(text):
        with within(f"line {line}"):
            match heading:
                case ["net"]:
                    pass
                case ["node", name] | ["discrete", "node", name]:
                    declared.add_variable(name, [unquoted(state) for state in attributes.get("states", ())])
                case ["potential", child] | ["potential", child, "|", *_]:
                    potentials.append((line, child, heading[3:], attributes))
                case _:
                    raise InputError(
                        f"cannot read '{excerpt(' '.join(heading))}' as Hugin NET. "
                        "Keep only discrete chance nodes, each with a potential of its own."
                    )
    for line, child, parents, attributes in potentials:
        with within(f"line {line}"):
            name = declared.add_family(child, parents)
            if attributes.get("model_data"):  # Hugin computes the table from these, whatever `data` holds.
                raise InputError(f"the table of '{name}' is given by expressions. Save it as plain probabilities.")
            tables[name] = numbers(" ".join(attributes.get("data", ())), math.prod(declared.shape(name)), name)
    return declared.network(tables)


def _blocks(text: str) -> Iterator[_Block]:
    line, words = 1, list[str]()
    block: _Block | None = None
    for number, token in numbered_tokens(_TOKEN, text):
        word = token[0]
        if word[0] in "%()":
            continue
        if not words:
            line = number
        if word == '"':
            raise InputError(f"line {line}: a quotation mark has no partner. Add one, or remove it.")
        if block is None and word == "{":
            block, words = _Block(line, words, {}), []
        elif block and word == ";" and words[1:2] == ["="] and words[0] not in block.attributes:
            block.attributes[words[0]], words = words[2:], []
        elif block and word == "}" and not words:
            yield block
            block = None
        elif word in ("{", "}", ";") or (word == "=" and len(words) > 1 and words[0] != "model_data"):
            raise InputError(
                f"line {line}: cannot read '{excerpt(' '.join([*words[:30], word]))}' as Hugin NET. "
                "Write each attribute once, as 'name = value;', in a node or a potential."
            )
        else:
            words.append(word)
    if block or words:
        raise InputError(f"line {line}: the file ends before the next '}}'. Check that it is a whole Hugin NET file.")
