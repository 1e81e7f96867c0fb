"""A claim about two variables, with the tests that support it."""

import math
from typing import Any, NamedTuple


class Evidence(NamedTuple):
    """One test, by the names of its variables."""

    x: str
    y: str
    given: tuple[str, ...]
    log_p: float
    dependent: bool
    cases: str = "all cases"

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"given": list(self.given), "log_p": float(self.log_p), "p": math.exp(self.log_p)}


class Finding(NamedTuple):
    """`a -> b` says that a causes b, perhaps through others, and `a o-> b` only that b does not cause a."""

    a: int
    b: int
    type: str
    rule: str
    tests: tuple[Evidence, ...] = ()

    @property
    def weakest(self) -> float:
        """The log p-value of the least certain dependence."""
        return max((test.log_p for test in self.tests if test.dependent), default=-math.inf)
