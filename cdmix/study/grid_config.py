"""What the configs of both kinds of study share."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name, folded
from cdmix.runtime.ranges import RANGES

MOST_CASES = 10**9
MOST_VALUES = 10**9  # Cases times variables, in a data set of whole cases.
MOST_CELLS = 10_000
MOST_REPLICATES = 10**7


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


def as_list(value: Any) -> Any:
    if value == "":
        return []
    return [value] if isinstance(value, str | int | os.PathLike) else value


def _grid_axis(sizes: tuple[int, ...]) -> tuple[int, ...]:
    if not sizes:
        raise ValueError("the grid is empty. List at least one size, such as [0, 50, 100]")
    size, times = Counter(sizes).most_common(1)[0]
    if times > 1:
        raise ValueError(f"{size} is listed twice. Remove one")
    return tuple(sorted(sizes))


def as_word(value: Any) -> Any:
    return folded(value) if isinstance(value, str) else value


def known_keys(mapping: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in mapping.items():
        name = find_name(str(key), known, "a known key")
        if name in found:
            raise ValueError(f"'{name}' is given twice. Remove one")
        found[name] = value
    return found


Count = Annotated[int, Field(ge=0), BeforeValidator(_whole_number)]
Sizes = Annotated[
    tuple[Annotated[Count, Field(le=MOST_CASES)], ...], BeforeValidator(as_list), AfterValidator(_grid_axis)
]


def _path_as_text(network: Any) -> Any:
    return os.fspath(network) if isinstance(network, os.PathLike) else network


NetworkName = Annotated[str, Field(min_length=1), BeforeValidator(_path_as_text)]


class GridConfig(BaseModel):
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
        return known_keys(settings, cls.model_fields)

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
