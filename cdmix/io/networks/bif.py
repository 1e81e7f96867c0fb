"""Read BIF."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from cdmix.io.networks.bif_layout import Block, blocks
from cdmix.io.networks.bif_names import with_original_names
from cdmix.io.networks.declarations import Declarations, excerpt, numbers
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError, suggestion, within

_EXAMPLE_TYPE = "type discrete [ 2 ] { no, yes };"
_TYPE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,9})\s*\]\s*\{(.*)\}", re.IGNORECASE | re.DOTALL)
_CHILD_AND_PARENTS = re.compile(r'("[^"]*"\s*|[^"|]*)\|(.*)', re.DOTALL)
_ENTRY = re.compile(r"(?:(table|default)\b|\((.*)\))(.*)", re.IGNORECASE | re.DOTALL)
_RUN_ON = re.compile(r"\d *\n\s*(?:\(|default\b|table\b)", re.IGNORECASE)

# pgmpy writes the intervals of a binned variable, such as (0, 5], without quotes.
_INTERVAL = r"[(\[][-+.\deinfEI]+, ?[-+.\deinfEI]+[)\]]"
_NAME_WITH_SPACES = re.compile(rf'"([^"]*)"|((?:{_INTERVAL}|[^\s,"])[^,"]*)')
_NAME = re.compile(r'"([^"]*)"|([^\s"]+)')


def read_bif(text: str) -> Network:
    return with_original_names(network_of(blocks(text, "BIF", ("network", "variable", "probability"))), text)


def network_of(given: Iterable[Block], numbered_rows: bool = False) -> Network:
    """With `numbered_rows`, a row gives its parents' states by their places, counted from 0."""
    found: dict[str, list[Block]] = {"network": [], "variable": [], "probability": []}
    for block in given:
        found[block.keyword].append(block)
    _check_network(found["network"])
    declared = Declarations()
    for block in found["variable"]:
        _declare_variable(block, declared)
    # Every size is known before any table is filled, so a network past the limit is refused at once.
    families = {_declare_family(block, declared): block for block in found["probability"]}
    return declared.network({name: _table(name, block, declared, numbered_rows) for name, block in families.items()})


def _names(text: str, single: bool) -> list[str]:
    """Split at commas, or else at spaces, as JavaBayes writes lists, unless a single name is expected."""
    pattern = _NAME_WITH_SPACES if single or "," in text else _NAME
    return [quoted or bare.rstrip() for quoted, bare in pattern.findall(text)]


def _unquoted(name: str) -> str:
    return name.strip().removeprefix('"').removesuffix('"')


def _check_network(headers: list[Block]) -> None:
    if len(headers) > 1:
        raise InputError(f"line {headers[1].line}: a second network starts here. Keep one in each file.")
    if headers and headers[0].statements:
        line, text = headers[0].statements[0]
        raise InputError(f"line {line}: the network block holds '{excerpt(text)}', which is no property. Remove it.")


def _declare_variable(block: Block, declared: Declarations) -> None:
    name = _unquoted(block.heading)
    match = None
    for line, text in block.statements:
        if match or not (match := _TYPE.fullmatch(text)):
            raise InputError(
                f"line {line}: cannot read '{excerpt(text)}' in the variable '{name}'. "
                f"Give it one type, such as '{_EXAMPLE_TYPE}', and nothing else but properties."
            )
    with within(f"line {block.line}"):
        if not match:
            raise InputError(f"'{name}' has no type. Add one, such as '{_EXAMPLE_TYPE}'.")
        count = int(match[1])
        states = _names(match[2], single=count == 1)
        if len(states) != count:
            raise InputError(
                f"'{name}' declares {count} states but lists {len(states)}. "
                "Correct the count or the list, and put any name that holds a comma in double quotes."
            )
        declared.add_variable(name, states)


def _declare_family(block: Block, declared: Declarations) -> str:
    def variables(text: str) -> list[str]:
        return _names(text, single=text.strip() in declared.states)

    inside = block.heading[1:-1].strip()
    match = _CHILD_AND_PARENTS.fullmatch(inside)
    family = [_unquoted(match[1]), *variables(match[2])] if match else variables(inside)
    with within(f"line {block.line}"):
        if not (family and block.heading.startswith("(") and block.heading.endswith(")")):
            raise InputError("cannot read this heading. Write it as 'probability ( Child | Parent, Parent )'.")
        return declared.add_family(family[0], family[1:])


def _table(name: str, block: Block, declared: Declarations, numbered_rows: bool) -> ArrayLike:
    shape = declared.shape(name)
    allowed = {parent: dict.fromkeys(declared.states[parent]) for parent in declared.parents[name]}
    if numbered_rows:
        allowed = {parent: dict.fromkeys(map(str, range(len(states)))) for parent, states in allowed.items()}
    entries: dict[str | tuple[str, ...], list[float]] = {}
    for line, text in block.statements:
        try:
            if not (match := _ENTRY.fullmatch(text)):
                raise InputError(f"cannot read '{excerpt(text)}'. Start it with '( states )', 'table' or 'default'.")
            key = match[1].lower() if match[1] else _parent_states(name, match[2], allowed)
            if key in entries:
                raise InputError(f"'{name}' has two rows for {_label(key)}. Remove one.")
            entries[key] = numbers(match[3], math.prod(shape) if key == "table" else shape[-1], name)
            if "table" in entries and len(entries) > 1:
                raise InputError(f"'{name}' has both a whole 'table' and single rows. Keep one or the other.")
        except InputError as error:
            fault = "two rows run together. End each with ';'." if _RUN_ON.search(text) else error
            raise InputError(f"line {line}: {fault}") from None
    if "table" in entries:  # In which the variable's own state changes slowest.
        return np.reshape(entries["table"], (shape[-1], -1)).T
    rows = []
    for key in product(*allowed.values()):
        if not (row := entries.get(key) or entries.get("default")):
            missing = f"row for {_label(key)}. Add it" if key else "probabilities. Add a 'table' line"
            raise InputError(f"line {block.line}: '{name}' has no {missing}.")
        rows.append(row)
    return rows


def _parent_states(name: str, text: str, allowed: Mapping[str, Mapping[str, None]]) -> tuple[str, ...]:
    states = _names(text, single=len(allowed) == 1)
    if len(states) != len(allowed):
        raise InputError(
            f"the row ({excerpt(text)}) does not fit the parents of '{name}' ({', '.join(allowed) or 'none'}). "
            "Name one state for each parent."
        )
    for state, (parent, known) in zip(states, allowed.items(), strict=True):
        if state not in known:
            raise InputError(f"'{excerpt(state)}' is not a state of '{parent}'. {suggestion(state, known)}")
    return tuple(states)


def _label(key: str | tuple[str, ...]) -> str:
    return f"'{key}'" if isinstance(key, str) else f"({', '.join(key)})"
