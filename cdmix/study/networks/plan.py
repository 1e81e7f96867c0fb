"""The work of a study of whole networks, and its totals."""

import logging
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from cdmix.api.compare import compare
from cdmix.api.learn import learn
from cdmix.api.learn_methods import METHODS
from cdmix.graphs.graph import Graph
from cdmix.networks.network import Network
from cdmix.networks.sampling import draw_cases
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.names import find_name
from cdmix.search.exact import MOST_VARIABLES as MOST_EXACT
from cdmix.study.config import NetworksConfig
from cdmix.study.grids import Grids, grid_rows
from cdmix.study.nesting import grid_data
from cdmix.study.record import NetworkRecord, NetworksRecord, package_versions
from cdmix.study.seeds import generator
from cdmix.study.tally import Moments, Rows, Tally
from cdmix.study.terms import GRAPH_METRICS

log = logging.getLogger(__name__)


class NetworksPlan:
    def __init__(self, config: NetworksConfig, networks: Mapping[str, Network]) -> None:
        self.config, self.networks, self.methods = config, networks, {}
        for name, network in networks.items():
            size = len(network.variables)
            with within(name):
                _targets(config, network, np.random.default_rng(0))
                config.check_values(size)
                self.methods[name] = [method for method in config.methods if method != "exact" or size <= MOST_EXACT]
                if not self.methods[name]:
                    raise InputError(f"exact takes at most {MOST_EXACT} variables, and this has {size}. Add a method.")
            if len(self.methods[name]) < len(config.methods):
                log.info(f"Leaving out exact on {name}, which has over {MOST_EXACT} variables.")
        self.rows = [(name, method) for name, methods in self.methods.items() for method in methods]
        self.data_sets = len(self.rows) * config.replicates
        self.file_names = [f"{stem}.csv" for stem in (*GRAPH_METRICS, "standard_errors")]
        self.record = NetworksRecord(
            config=config.model_copy(update={"networks": tuple(networks)}),
            networks={name: NetworkRecord.of(network) for name, network in networks.items()},
            methods=self.methods,
            versions=package_versions(),
        )


class NetworksTally(Tally):
    """A row for each network and method."""

    def __init__(self, plan: NetworksPlan) -> None:
        config, self._plan = plan.config, plan
        super().__init__((len(plan.rows), len(config.n), len(config.m), len(GRAPH_METRICS)), config.replicates)

    def tasks(self) -> Iterator[Callable[[], Any]]:
        plan = self._plan
        for row, (name, method) in enumerate(plan.rows):
            for replicate in range(plan.config.replicates):
                yield partial(_evaluate, plan.config, plan.networks[name], method, row, replicate)

    def tables(self) -> dict[str, Rows]:
        rows_of = partial(grid_rows, m=self._plan.config.m, n=self._plan.config.n)
        keys, errors = self._plan.rows, self.standard_errors()
        tables: dict[str, Rows] = {
            f"{metric}.csv": rows_of(["network", "method"], dict(zip(keys, self.means[..., i], strict=True)))
            for i, metric in enumerate(GRAPH_METRICS)
        }
        grids: Grids = {
            (metric, *key): errors[row, ..., i]
            for i, metric in enumerate(GRAPH_METRICS)
            for row, key in enumerate(keys)
        }
        return tables | {"standard_errors.csv": rows_of(["metric", "network", "method"], grids)}


def _targets(config: NetworksConfig, network: Network, rng: np.random.Generator) -> list[str]:
    """The variables to randomise, in the order in which they take their turns."""
    with within("targets"):
        if isinstance(config.targets, tuple):
            return list(
                dict.fromkeys(find_name(name, network.states, "a variable of the network") for name in config.targets)
            )
        count = len(network.variables) if config.targets == "all" else config.targets
        if count > len(network.variables):
            raise InputError(f"asks for {count}, but there are {len(network.variables)} variables. Ask for fewer.")
    return [str(name) for name in rng.permutation(sorted(network.variables))[:count]]


def _evaluate(config: NetworksConfig, network: Network, method: str, row: int, replicate: int) -> Moments:
    rng = generator(config.seed, network.checksum, replicate)  # Not the method, so that all learn from the same cases.
    targets, seed = _targets(config, network, rng), int(rng.integers(2**63))
    each = -(-config.m[-1] // len(targets))
    cases = draw_cases(network, [((), config.n[-1]), *((target, each) for target in targets)], (), seed)
    truth = Graph.of("dag", network.variables, network.arcs)
    settings: dict[str, Any] = {
        name: getattr(config, name) for name in ("ess", "alpha") if name in METHODS[method].takes
    }
    errors = [
        _measures(truth, learn(data, method=method, seed=seed, jobs=1, model="paper", **settings))
        for data in grid_data(cases, targets, config.m, config.n)
    ]
    return Moments.of(row, replicate, np.reshape(errors, (1, len(config.n), len(config.m), -1)))


def _measures(truth: Graph, guess: Graph) -> list[float]:
    """In the order of GRAPH_METRICS. A graph that claims nothing claims nothing false, so its precision is 1."""
    found = compare(truth, guess)
    shares = found.adjacency_precision, found.adjacency_recall, found.arrowhead_precision, found.arrowhead_recall
    unlike_the_dag = {frozenset(edge[:2]) for edge in set(truth.edges) ^ set(guess.edges)}
    return [found.shd, len(unlike_the_dag), *(1 if share is None else share for share in shares)]
