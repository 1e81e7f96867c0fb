"""Forward sampling with manipulations, through pgmpy."""

import threading
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdmix.networks.network import Network
from cdmix.runtime.arrays import Floats

# What a case does to a variable, besides setting it to the state with a given code.
OBSERVED = -1
RANDOMISED = -2

Codes = NDArray[np.integer[Any]]

# pgmpy draws from NumPy's global generator, which the threads of a cluster's worker share.
_GLOBAL_GENERATOR = threading.Lock()


@cache
def import_pgmpy() -> ModuleType:
    """pgmpy with its reader and sampler loaded. That takes over a second, so it waits until it is needed."""
    with warnings.catch_warnings(action="ignore"):
        import pgmpy.readwrite
        import pgmpy.sampling
    return pgmpy  # type: ignore[no-any-return]


def forward_sample(
    network: Network, variables: Sequence[str], size: int, settings: Mapping[str, Codes], rng: np.random.Generator
) -> list[Codes]:
    """The state codes of `variables` in `size` cases. `settings[name]` is what each case does to that variable.

    Each manipulated variable gets one more parent, which holds its setting, as in section 2.3. One pass through the
    ancestors of `variables` then serves every kind of case.
    """
    import pandas as pd

    with _GLOBAL_GENERATOR:
        pgmpy = import_pgmpy()
        # pgmpy reads meaning into some names, so it sees only numbers.
        nodes = {name: f"v{i}" for i, name in enumerate(network.ancestry(variables))}
        model, given = pgmpy.models.DiscreteBayesianNetwork(), {}
        for name, node in nodes.items():
            parents, table = [nodes[parent] for parent in network.parents[name]], network.tables[name]
            if name in settings:
                switch = f"{node} setting"
                used, given[switch] = np.unique(settings[name], return_inverse=True)
                _add_node(model, switch, [], np.full(len(used), 1 / len(used)))
                parents, table = [switch, *parents], np.stack([_under(setting, table) for setting in used])
            _add_node(model, node, parents, table)
        sampler = pgmpy.sampling.BayesianModelSampling(model)
        sampler.state_names_map = None  # Keeps the codes, which it would otherwise translate column by column.
        callers_state = np.random.get_state()  # noqa: NPY002
        try:
            seed = rng.integers(2**32, size=4)
            cases = sampler.forward_sample(size, seed=seed, show_progress=False, partial_samples=pd.DataFrame(given))
        finally:
            np.random.set_state(callers_state)  # noqa: NPY002
    return [cases[nodes[name]].to_numpy() for name in variables]


def _under(setting: int, table: Floats) -> Floats:
    if setting == OBSERVED:
        return table
    states = table.shape[-1]
    return np.broadcast_to(1 / states if setting == RANDOMISED else np.eye(states)[setting], table.shape)


def _add_node(model: Any, node: str, parents: list[str], table: Floats) -> None:
    *parent_states, states = table.shape
    columns = table.reshape(-1, states).T
    cpd = import_pgmpy().factors.discrete.TabularCPD(node, states, columns, parents or None, parent_states or None)
    model.add_node(node)
    model.add_edges_from((parent, node) for parent in parents)
    model.add_cpds(cpd)
