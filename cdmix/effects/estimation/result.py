"""What `effect` returns."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from cdmix.data.dataset import Dataset
from cdmix.effects.estimation.arms import Estimate
from cdmix.effects.estimation.compliers import Noncompliance
from cdmix.effects.estimation.contrast import Contrast
from cdmix.runtime.results import Listing, Part, Result, grouped

Basis = Literal["randomised", "combined", "experiment", "compliers", "adjustment", "none"]


class Source(NamedTuple):
    """What some of the cases say alone."""

    name: str
    cases: int
    effect: Estimate


class Answer(NamedTuple):
    """The effect under one reading of the graph."""

    reading: str
    probability: float
    effect: Estimate


@dataclass(frozen=True, eq=False, repr=False)
class Effect(Result):
    """The change in Y's mean, or in the probability of `outcome`, when X is set to `contrast[1]` and not `contrast[0]`.

    With no `contrast`, X is one unit more. `basis` names the evidence, and `summary` says it in a sentence.
    `identified` is False where the data leave the effect on all the cases open. `sources` has each kind of case alone,
    `answers` each reading of a doubtful graph, and `soft` what each soft manipulation of X did to Y.
    """

    x: str
    y: str
    contrast: tuple[str, ...]
    outcome: str | None
    level: float
    basis: Basis
    summary: str
    identified: bool = False
    difference: Estimate | None = None
    arms: dict[str, Estimate] = field(default_factory=dict)
    ratio: Estimate | None = None
    adjusted: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    answers: tuple[Answer, ...] = ()
    compliance: Noncompliance | None = None
    soft: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()
    soft_moves_y: bool = False  # Whether one of those clearly does. The summary then starts with that.
    could_adjust: bool = False  # Whether a trial has covariates, none of which is known to come first.
    gap_range: tuple[float, float] | None = None  # The estimates that Y's gaps allow, if asked for.

    @classmethod
    def of(cls, data: Dataset, asked: Contrast, basis: Basis, summary: str, **details: Any) -> Self:
        state = None if asked.outcome is None else data.states[asked.y][asked.outcome]
        return cls(asked.x, asked.y, asked.labels(data), state, asked.level, basis, summary, **details)

    @property
    def estimate(self) -> float | None:
        """The difference that X makes, or None if nothing can be said."""
        return self.difference.value if self.difference else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The ends of its interval, at the `level`."""
        return self.difference.interval if self.difference else None

    @property
    def title(self) -> str:
        change = f"{self.x}={' against '.join(self.contrast[::-1])}" if self.contrast else f"one more unit of {self.x}"
        return f"Effect of {change} on {self.measure}"

    @property
    def measure(self) -> str:
        return f"the mean of {self.y}" if self.outcome is None else f"P({self.y}={self.outcome})"

    def to_json(self) -> dict[str, Any]:
        def listed(rows: tuple[Source, ...] | tuple[Answer, ...]) -> list[dict[str, Any]]:
            return [dict(zip(row._fields[:2], row, strict=False)) | row.effect.to_json() for row in rows]

        return {
            "x": self.x,
            "y": self.y,
            "contrast": list(self.contrast) or None,
            "outcome": self.outcome,
            **(
                self.difference.to_json()
                if self.difference
                else dict.fromkeys(["estimate", "interval", "standard_error"])
            ),
            "level": self.level,
            "basis": self.basis,
            "identified": self.identified,
            "summary": self.summary,
            "arms": {setting: arm.to_json() for setting, arm in self.arms.items()},
            "ratio": self.ratio and self.ratio.to_json(),
            "adjusted": list(self.adjusted),
            "sources": listed(self.sources),
            "answers": listed(self.answers),
            "compliance": self.compliance and self.compliance.to_json(),
            "soft": listed(self.soft),
            **({"gap_range": list(self.gap_range)} if self.gap_range else {}),
            "notes": list(self.notes),
        }

    def _parts(self) -> Iterator[Part]:
        columns = ("estimate", f"{100 * self.level:g}% interval")
        name = "among compliers" if self.basis == "compliers" else "over all answers" if self.answers else "difference"
        rows = {name: self.difference, "ratio": self.ratio} | {f"{self.x}={at}": arm for at, arm in self.arms.items()}
        lines: list[tuple[str, ...]] = [(label, *figures(row)) for label, row in rows.items() if row]
        lines += [("whatever the gaps hold", span(self.gap_range), "")] if self.gap_range else []
        if trial := self.compliance:
            lines += [("among compliers", *figures(trial.compliers))] * (self.basis != "compliers")
            assigned = f"assigning {trial.intent}={trial.arms[1]} against {trial.arms[0]}"
            lines += [(assigned, *figures(trial.assignment)), (f"its effect on {self.x}", *figures(trial.uptake))]
            if trial.bounds and trial.bounds_interval:
                lines.append(("bounds for all cases", *(span(ends) for ends in (trial.bounds, trial.bounds_interval))))

        def table(title: str, sources: tuple[Source, ...]) -> Part:
            rows = [(one.name, f"{one.cases:,}", *figures(one.effect)) for one in sources]
            return Listing(("source", "cases", *columns), rows, title=title) if rows else ""

        soft = table(f"Change in {self.measure}, compared with the observed cases", self.soft)
        if self.soft_moves_y:
            yield from (self.summary, soft)
        yield Listing(("", *columns), lines, title=self.title) if lines else f"{self.title}: no estimate."
        if self.answers:
            answers = [(one.reading, f"{one.probability:.4f}", *figures(one.effect)) for one in self.answers]
            yield Listing(("if", "probability", *columns), answers, title="The graph leaves several answers")
        each = table("Each source alone", self.sources if len(self.sources) > 1 else ())
        yield from (each,) if self.soft_moves_y else (self.summary, each, soft)
        hint = f"Covariates from before {self.x} was set can add precision. Name them in `adjust=`."
        settle = f"If you know what came before {self.x}, say it in `adjust=`, or give tiers in `knowledge=`."
        yield grouped([*self.notes, *[hint] * self.could_adjust, *[settle] * bool(self.answers)])


def figures(estimate: Estimate) -> tuple[str, str]:
    """The value and its interval, to as many places as the interval's width calls for."""
    value = "unknown" if math.isnan(estimate.value) else f"{estimate.value:z,.{_places(estimate.interval)}f}"
    return value, span(estimate.interval)


def span(ends: tuple[float, float]) -> str:
    if math.isinf(ends[1] - ends[0]):
        return "unbounded"
    return " to ".join(f"{end:z,.{_places(ends)}f}" for end in ends)


def _places(ends: tuple[float, float]) -> int:
    width = max(ends[1] - ends[0], 1e-8 * abs(ends[0]))
    if not 0 < width < math.inf:
        return 4
    return max(2 - math.floor(math.log10(width)), 4 if width < 1 else 0)
