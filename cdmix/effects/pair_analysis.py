"""What `pair` returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cdmix.effects.compliance import Compliance
from cdmix.effects.estimation.result import Effect, figures
from cdmix.posteriors.pair.verdict import meanings
from cdmix.runtime.names import listed
from cdmix.runtime.results import Listing, Part, Result, grouped

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class PairAnalysis(Result):
    """What the data say about two variables.

    `y_observing_x` and `y_manipulating_x` have a row for each state of X, or for some of its values, and a column for
    each state of Y, or one for its `mean`. They describe cases in which the variables of `stratum` were also
    manipulated. Imperfect compliance leaves the second as None. If X and Y are discrete, `trials` then has bounds.
    """

    x: str
    y: str
    posterior: dict[str, float]
    summary: str
    verdict: Callable[[dict[str, float]], str]  # The summary that any other posterior would have.
    y_observing_x: "pd.DataFrame"
    y_manipulating_x: "pd.DataFrame | None"
    stratum: tuple[str, ...]
    cases: dict[str, int]
    trials: tuple[Compliance, ...]
    shifts: dict[str, list[str]]  # The regimes in which X or Y works differently, though they did not set it.
    y_is_continuous: bool = False
    raw_difference: Effect | None = field(default=None, kw_only=True)  # In the cases that randomised X.

    def _parts(self) -> Iterator[Part]:
        words = meanings(self.x, self.y)
        rows = [(relation, probability, words[relation]) for relation, probability in self.posterior.items()]
        yield self.summary
        yield Listing(("relation", "probability", "meaning"), rows, (0, 2))
        if (raw := self.raw_difference) and raw.difference:
            yield "{}: {} (95% interval {}).\n{}".format(raw.title, *figures(raw.difference), raw.summary)
        for title, table in self.tables().items():
            if self.y_is_continuous:
                yield Listing((self.x, self.y), [(x, f"{y:,.6g}") for x, y in table["mean"].items()], title=title)
            else:
                yield Listing.of_frame(table, title)
        moved = {name: [one for one, names in self.shifts.items() if name in names] for name in (self.x, self.y)}
        if places := [f"{name} works differently in: {listed(found, 3)}." for name, found in moved.items() if found]:
            whose = "the largest group of observed cases" if self.cases["observed"] else "the largest group of cases"
            yield grouped([f"{' '.join(places)} Another population can do that. The tables describe {whose}."])

    def tables(self) -> "dict[str, pd.DataFrame]":
        """The predictions and the trials' results, by title."""
        also = f", with {' and '.join(self.stratum)} manipulated" if self.stratum else ""
        what = f"Mean of {self.y}" if self.y_is_continuous else f"P({self.y})"
        tables = {f"{what} when {self.x} is observed{also}": self.y_observing_x}
        if self.y_manipulating_x is not None:
            tables[f"{what} when {self.x} is manipulated{also}"] = self.y_manipulating_x
        for trial in self.trials:
            tables |= trial.tables()
        return tables

    def to_json(self) -> dict[str, Any]:
        manipulating = self.y_manipulating_x
        return {
            "x": self.x,
            "y": self.y,
            "posterior": self.posterior,
            "summary": self.summary,
            "y_observing_x": self.y_observing_x.to_dict("index"),
            "y_manipulating_x": None if manipulating is None else manipulating.to_dict("index"),
            "stratum": list(self.stratum),
            "cases": self.cases,
            "shifts": self.shifts,
            "raw_difference": self.raw_difference and self.raw_difference.to_json(),
            "trials": [trial.to_json() for trial in self.trials],
        }
