"""A study's settings, and reading them from a file."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from cdmix.api.learn_methods import METHODS
from cdmix.io.files import typed_path
from cdmix.io.yaml_files import read_yaml
from cdmix.runtime.errors import InputError, suggestion, within
from cdmix.runtime.names import find_name, folded
from cdmix.runtime.ranges import RANGES
from cdmix.study.terms import GROUPS, UNCONFOUNDED

MOST_CASES = 10**9
MOST_FORWARD_CASES = 10**7
MOST_VALUES = 10**9  # Cases times variables, in a data set of whole cases.
MOST_CELLS = 10_000
MOST_REPLICATES = 10**7
MOST_REPEATS = 20_000

_PAIRS_FORMS = "write `all`, counts such as {related: 29, unrelated: 52}, or a list such as [[HR, CO], [CVP, PCWP]]"


def _whole_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{value} is not a number. Write a whole number")
    if isinstance(value, str):
        # In a YAML list, 10,000 is the two numbers 10 and 000; and 1.000 is a thousand in many countries.
        if re.fullmatch(r"0\d\d|\d{1,3}([.,' ]\d{3})+", value):
            raise ValueError(f"'{value}' looks like a number with a thousands separator. Write digits only")
        if re.fullmatch(r"\d+(\.\d+)?[eE]\+?\d{1,2}", value):
            return float(value)
    return value


def _as_list(value: Any) -> Any:
    if value == "":
        return []
    return [value] if isinstance(value, str | int) else value


def _grid_axis(sizes: tuple[int, ...]) -> tuple[int, ...]:
    if not sizes:
        raise ValueError("the grid is empty. List at least one size, such as [0, 50, 100]")
    size, times = Counter(sizes).most_common(1)[0]
    if times > 1:
        raise ValueError(f"{size} is listed twice. Remove one")
    return tuple(sorted(sizes))


def _word(value: Any) -> Any:
    return folded(value) if isinstance(value, str) else value


def _known_keys(mapping: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in mapping.items():
        name = find_name(str(key), known, "a known key")
        if name in found:
            raise ValueError(f"'{name}' is given twice. Remove one")
        found[name] = value
    return found


Count = Annotated[int, Field(ge=0), BeforeValidator(_whole_number)]
Sizes = Annotated[
    tuple[Annotated[Count, Field(le=MOST_CASES)], ...], BeforeValidator(_as_list), AfterValidator(_grid_axis)
]


def _path_as_text(network: Any) -> Any:
    return os.fspath(network) if isinstance(network, os.PathLike) else network


def _method(name: str) -> str:
    return find_name(name, METHODS, "a method of `learn`")


NetworkName = Annotated[str, Field(min_length=1), BeforeValidator(_path_as_text)]


class _Grid(BaseModel):
    """The keys that every kind of study has. docs/studies.md explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    seed: Annotated[Count, Field(lt=2**64)] = 1999
    m: Sizes
    n: Sizes
    replicates: Annotated[Count, Field(ge=1, le=MOST_REPLICATES)] = 1
    ess: Annotated[float, Field(ge=RANGES["ess"][0], le=RANGES["ess"][1], allow_inf_nan=False)] = 1

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        return _known_keys(settings, cls.model_fields)

    @model_validator(mode="after")
    def _grid_within_limit(self) -> Self:
        if self.cells > MOST_CELLS:
            raise ValueError(f"the grid of m and n has {self.cells:,} cells, over the limit of {MOST_CELLS:,}. Thin it")
        return self

    @property
    def cells(self) -> int:
        return len(self.m) * len(self.n)

    def check_values(self, variables: int) -> None:
        if (self.m[-1] + self.n[-1]) * variables > MOST_VALUES:
            raise InputError(f"the largest data set has over {MOST_VALUES:,} values. Use fewer cases.")


class NetworksConfig(_Grid):
    """A study of whole networks."""

    networks: Annotated[tuple[NetworkName, ...], Field(min_length=1), BeforeValidator(_as_list)]
    methods: Annotated[
        tuple[Annotated[str, AfterValidator(_method)], ...], Field(min_length=1), BeforeValidator(_as_list)
    ]
    targets: Literal["all"] | int | tuple[str, ...] = "all"
    alpha: Annotated[float, Field(gt=0, le=RANGES["alpha"][1])] = 0.01

    @field_validator("methods")
    @classmethod
    def _each_once(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(methods))

    @field_validator("targets", mode="before")
    @classmethod
    def _form_of_targets(cls, targets: Any) -> Any:
        if _word(targets) == "all":
            return "all"
        if isinstance(targets, str | int) and re.fullmatch(r"[1-9]\d{0,8}", str(targets)):
            return int(targets)
        if isinstance(targets, list | tuple) and targets and all(isinstance(name, str) for name in targets):
            return targets
        raise ValueError("write `all`, a number of variables to draw, or a list of names such as [HR, CO]")


class Config(_Grid):
    """A study of pairs."""

    network: NetworkName
    pairs: Literal["all"] | dict[str, Count] | tuple[tuple[str, str], ...]
    sampler: Annotated[Literal["forward", "multinomial"], BeforeValidator(_word)] = "forward"
    hypotheses: Annotated[
        Literal[3, 6], BeforeValidator(lambda value: int(value) if value in ("3", "6") else value)
    ] = 3
    measured: Annotated[Literal["pair", "all"], BeforeValidator(_word)] = "pair"
    repeats: Annotated[Count, Field(le=MOST_REPEATS)] = 0

    @field_validator("pairs", mode="before")
    @classmethod
    def _form_of_pairs(cls, pairs: Any) -> Any:
        # Checked here because pydantic would report a failure once for each form.
        if _word(pairs) == "all":
            return "all"
        if isinstance(pairs, Mapping):
            counts = _known_keys(pairs, GROUPS)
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
    key = f"{error['loc'][0]}: " if error["loc"] else ""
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
