"""What `predict` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from cdmix.effects.compliance import Compliance
from cdmix.runtime.arrays import Floats
from cdmix.runtime.text_tables import text_table

if TYPE_CHECKING:
    import pandas as pd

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
class Prediction:
    """The distribution of `target` when `do` is set and `given` is then seen.

    `basis` says where the answer comes from: the `model` average (Equation 10), the `cases` that made this very
    manipulation, or the arm of a `trial` that was given this `assignment`. `average` is Equation 10 in the first two,
    and `error` is its largest Monte Carlo standard error. `cases` counts the cases behind the last two.
    """

    target: str
    do: dict[str, str]
    given: dict[str, str]
    level: float
    basis: Literal["model", "cases", "assignment"]
    answer: Belief
    average: Belief | None = None
    error: float | None = None
    cases: int | None = None
    trial: Compliance | None = None
    arm: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def distribution(self) -> dict[str, float]:
        return self.answer.distribution

    @property
    def interval(self) -> dict[str, tuple[float, float]]:
        return self.answer.interval

    def __repr__(self) -> str:
        parts = [f"{title}\n{text_table(header, rows)}" for title, header, rows in self._tables()]
        return "\n\n".join([*parts, "\n".join(self.notes)]).rstrip()

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        tables = (
            f"<table><caption>{escape(title)}</caption>"
            f"{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"
            for title, header, rows in self._tables()
        )
        return f"<div>{''.join(tables)}{''.join(f'<p>{escape(note)}</p>' for note in self.notes)}</div>"

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state, with `probability`, `lower` and `upper`."""
        import pandas as pd

        rows = [(p, *self.interval[state]) for state, p in self.distribution.items()]
        return pd.DataFrame(rows, pd.Index(self.distribution, name=self.target), ["probability", "lower", "upper"])

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {
            "target": self.target,
            "do": self.do,
            "given": self.given,
            **self.answer.to_json(),
            "level": self.level,
            "basis": self.basis,
            "cases": self.cases,
            "model_average": self.average and self.average.to_json(),
            "standard_error": self.error and round(self.error, _DECIMALS),
            "trial": self.trial and {"arm": self.arm, **self.trial.to_dict()},
            "notes": list(self.notes),
        }

    def _tables(self) -> list[tuple[str, list[str], list[list[str]]]]:
        """Each table's title, header and rows."""
        setting = [f"do {name}={state}" for name, state in self.do.items()]
        if self.trial and self.basis == "assignment":
            setting = [f"assigned {self.trial.intent}={self.arm}"]
        terms = ", ".join([*setting, *(f"{name}={state}" for name, state in self.given.items())])
        beliefs = {"probability": self.answer}
        if self.average and self.basis != "model":
            beliefs["model average"] = self.average
        header = [self.target]
        rows = [[state] for state in self.distribution]
        for name, belief in beliefs.items():
            header += [name, f"{100 * self.level:g}% interval"]
            for row, p, (lower, upper) in zip(
                rows, belief.distribution.values(), belief.interval.values(), strict=True
            ):
                row += [f"{p:.4f}", f"{lower:.4f} to {upper:.4f}"]
        tables = [(f"P({self.target}{' | ' * bool(terms)}{terms})", header, rows)]
        for title, frame in (self.trial.tables() if self.trial else {}).items():
            header = [str(frame.index.name), *(f"{self.target}={state}" for state in frame)]
            tables.append((title, header, [list(row) for row in frame.itertuples()]))
        return tables
