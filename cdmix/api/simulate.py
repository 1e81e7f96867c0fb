"""Simulating a mixture of observed and experimental cases."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from cdmix.data.dataset import Dataset
from cdmix.data.losses import with_losses
from cdmix.io.assignments import Assignments
from cdmix.io.networks import load_network
from cdmix.io.plain import check_plain_output, write_plain
from cdmix.networks.linear import LinearNetwork
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import one_or_more


def simulate(
    network: Network | LinearNetwork | str | os.PathLike[str],
    *,
    observe: int = 0,
    manipulate: Mapping[Any, int] | Iterable[tuple[Any, int]] = (),
    hide: str | Iterable[str] = (),
    gaps: float = 0,
    gap_kind: str = "mcar",
    select: str | Iterable[str] = (),
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
) -> Dataset:
    """Draw observed and experimental cases from a network.

    Args:
        network: A `Network`, a `LinearNetwork`, or anything that `load_network` takes.
        observe: The number of observed cases. They come first.
        manipulate: Each experiment with its number of cases, as in `{"HR": 500, "CO=LOW,TPR": 200}` or
            `[({"CO": "LOW", "TPR": None}, 200)]`. A variable with no state is randomised. In a linear network a state
            is a number, as in `{"X1=2.5": 100}`.
        hide: Variables to leave out. They still act.
        gaps: The share of cells to leave blank.
        gap_kind: Whether a gap depends on nothing ("mcar"), on another variable ("mar") or on its own value ("mnar").
        select: "Y=no:0.1" keeps a tenth of the cases that have Y=no, and "Y>2.5:0.1" does so for a number.
        seed: The same seed gives the same cases.
        out: A .csv, .tsv or .txt file to write them to, with .gz added to compress it.

    Returns:
        A `Dataset`.

    Example:
        >>> cdmix.simulate("asia", observe=500, manipulate={"smoke": 100, "tub=yes": 50})
        <Dataset of 8 variables and 650 cases, 150 experimental>
    """
    experiments = list(manipulate.items() if isinstance(manipulate, Mapping) else manipulate)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in experiments):
        raise InputError("manipulate needs a number of cases for each experiment. Write it as {'HR': 500}.")
    if not (observe or any(size for _, size in experiments)):
        raise InputError("no cases were asked for. Give `observe=`, `manipulate=`, or both.")
    if out is not None:
        check_plain_output(Path(out))
    if not isinstance(network, Network | LinearNetwork):
        network = load_network(network)
    reader = Assignments(network.states if isinstance(network, Network) else dict.fromkeys(network.variables, ()))
    groups = [(_parsed(what, reader) if isinstance(what, str) else what, size) for what, size in experiments]
    hidden = [name for names in one_or_more(hide) for name in _parsed(names, reader)]
    data = network.draw([((), observe), *groups], hidden, seed)
    data = with_losses(data, gaps, gap_kind, select, seed)
    if out is not None:
        write_plain(data, Path(out))
    return data


def _parsed(text: str, reader: Assignments) -> dict[str, str | None]:
    settings: dict[str, str | None] = {}
    for name, state in reader.read(text):
        if settings.setdefault(name, state) != state:
            raise InputError(f"'{text}' sets '{name}' in two ways. Give each its own experiment.")
    return settings
