"""What `plan` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from cdmix.effects.planning.choice import EXPLAINED
from cdmix.effects.planning.forecast import POWER, SETTLED, SIZES
from cdmix.runtime.names import listed
from cdmix.runtime.results import Listing, Part, Result, grouped

if TYPE_CHECKING:
    import pandas as pd

_NEGLIGIBLE = 0.005  # Bits that would be printed as 0.00.
_NEARLY = 0.8  # Of the best gain.


class Relation(NamedTuple):
    """The probabilities that x causes y, that y causes x, and that neither does."""

    x: str
    y: str
    x_causes_y: float
    y_causes_x: float
    neither: float


class Experiment(NamedTuple):
    """`settles` holds the cases needed for each pair of variables, fewest first, or None if that was not worked out."""

    targets: tuple[str, ...]
    gain: float
    settles: dict[tuple[str, str], int] | None

    @property
    def label(self) -> str:
        return " and ".join(self.targets) or "(observe)"

    def to_json(self) -> dict[str, Any]:
        settles = [{"x": x, "y": y, "cases": cases} for (x, y), cases in (self.settles or {}).items()]
        return {
            "targets": ";".join(self.targets),
            "gain": self.gain,
            "settles": None if self.settles is None else settles,
            "cases_needed": max((self.settles or {}).values(), default=None),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Result):
    """Experiments of `cases` cases each, best first. A gain is the expected fall in `uncertainty`, in bits.

    If `is_set`, each gain is what the experiment adds to those before it. `relation` is the one question that was
    asked, if any. Otherwise `doubts` are the pairs of variables between which a direct cause is in doubt.
    """

    rows: tuple[Experiment, ...]
    cases: int
    is_set: bool
    uncertainty: float
    doubts: tuple[Relation, ...]
    relation: Relation | None
    notes: tuple[str, ...]
    provenance: dict[str, Any]

    @cached_property
    def experiments(self) -> "pd.DataFrame":
        """A row for each: `targets`, joined by `;` and empty for observing, `gain`, `settles` and `cases_needed`."""
        import pandas as pd

        return pd.DataFrame([row.to_json() for row in self.rows]).astype({"cases_needed": "Int64"})

    def to_json(self) -> dict[str, Any]:
        return {
            "experiments": [row.to_json() for row in self.rows],
            "cases": self.cases,
            "uncertainty": self.uncertainty,
            "doubts": [question._asdict() for question in self.doubts],
            **({"relation": self.relation._asdict()} if self.relation else {}),
            "notes": list(self.notes),
            **self.provenance,
        }

    def _parts(self) -> Iterator[Part]:
        useful = [row for row in self.rows if row.gain >= _NEGLIGIBLE]
        shown = useful if self.is_set else useful[:EXPLAINED]
        yield self._advice(useful)
        if shown:
            shown += [row for row in self.rows if not (row.targets or self.is_set or row in shown)]
            yield self._table(shown)
        yield from ("\n".join([self._state(), *self._legend(shown)]), grouped(self.notes))

    def _advice(self, useful: list[Experiment]) -> str:
        if not useful:
            nothing = f"No candidate is expected to tell anything with {self.cases:,} cases."
            return (
                nothing if self.uncertainty >= _NEGLIGIBLE else "The data leave no doubt for an experiment to settle."
            )
        if self.is_set and len(useful) > 1:
            total = sum(row.gain for row in useful)
            return f"These {len(useful):,} experiments, of {self.cases:,} cases each, should give {total:.2f} bits."
        action = f"Randomise {useful[0].label} in" if useful[0].targets else "Observe"
        is_needless = any(not row.targets and row.gain >= _NEARLY * useful[0].gain for row in useful[1:])
        aside = " Only observing them would give nearly as much." * is_needless
        return f"{action} the next {self.cases:,} cases. That should give {useful[0].gain:.2f} bits.{aside}"

    def _table(self, shown: list[Experiment]) -> Listing:
        header = ["randomise", "added gain" if self.is_set else "gain", "settles (cases needed)"]
        rows = [[row.label, f"{row.gain:.2f}", self._settles(row)] for row in shown]
        columns = 3 if any(row.settles for row in shown) else 2
        return Listing(header[:columns], [row[:columns] for row in rows], (0, 2))

    def _settles(self, row: Experiment) -> str:
        return listed((f"{x} -- {y} ({cases:,})" for (x, y), cases in (row.settles or {}).items()), 4)

    def _state(self) -> str:
        if self.relation:
            x, y, forward, backward, neither = self.relation
            chances = f"{x} causes {y} with probability {forward:.2f}, {y} causes {x} {backward:.2f}"
            return f"So far {chances}, and neither {neither:.2f}: {self.uncertainty:.2f} bits of doubt."
        pairs = f"{len(self.doubts):,} pair{' is' if len(self.doubts) == 1 else 's are'} unsettled"
        return f"So far {pairs}, and the graph has {self.uncertainty:.2f} bits of doubt."

    def _legend(self, shown: list[Experiment]) -> Iterator[str]:
        if shown:
            yield "A gain is in bits. One bit settles one even choice, such as the direction of an edge."
        if any(row.settles for row in shown):
            yield (
                f"To settle a pair is to have an {POWER:.0%} chance of being {SETTLED:.0%} sure of it. "
                f"Up to {SIZES[-1]:,} cases were tried."
            )
