"""A study's settings, and reading them from a file."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from cdmix.io.files import typed_path
from cdmix.io.yaml_files import read_yaml
from cdmix.runtime.errors import InputError, suggestion, within
from cdmix.runtime.names import folded
from cdmix.study.grid_config import Count, GridConfig, NetworkName, as_word, known_keys
from cdmix.study.networks.config import NetworksConfig
from cdmix.study.terms import GROUPS, UNCONFOUNDED

MOST_FORWARD_CASES = 10**7
MOST_REPEATS = 20_000

_PAIRS_FORMS = "write `all`, counts such as {related: 29, unrelated: 52}, or a list such as [[HR, CO], [CVP, PCWP]]"


class Config(GridConfig):
    """A study of pairs."""

    network: NetworkName
    pairs: Literal["all"] | dict[str, Count] | tuple[tuple[str, str], ...]
    sampler: Annotated[Literal["forward", "multinomial"], BeforeValidator(as_word)] = "forward"
    hypotheses: Annotated[
        Literal[3, 6], BeforeValidator(lambda value: int(value) if value in ("3", "6") else value)
    ] = 3
    measured: Annotated[Literal["pair", "all"], BeforeValidator(as_word)] = "pair"
    repeats: Annotated[Count, Field(le=MOST_REPEATS)] = 0

    @field_validator("pairs", mode="before")
    @classmethod
    def _form_of_pairs(cls, pairs: Any) -> Any:
        # Checked here because pydantic would report a failure once for each form.
        if as_word(pairs) == "all":
            return "all"
        if isinstance(pairs, Mapping):
            counts = known_keys(pairs, GROUPS)
            for group, count in counts.items():
                if not isinstance(count, str | int) or not re.fullmatch(r"\d{1,18}(\.0)?", str(count)):
                    raise ValueError(f"'{group}' needs a whole number of pairs, 0 or more")
            return {group: counts.get(group, 0) for group in GROUPS}
        if not isinstance(pairs, list | tuple) or not pairs:
            raise ValueError(_PAIRS_FORMS)
        for place, pair in enumerate(pairs, 1):
            if not isinstance(pair, list | tuple) or len(pair) != 2 or not all(isinstance(name, str) for name in pair):
                raise ValueError(f"item {place} is not two names; {_PAIRS_FORMS}")
        return pairs

    @field_validator("m")
    @classmethod
    def _even(cls, sizes: tuple[int, ...]) -> tuple[int, ...]:
        for size in sizes:
            if size % 2:
                raise ValueError(f"{size} is odd, but half of the cases manipulate X and half Y. Use {size + 1}")
        return sizes

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.measured == "all" and self.sampler != "forward":
            raise ValueError("`measured: all` needs whole cases, which only `sampler: forward` draws. Use that")
        if self.sampler == "forward" and self.m[-1] + self.n[-1] > MOST_FORWARD_CASES:
            raise ValueError(
                f"the largest m and n add up to {self.m[-1] + self.n[-1]:,} cases, over forward sampling's limit of "
                f"{MOST_FORWARD_CASES:,}. Add `sampler: multinomial`, whose cost does not grow with them"
            )
        if 0 < self.repeats < 200:
            raise ValueError("repeats: a 95% band needs at least 200")
        return self

    @property
    def is_papers_method(self) -> bool:
        return (self.hypotheses, self.measured) == (3, "pair")

    @property
    def groups(self) -> tuple[str, ...]:
        """The groups whose pairs are evaluated."""
        return UNCONFOUNDED if self.hypotheses == 3 else tuple(GROUPS)


def parse_config(settings: Mapping[str, Any]) -> Config | NetworksConfig:
    keys = {folded(str(key)) for key in settings}
    of_networks = "pairs" not in keys and not keys.isdisjoint({"networks", "methods"})
    try:
        return (NetworksConfig if of_networks else Config).model_validate(settings)
    except ValidationError as errors:
        error = errors.errors()[0]
    key = "".join(f"{part}: " for part in error["loc"][::2] if isinstance(part, str))
    if error["type"] == "missing":
        raise InputError(f"{key}this key is required. Add it.")
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
        raise InputError(key + message + ("" if message.endswith((".", "?")) else "."))
    given = f", not '{error['input']}'" if isinstance(error["input"], str | int | float) else ""
    if error["type"] == "too_short":
        raise InputError(f"{key}the list is empty. Name at least one.")
    wanted = error["msg"].partition(", unable")[0].replace("tuple", "list").replace("Input", "the value")
    raise InputError(f"{key}{wanted[0].lower()}{wanted[1:]}{given}.")


def shipped_configs() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel holds the configs inside the package, and a checkout holds them beside it.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(source: str | os.PathLike[str]) -> Path:
    """The file that `source` names, or else the shipped config of that name."""
    path, shipped = typed_path(source), shipped_configs()
    if path.is_file():
        return path
    if folded(str(source)) in shipped:
        return shipped[folded(str(source))]
    problem = "a folder, not a YAML file" if path.is_dir() else "no such file"
    raise InputError(f"{source}: {problem}, and no shipped config has that name. {suggestion(path.stem, shipped)}")


def read_config(path: Path) -> Config | NetworksConfig:
    settings = read_yaml(path)
    with within(path):
        return parse_config(settings)
