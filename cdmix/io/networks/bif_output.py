"""Writing a fitted network in the narrow dialect of BIF that pgmpy, bnlearn and cdmix all read."""

import logging
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.io.networks.declarations import MAX_PARENTS
from cdmix.networks.fit import fit
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError

MOST_PROBABILITIES = 1_000_000  # MILDEW, the largest standard network, has 547,158.

# The other readers search for these words anywhere in a block.
_KEYWORD = re.compile(r"(table|default|property)(?=[-+.\deE]|$)")

log = logging.getLogger(__name__)


def fitted_bif(dag: Graph, data: Dataset, ess: float) -> str:
    sizes = {}
    for name, parents in dag.parents().items():
        if name not in data.states:
            raise InputError(f"the graph's variable '{name}' is not in the data. Give the data that it came from.")
        sizes[name] = math.prod(len(data.states.get(member, "?")) for member in (name, *parents))
        if len(parents) > MAX_PARENTS or sizes[name] > MOST_PROBABILITIES:
            raise InputError(
                f"the table of '{name}', with {len(parents)} parents, is too large for a BIF file, which may hold "
                f"{MOST_PROBABILITIES:,} probabilities. Lower `max_parents=`, or write a .json file."
            )
    if sum(sizes.values()) > MOST_PROBABILITIES:
        raise InputError(
            f"the tables pass the limit of {MOST_PROBABILITIES:,} probabilities. Lower `max_parents=`, or write JSON."
        )
    return "".join(f"{line}\n" for line in _lines(fit(dag, data, ess)))


def _lines(network: Network) -> Iterator[str]:
    names = dict(zip(network.variables, _spelled(network.variables, _variable_name, str.lower), strict=True))
    states = {name: _spelled(network.states[name], _state_name, str) for name in names}
    changes = [f"'{old}' as {new}" for old, new in names.items() if old != new]
    for name in names:
        changes += [f"{name}='{a}' as {b}" for a, b in zip(network.states[name], states[name], strict=True) if a != b]
    if changes:
        more = f", and {len(changes) - 10:,} more" * (len(changes) > 10)
        log.info("BIF readers accept few characters, so the file spells %s%s.", ", ".join(changes[:10]), more)
    yield "network unknown {\n}"
    for name, spelled in names.items():
        yield f"variable {spelled} {{\n  type discrete [ {len(states[name])} ] {{ {', '.join(states[name])} }};\n}}"
    for name, spelled in names.items():
        parents = network.parents[name]
        given = f" | {', '.join(names[parent] for parent in parents)}" * bool(parents)
        yield f"probability ( {spelled}{given} ) {{"
        rows = network.tables[name].reshape(-1, len(states[name])).tolist()
        for key, row in zip(product(*(states[parent] for parent in parents)), rows, strict=True):
            start = f"({', '.join(key)})" if parents else "table"
            yield f"  {start} {', '.join(map(repr, row))};"
        yield "}"


def _spelled(names: Sequence[str], safe: Callable[[str], str], key: Callable[[str], str]) -> list[str]:
    """Distinct safe spellings. A name that is already safe has first claim to its own."""
    spellings, taken = {}, set()
    for name in sorted(names, key=lambda name: safe(name) != name):
        spelling, number = safe(name), 1
        while key(spelling) in taken:
            number += 1
            spelling = f"{safe(name)}_{number}"
        spellings[name] = spelling
        taken.add(key(spelling))
    return [spellings[name] for name in names]


def _variable_name(name: str) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return _without_keywords(re.sub(r"\W+", "_", unaccented))


def _state_name(state: str) -> str:
    return _without_keywords(re.sub(r"(?:[^\w<>=+\-./%]|/(?=/))+", "_", state))


def _without_keywords(name: str) -> str:
    return _KEYWORD.sub(lambda match: match[0] + "_", name) or "_"
