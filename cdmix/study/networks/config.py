"""The settings of a study of whole networks."""

import math
import re
from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from cdmix.runtime.ranges import RANGES
from cdmix.study.grid_config import Count, GridConfig, NetworkName, as_list, as_word, known_keys
from cdmix.study.networks.choices import LEARNERS, POLICIES, Choice, Written, checked_choices

MOST_FLAWS = 1000
MOST_EXPERIMENTS = 1000  # In one sequence.

Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]


class Flaws(BaseModel):
    """The ways in which a data set breaks the paper's assumptions."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    hidden: Count = 0  # Variables that are not measured.
    soft: Share = 0  # The experimental cases in which the manipulation does nothing.
    shifts: Count = 0  # Variables that work differently in the second of two batches.
    gaps: Annotated[Share, Field(lt=1)] = 0  # The cells that are blank.

    @property
    def degrees(self) -> dict[str, float]:
        return {kind: degree for kind, degree in self if degree}

    @property
    def label(self) -> str:
        return ", ".join(f"{kind} {degree:.12g}" for kind, degree in self.degrees.items()) or "none"


class Row(NamedTuple):
    """What one table of results is of, by its labels. The last two are empty in a study that has none."""

    network: str
    method: str
    flaws: str = ""
    policy: str = ""

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(filter(None, self))


class NetworksConfig(GridConfig):
    """A study of whole networks."""

    networks: Annotated[tuple[NetworkName, ...], Field(min_length=1), BeforeValidator(as_list)]
    methods: Annotated[tuple[Written, ...], Field(min_length=1)]
    targets: Literal["all"] | int | tuple[str, ...] = "all"
    alpha: Annotated[float, Field(gt=0, le=RANGES["alpha"][1])] = 0.01
    model: Annotated[Literal["default", "paper"], BeforeValidator(as_word)] = "default"
    flaws: tuple[Flaws, ...] = ()
    gap_kind: Annotated[Literal["mcar", "mar", "mnar"], BeforeValidator(as_word)] = "mcar"
    policies: tuple[Written, ...] = ()
    step: Annotated[Count, Field(ge=1)] | None = None

    @field_validator("methods", mode="before")
    @classmethod
    def _methods(cls, methods: Any) -> Any:
        return checked_choices(methods, LEARNERS, "a method")

    @field_validator("policies", mode="before")
    @classmethod
    def _policies(cls, policies: Any) -> Any:
        return checked_choices(policies, POLICIES, "a policy")

    @field_validator("targets", mode="before")
    @classmethod
    def _form_of_targets(cls, targets: Any) -> Any:
        if as_word(targets) == "all":
            return "all"
        if isinstance(targets, str | int) and re.fullmatch(r"[1-9]\d{0,8}", str(targets)):
            return int(targets)
        if isinstance(targets, list | tuple) and targets and all(isinstance(name, str) for name in targets):
            return targets
        raise ValueError("write `all`, a number of variables to draw, or a list of names such as [HR, CO]")

    @field_validator("flaws", mode="before")
    @classmethod
    def _every_combination(cls, flaws: Any) -> Any:
        items = [flaws] if isinstance(flaws, Mapping) else as_list(flaws)
        if not (isinstance(items, list | tuple) and all(isinstance(item, Mapping) for item in items)):
            raise ValueError("write them as {hidden: 2, soft: [0, 0.5]}, or as a list of such")
        combinations: list[dict[str, Any]] = []
        for item in items:
            given = known_keys(item, Flaws.model_fields)
            degrees = [list(value) if isinstance(value, list | tuple) else [value] for value in given.values()]
            if not 0 < math.prod(map(len, degrees)) <= MOST_FLAWS - len(combinations):
                raise ValueError(f"give at least one degree of each, and at most {MOST_FLAWS:,} combinations")
            combinations += [dict(zip(given, chosen, strict=True)) for chosen in product(*degrees)]
        return combinations

    @field_validator("flaws")
    @classmethod
    def _each_once(cls, flaws: tuple[Flaws, ...]) -> tuple[Flaws, ...]:
        return tuple({each.label: each for each in flaws}.values())

    @model_validator(mode="after")
    def _whole_experiments(self) -> Self:
        if not self.policies:
            if self.step:
                raise ValueError("step: this is for a sequential study. Add `policies`, or remove it")
        elif uneven := [size for size in self.m if size % self.experiment_size]:
            raise ValueError(f"m: {uneven[0]} is not a whole number of experiments of {self.step} cases. Change one")
        elif self.m[-1] > MOST_EXPERIMENTS * self.experiment_size:
            raise ValueError(f"a sequence has at most {MOST_EXPERIMENTS:,} experiments. Give a larger `step`")
        return self

    @property
    def experiment_size(self) -> int:
        return self.step or math.gcd(*self.m) or 1

    @property
    def method_choices(self) -> dict[str, Choice]:
        return {choice.label: choice for choice in map(Choice.of, self.methods)}

    @property
    def policy_choices(self) -> dict[str, Choice]:
        return {choice.label: choice for choice in map(Choice.of, self.policies)}

    @property
    def flaws_by_label(self) -> dict[str, Flaws]:
        return {flaws.label: flaws for flaws in self.flaws}

    @property
    def labels(self) -> list[str]:
        """The names of the parts of a row's key."""
        return ["network", "method", *["flaws"] * bool(self.flaws), *["policy"] * bool(self.policies)]

    def rows(self, methods: Mapping[str, list[str]]) -> list[Row]:
        """`methods` holds those that run on each network."""
        return [
            Row(network, method, flaws, policy)
            for network, labels in methods.items()
            for flaws, method, policy in product(self.flaws_by_label or [""], labels, self.policy_choices or [""])
        ]
