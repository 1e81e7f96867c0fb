"""A replicate's cases, with their flaws. No method of learning uses the code that draws them."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.data.losses import with_losses
from cdmix.data.regime import Regime
from cdmix.networks.linear import LinearNetwork
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import find_name
from cdmix.study.networks.config import Flaws, NetworksConfig
from cdmix.study.seeds import generator, seed_for

AnyNetwork = Network | LinearNetwork
Group = tuple[tuple[str, ...], int]  # The variables to randomise, and the number of cases.


class Population:
    """What one replicate draws from. Nothing here depends on the method, so that all learn from the same cases.

    A greater degree of a flaw adds to what a lesser one spoils, and leaves the other cases as they were.
    """

    def __init__(self, config: NetworksConfig, network: AnyNetwork, flaws: Flaws, replicate: int) -> None:
        self.network, self._flaws, self._gap_kind = network, flaws, config.gap_kind
        purpose = config.seed, network.checksum, replicate
        with within("targets"):
            named = config.targets if isinstance(config.targets, tuple) else ()
            named = tuple(find_name(name, network.parents, "a variable of the network") for name in named)
        self.hidden = _hidden(network, flaws.hidden, named, generator(*purpose, "hidden"))
        self.measured = [name for name in network.variables if name not in self.hidden]
        rng = generator(*purpose)
        # In the order in which they take their turns.
        self.targets = list(dict.fromkeys(named)) or self._drawn_targets(config.targets, rng)
        self.seed = int(rng.integers(2**63))
        self._batches = {"": network}
        if flaws.shifts:
            self._batches = {"1": network, "2": self._shifted(generator(*purpose, "shifts"))}

    def draw(self, groups: Sequence[Group], seed: int) -> Dataset:
        """Each case is of a batch chosen by a coin. One whose manipulation fails is drawn as an observed case."""
        rng, cases = generator(seed, "flaws"), self.network.draw(groups, self.hidden, seed)
        batch = (rng.random(cases.rows) * len(self._batches)).astype(int)
        fails = rng.random(cases.rows) < self._flaws.soft
        fails &= np.array([not regime.observed for regime in cases.regimes], dtype=bool)[cases.regime]
        columns = {name: cases.column(name) for name in cases.variables}
        for (place, network), failed in product(enumerate(self._batches.values()), (False, True)):
            rows = (batch == place) & (fails == failed)
            if (place or failed) and rows.any():
                own_seed = seed_for(seed, place, failed)
                other = network.draw([((), cases.rows)] if failed else groups, self.hidden, own_seed)
                columns = {name: np.where(rows, other.column(name), columns[name]) for name in columns}
        regimes = [Regime(regime.targets, batch=name) for regime in cases.regimes for name in self._batches]
        cases = cases.changed(codes=columns, regimes=regimes, regime=cases.regime * len(self._batches) + batch)
        return with_losses(cases, self._flaws.gaps, self._gap_kind, seed=seed) if cases.rows else cases

    def _drawn_targets(self, wanted: object, rng: np.random.Generator) -> list[str]:
        count = wanted if isinstance(wanted, int) else len(self.measured)
        if count > len(self.measured):
            raise InputError(f"targets: asks for {count}, but there are {len(self.measured)} variables. Ask for fewer.")
        return [name for name in _shuffled(self.network, rng) if name not in self.hidden][:count]

    def _shifted(self, rng: np.random.Generator) -> AnyNetwork:
        """A table moves halfway to one drawn at random, and an intercept by the standard deviation of its noise."""
        network, count = self.network, self._flaws.shifts
        if count > len(self.measured):
            raise InputError(f"flaws: {count} variables cannot shift, as {len(self.measured)} are measured. Use fewer.")
        names = [name for name in _shuffled(network, rng) if name not in self.hidden][:count]
        if isinstance(network, LinearNetwork):
            intercepts, noise = (network.equations()[part] for part in ("intercepts", "noise"))
            intercepts |= {name: intercepts[name] + rng.choice([-1, 1]) * noise[name] for name in names}
            return LinearNetwork(network.weights, intercepts, noise, network.variables)
        tables = dict(network.tables)
        for name in names:
            *rows, states = tables[name].shape
            tables[name] = (tables[name] + rng.dirichlet(np.ones(states), tuple(rows))) / 2
        return Network(network.states, network.parents, tables)


def joined(first: Dataset, second: Dataset) -> Dataset:
    both = first, second
    return first.changed(
        codes={name: np.concatenate([data.recorded(name) for data in both]) for name in first.variables},
        gaps={name: ~np.concatenate([data.measured(name) for data in both]) for name in {*first.gaps, *second.gaps}},
        regimes=first.regimes + second.regimes,
        regime=np.concatenate([first.regime, second.regime + len(first.regimes)]),
    )


def complete_cases(data: Dataset) -> Dataset:
    return data.take(~data.rows_with_gaps) if data.gaps else data


def _hidden(network: AnyNetwork, count: int, kept: Sequence[str], rng: np.random.Generator) -> list[str]:
    """Common causes go first, since to hide another variable breaks no assumption."""
    if count and isinstance(network, LinearNetwork) and network.loops:
        raise InputError("flaws: variables can be hidden only in a network without loops. Remove one or the other.")
    free = [name for name in _shuffled(network, rng) if name not in kept]
    most = max(0, min(len(free), len(network.variables) - 2))
    if count > most:
        raise InputError(f"flaws: at most {most} variables can be hidden, leaving the targets and two. Hide fewer.")
    causes = [cause for cause, _ in network.arcs]
    return sorted(free, key=lambda name: causes.count(name) < 2)[:count] if count else []


def _shuffled(network: AnyNetwork, rng: np.random.Generator) -> list[str]:
    return [str(name) for name in rng.permutation(sorted(network.variables))]
