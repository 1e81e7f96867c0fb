"""What `predict` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from cdmix.effects.compliance import Compliance
from cdmix.effects.estimation.arms import Estimate
from cdmix.effects.estimation.result import figures, span
from cdmix.effects.question import described
from cdmix.runtime.arrays import Floats
from cdmix.runtime.results import Listing, Part, Result, grouped

if TYPE_CHECKING:
    import pandas as pd

MEAN = "mean"  # The one entry in a belief about a continuous variable.
_DECIMALS = 10


class Belief(NamedTuple):
    """The probability of each state, with its credible interval."""

    distribution: dict[str, float]
    interval: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, states: Sequence[str], probabilities: Floats, ends: Floats) -> Self:
        """`ends` has a row of lower ends and a row of upper ends."""
        intervals = zip(*ends.tolist(), strict=True)
        return cls(dict(zip(states, probabilities.tolist(), strict=True)), dict(zip(states, intervals, strict=True)))

    def to_json(self) -> dict[str, Any]:
        return {
            "distribution": {state: round(p, _DECIMALS) for state, p in self.distribution.items()},
            "interval": {state: [round(end, _DECIMALS) for end in ends] for state, ends in self.interval.items()},
        }


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Result):
    """The distribution of `target` when `do` is set and `given` is then seen.

    `basis` says where the answer comes from: the `model` average (Equation 10), an arm of the `effect`, the `cases`
    that made this very manipulation, or the arm of a `trial` that was given this `assignment`. `average` is Equation 10
    in the first three, and `error` is its largest Monte Carlo standard error. `cases` counts the cases behind the last
    two. A continuous target has a `mean` and its `interval`, and no `distribution`.
    """

    target: str
    do: dict[str, str]
    given: dict[str, str]
    level: float
    basis: Literal["model", "effect", "cases", "assignment"]
    answer: Belief
    average: Belief | None = None
    error: float | None = None
    cases: int | None = None
    trial: Compliance | None = None
    arm: str | None = None
    notes: tuple[str, ...] = ()
    bins: dict[str, dict[str, str]] = field(default_factory=dict)  # The ranges of the states that are bins.
    continuous: frozenset[str] = frozenset()  # Of the variables in the question.
    gap_range: dict[str, tuple[float, float]] | None = None  # The answers that the target's gaps allow, if asked for.

    @property
    def distribution(self) -> dict[str, float]:
        if self.target in self.continuous:
            raise AttributeError(f"'{self.target}' is continuous, so it has a mean and no distribution.")
        return self.answer.distribution

    @property
    def mean(self) -> float:
        if self.target not in self.continuous:
            raise AttributeError(f"'{self.target}' is discrete, so it has a distribution and no mean.")
        return self.answer.distribution[MEAN]

    @property
    def interval(self) -> Any:
        """Each state's (low, high), or the mean's."""
        return self.answer.interval[MEAN] if self.target in self.continuous else self.answer.interval

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state, with `probability`, `lower` and `upper`; or one row, with `mean` for the first."""
        import pandas as pd

        if self.target in self.continuous:
            return pd.DataFrame([(self.mean, *self.interval)], [self.target], [MEAN, "lower", "upper"])
        rows = [(p, *self.interval[state]) for state, p in self.distribution.items()]
        return pd.DataFrame(rows, pd.Index(self.distribution, name=self.target), ["probability", "lower", "upper"])

    def to_json(self) -> dict[str, Any]:
        def stated(belief: Belief) -> dict[str, Any]:
            if self.target not in self.continuous:
                return belief.to_json()
            mean, *ends = (float(f"{x:.{_DECIMALS}g}") for x in (belief.distribution[MEAN], *belief.interval[MEAN]))
            return {MEAN: mean, "interval": ends}

        def typed(states: dict[str, str]) -> dict[str, str | float]:
            return {name: float(text) if name in self.continuous else text for name, text in states.items()}

        return {
            "target": self.target,
            "do": typed(self.do),
            "given": typed(self.given),
            **stated(self.answer),
            "level": self.level,
            "basis": self.basis,
            "cases": self.cases,
            "model_average": self.average and stated(self.average),
            "standard_error": self.error and round(self.error, _DECIMALS),
            "trial": self.trial and {"arm": self.arm, **self.trial.to_json()},
            "bins": self.bins,
            **(
                {"gap_range": self.gap_range[MEAN] if self.target in self.continuous else self.gap_range}
                if self.gap_range
                else {}
            ),
            "notes": list(self.notes),
        }

    def _parts(self) -> Iterator[Part]:
        def shown(name: str, state: str) -> str:
            return described(state, self.bins.get(name, {}))

        setting = [f"do {name}={shown(name, state)}" for name, state in self.do.items()]
        if self.trial and self.basis == "assignment":
            setting = [f"assigned {self.trial.intent}={self.arm}"]
        terms = ", ".join([*setting, *(f"{name}={shown(name, state)}" for name, state in self.given.items())])
        if self.target in self.continuous:
            line = figures(Estimate(self.mean, self.interval, 0))
            title = f"Mean of {self.target}{' | ' * bool(terms)}{terms}"
            allowed = f"Whatever the gaps hold: {span(self.gap_range[MEAN])}" if self.gap_range else ""
            yield Listing((MEAN, f"{100 * self.level:g}% interval"), [line], (), title, allowed)
            yield grouped(self.notes)
            return
        beliefs = {"probability": self.answer}
        if self.average and self.basis == "cases":
            beliefs["model average"] = self.average
        header = [self.target]
        rows = [[shown(self.target, state)] for state in self.distribution]
        for name, belief in beliefs.items():
            header += [name, f"{100 * self.level:g}% interval"]
            for row, p, (lower, upper) in zip(
                rows, belief.distribution.values(), belief.interval.values(), strict=True
            ):
                row += [f"{p:.4f}", f"{lower:.4f} to {upper:.4f}"]
        if self.gap_range:
            header.append("whatever the gaps hold")
            for row, (lower, upper) in zip(rows, self.gap_range.values(), strict=True):
                row.append(f"{lower:.4f} to {upper:.4f}")
        yield Listing(header, rows, title=f"P({self.target}{' | ' * bool(terms)}{terms})")
        for title, frame in (self.trial.tables() if self.trial else {}).items():
            yield Listing.of_frame(frame, title)
        yield grouped(self.notes)
