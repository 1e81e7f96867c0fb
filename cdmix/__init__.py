"""Causal discovery from a mixture of observed and experimental cases."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cdmix.runtime.errors import InputError, RunError
from cdmix.runtime.version import __version__ as __version__

if TYPE_CHECKING:
    from cdmix.api.compare import compare as compare
    from cdmix.api.effect import effect as effect
    from cdmix.api.equivalence import equivalence_class as equivalence_class
    from cdmix.api.learn import learn as learn
    from cdmix.api.local import local as local
    from cdmix.api.pair import pair as pair
    from cdmix.api.plan import plan as plan
    from cdmix.api.posterior import posterior as posterior
    from cdmix.api.posterior_result import Posterior as Posterior
    from cdmix.api.predict import predict as predict
    from cdmix.api.score import score as score
    from cdmix.api.simulate import simulate as simulate
    from cdmix.data.dataset import Dataset as Dataset
    from cdmix.graphs.graph import Graph as Graph
    from cdmix.graphs.knowledge import Knowledge as Knowledge
    from cdmix.io.data import read as read
    from cdmix.io.data.inspection import inspect as inspect
    from cdmix.io.graphs import read_graph as read_graph
    from cdmix.io.graphs import write_graph as write_graph
    from cdmix.io.networks import load_network as load_network
    from cdmix.io.networks import standard_networks as standard_networks
    from cdmix.networks.linear import LinearNetwork as LinearNetwork
    from cdmix.networks.network import Network as Network
    from cdmix.study.report.page import report as report
    from cdmix.study.runner import run as run
    from cdmix.study.runs import Run as Run
    from cdmix.study.runs import open_runs as open_runs
    from cdmix.study.runs import tables as tables

# Each name is imported when it is first used, so that no command waits for another's libraries.
_HOMES = {
    "Dataset": "data.dataset",
    "Graph": "graphs.graph",
    "Knowledge": "graphs.knowledge",
    "LinearNetwork": "networks.linear",
    "Network": "networks.network",
    "Posterior": "api.posterior_result",
    "Run": "study.runs",
    "compare": "api.compare",
    "effect": "api.effect",
    "equivalence_class": "api.equivalence",
    "inspect": "io.data.inspection",
    "learn": "api.learn",
    "load_network": "io.networks",
    "local": "api.local",
    "open_runs": "study.runs",
    "pair": "api.pair",
    "plan": "api.plan",
    "posterior": "api.posterior",
    "predict": "api.predict",
    "read": "io.data",
    "read_graph": "io.graphs",
    "report": "study.report.page",
    "run": "study.runner",
    "score": "api.score",
    "simulate": "api.simulate",
    "standard_networks": "io.networks",
    "tables": "study.runs",
    "write_graph": "io.graphs",
}

__all__ = ["InputError", "RunError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cdmix' has no attribute '{name}'")
    return getattr(import_module(f"cdmix.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
