"""run.json: what a run studied, and with what."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, field_validator

from cdmix import __version__
from cdmix.networks.linear import LinearNetwork
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError
from cdmix.study.config import Config
from cdmix.study.networks.config import NetworksConfig
from cdmix.study.terms import GROUPS

FORMAT = 2  # The latest that can be read. A study of pairs is still written in the first.


class NetworkRecord(BaseModel):
    checksum: str
    variables: int
    arcs: int

    @classmethod
    def of(cls, network: Network | LinearNetwork, **more: Any) -> Self:
        return cls(checksum=network.checksum, variables=len(network.variables), arcs=len(network.arcs), **more)


def _has_every_group(pairs: dict[str, int]) -> dict[str, int]:
    if pairs.keys() != GROUPS.keys():
        raise ValueError
    return pairs


class ClassifiedNetwork(NetworkRecord):
    pairs: dict[str, int]

    _groups = field_validator("pairs")(_has_every_group)


class PairsRecord(BaseModel):
    format: int = 1
    config: Config
    network: ClassifiedNetwork
    pairs: dict[str, int]
    versions: dict[str, str]
    files: dict[str, str] = {}  # The SHA-256 of each file that the run wrote.

    _groups = field_validator("pairs")(_has_every_group)

    @property
    def study(self) -> dict[str, Any]:
        """What two runs of the same study share. A network is known by its checksum, not by its name."""
        return self.config.model_dump() | {"network": self.network.checksum}

    @property
    def software(self) -> Any:
        """What must be the same for one run to carry on another's work."""
        return self.format, self.versions


class NetworksRecord(BaseModel):
    format: int = FORMAT
    config: NetworksConfig
    networks: dict[str, NetworkRecord]
    methods: dict[str, list[str]]  # Those that ran on each network.
    versions: dict[str, str]
    code: dict[str, str] = {}  # The SHA-256 of the module of each of the user's functions.
    files: dict[str, str] = {}

    @property
    def study(self) -> dict[str, Any]:
        return self.config.model_dump() | {"networks": list(self.networks.items())}

    @property
    def software(self) -> Any:
        return self.format, self.versions, self.code


Record = PairsRecord | NetworksRecord


def package_versions() -> dict[str, str]:
    """Those that could change a result."""
    return {"cdmix": __version__} | {name: version(name) for name in ("numpy", "scipy", "pgmpy", "opt_einsum")}


def parse_record(content: Any) -> Record:
    if "networks" not in content:
        return PairsRecord.model_validate(content)
    if content["format"] == 1:  # Written when the paper's model was the only one.
        content = content | {"config": content["config"] | {"model": "paper"}}
    return NetworksRecord.model_validate(content)


def differing_keys(one: Record, other: Record) -> list[str]:
    """Those of the config. None differs between two runs of the same study."""
    ours, theirs = one.study, other.study
    return [key for key in ours | theirs if ours.get(key) != theirs.get(key)]


def read_record(path: Path) -> Record:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] <= FORMAT:
            return parse_record(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except ValueError, KeyError, TypeError, RecursionError:
        raise InputError(f"{path}: not a record that `cdmix run` wrote. Restore it, or run the study again.") from None
    raise InputError(f"{path}: written by a later cdmix, in format {content['format']}. Upgrade cdmix.")
