"""The work of a study of whole networks. What cannot be done is refused here, before any file is written."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from cdmix.networks.linear import LinearNetwork
from cdmix.runtime.errors import InputError, within
from cdmix.search.exact import MOST_VARIABLES as MOST_EXACT
from cdmix.study.networks.cases import AnyNetwork, Population
from cdmix.study.networks.choices import Choice
from cdmix.study.networks.config import Flaws, NetworksConfig, Row
from cdmix.study.networks.trial import OFFERED_TO_LEARNERS, OFFERED_TO_POLICIES, Trial
from cdmix.study.networks.user_code import UserFunction
from cdmix.study.record import NetworkRecord, NetworksRecord, package_versions
from cdmix.study.terms import GRAPH_METRICS

MOST_RESULTS = 5_000_000  # Rows of replicates.csv.

log = logging.getLogger(__name__)


class NetworksPlan:
    """`folder` holds the config, and perhaps the user's code."""

    def __init__(self, config: NetworksConfig, networks: Mapping[str, AnyNetwork], folder: Path | None) -> None:
        self.config, self._networks, methods = config, networks, {}
        for name, network in networks.items():
            with within(name):
                config.check_values(len(network.variables))
                for flaws in config.flaws or [Flaws()]:
                    Population(config, network, flaws, 0)
                methods[name] = _methods_for(config, network)
            if len(methods[name]) < len(config.methods):
                log.info(f"Leaving out exact on {name}, which has over {MOST_EXACT} variables.")
        self.rows = config.rows(methods)
        self.data_sets = len(self.rows) * config.replicates
        if self.data_sets * config.cells > MOST_RESULTS:
            raise InputError(f"this gives over {MOST_RESULTS:,} results. Use fewer replicates, or thin the grid.")
        with within("methods"):
            self._methods = _found(config.method_choices, folder, OFFERED_TO_LEARNERS)
        with within("policies"):
            self._policies = _found(config.policy_choices, folder, OFFERED_TO_POLICIES)
        users = (each for each in (*self._methods.values(), *self._policies.values()) if isinstance(each, UserFunction))
        self.file_names = [f"{stem}.csv" for stem in (*GRAPH_METRICS, "standard_errors", "replicates", "calibration")]
        self.record = NetworksRecord(
            config=config.model_copy(update={"networks": tuple(networks)}),
            networks={name: NetworkRecord.of(network) for name, network in networks.items()},
            methods=methods,
            versions=package_versions(),
            code={each.choice.name: each.checksum for each in users},
        )

    def trial(self, row: Row) -> Trial:
        flaws, policy = self.config.flaws_by_label.get(row.flaws, Flaws()), self._policies.get(row.policy)
        return Trial(self.config, self._networks[row.network], flaws, self._methods[row.method], policy)


def _methods_for(config: NetworksConfig, network: AnyNetwork) -> list[str]:
    size, choices = len(network.variables), config.method_choices.values()
    models = {choice.settings.get("model", config.model) for choice in choices if not choice.is_users}
    if isinstance(network, LinearNetwork) and "paper" in models:
        raise InputError("the paper's model is for discrete networks. Remove `model: paper`, or this network.")
    if labels := [choice.label for choice in choices if choice.name != "exact" or size <= MOST_EXACT]:
        return labels
    raise InputError(f"exact takes at most {MOST_EXACT} variables, and this has {size}. Add a method.")


def _found(
    choices: Mapping[str, Choice], folder: Path | None, offered: Iterable[str]
) -> dict[str, Choice | UserFunction]:
    found: dict[str, Choice | UserFunction] = {}
    for label, choice in choices.items():
        with within(choice.name):
            found[label] = UserFunction.find(choice, folder, offered) if choice.is_users else choice
    return found
