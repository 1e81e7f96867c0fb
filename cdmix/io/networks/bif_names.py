"""Spelling names in the few characters that other readers of BIF accept, and getting the originals back."""

import logging
import re
import unicodedata
from collections.abc import Callable, Sequence
from urllib.parse import quote, unquote

from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import listed, numbered_apart

# The other readers search for these words anywhere in a block.
_KEYWORD = re.compile(r"(table|default|property)(?=[-+.\deE]|$)")
# A variable, perhaps one of its states, and the original in a URL's escapes.
_COMMENT = re.compile(r"^// cdmix: (\S+)(?: (\S+))? stands for (\S+)[ \t]*$", re.MULTILINE)

log = logging.getLogger(__name__)

Spellings = dict[tuple[str, str], str]  # By variable and state, with "" for the variable itself.


def with_safe_names(network: Network) -> tuple[Network, list[str]]:
    """The network respelled, and the comments that record the changes."""
    names = dict(zip(network.variables, _spelled(network.variables, _variable_name, str.lower), strict=True))
    changes = {(old, ""): new for old, new in names.items() if old != new}
    for name, states in network.states.items():
        changes |= {(name, a): b for a, b in zip(states, _spelled(states, _state_name, str), strict=True) if a != b}
    if changes:
        shown = (f"{name}='{old}' as {new}" if old else f"'{name}' as {new}" for (name, old), new in changes.items())
        log.info("Other programs accept few characters in BIF, so they will see %s.", listed(shown, 10))
    comments = [
        f"// cdmix: {names[name]}{f' {new}' * bool(old)} stands for {quote(old or name, safe='')}"
        for (name, old), new in changes.items()
    ]
    return _respelled(network, changes), comments


def with_original_names(network: Network, text: str) -> Network:
    return _respelled(network, {(name, state): unquote(old) for name, state, old in _COMMENT.findall(text)})


def _respelled(network: Network, changes: Spellings) -> Network:
    if not changes:
        return network
    names = {name: changes.get((name, ""), name) for name in network.variables}
    if len(set(names.values())) < len(names):
        raise InputError("its '// cdmix:' comments give two variables the same name. Correct or remove them.")
    return Network(
        {new: [changes.get((old, state), state) for state in network.states[old]] for old, new in names.items()},
        {new: [names[parent] for parent in network.parents[old]] for old, new in names.items()},
        {new: network.tables[old] for old, new in names.items()},
    )


def _spelled(names: Sequence[str], safe: Callable[[str], str], key: Callable[[str], str]) -> list[str]:
    """Distinct safe spellings. A name that is already safe has first claim to its own."""
    spellings, taken = {}, set[str]()
    for name in sorted(names, key=lambda name: safe(name) != name):
        spellings[name] = numbered_apart(safe(name), "_", lambda spelling: key(spelling) in taken)
        taken.add(key(spellings[name]))
    return [spellings[name] for name in names]


def _variable_name(name: str) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return _without_keywords(re.sub(r"\W+", "_", unaccented))


def _state_name(state: str) -> str:
    return _without_keywords(re.sub(r"(?:[^\w<>=+\-./%]|/(?=/))+", "_", state))


def _without_keywords(name: str) -> str:
    return _KEYWORD.sub(lambda match: match[0] + "_", name) or "_"
