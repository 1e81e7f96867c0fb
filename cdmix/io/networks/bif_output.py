"""Writing a fitted network in the narrow dialect of BIF that pgmpy, bnlearn and cdmix all read."""

import math
from collections.abc import Iterator
from itertools import product

from cdmix.data.columns import not_discrete
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Knowledge
from cdmix.io.networks.bif_names import with_safe_names
from cdmix.io.networks.declarations import MAX_PARENTS
from cdmix.networks.fit import fit
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError

MOST_PROBABILITIES = 1_000_000  # MILDEW, the largest standard network, has 547,158.


def fitted_bif(dag: Graph, data: Dataset, ess: float) -> str:
    sizes = {}
    for name, parents in dag.parents().items():
        if name in data.continuous:
            raise not_discrete([name], "a BIF file")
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
    return "".join(f"{line}\n" for line in _lines(_fitted(dag, data, ess)))


def _fitted(dag: Graph, data: Dataset, ess: float) -> Network:
    """With gaps or weights, each table is its mean over several complete samples."""
    if data.complete:
        return fit(dag, data, ess)
    from cdmix.completion.samples import FOR_AN_ESTIMATE, complete_samples
    from cdmix.graphs.settings import Settings

    samples = complete_samples(data, Settings(Knowledge().constraints(data)), "estimates", FOR_AN_ESTIMATE)
    fits = [fit(dag, sample, ess) for sample in samples]
    tables = {name: sum(each.tables[name] for each in fits) / len(fits) for name in dag.variables}
    return Network(fits[0].states, fits[0].parents, tables)


def _lines(network: Network) -> Iterator[str]:
    network, comments = with_safe_names(network)
    states = network.states
    yield "network unknown {\n}"
    for name in states:
        yield f"variable {name} {{\n  type discrete [ {len(states[name])} ] {{ {', '.join(states[name])} }};\n}}"
    for name, parents in network.parents.items():
        given = f" | {', '.join(parents)}" * bool(parents)
        yield f"probability ( {name}{given} ) {{"
        rows = network.tables[name].reshape(-1, len(states[name])).tolist()
        for key, row in zip(product(*(states[parent] for parent in parents)), rows, strict=True):
            start = f"({', '.join(key)})" if parents else "table"
            yield f"  {start} {', '.join(map(repr, row))};"
        yield "}"
    yield from comments
