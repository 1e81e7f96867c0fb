"""Does X cause Y? The analysis behind `cdmix pair`."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cdmix.data.dataset import Dataset
from cdmix.effects.compliance import Compliance, compliance
from cdmix.io.data import Source, read
from cdmix.networks.relations import RELATIONS
from cdmix.posteriors.pair.belief import pair_belief
from cdmix.posteriors.pair.confounded.evidence import MOST_CELLS
from cdmix.posteriors.pair.strata import Strata, stratify
from cdmix.posteriors.pair.verdict import meanings, verdict
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.results import Listing, Part, Result
from cdmix.scores.dirichlet import posterior_mean

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class PairAnalysis(Result):
    """What the data say about two variables.

    `y_observing_x` and `y_manipulating_x` have a row for each state of X, and describe cases in which the variables of
    `stratum` were also manipulated. Imperfect compliance leaves the second as None: `trials` has bounds in its place.
    """

    x: str
    y: str
    posterior: dict[str, float]
    summary: str
    y_observing_x: "pd.DataFrame"
    y_manipulating_x: "pd.DataFrame | None"
    stratum: tuple[str, ...]
    cases: dict[str, int]
    trials: tuple[Compliance, ...]

    def _parts(self) -> Iterator[Part]:
        words = meanings(self.x, self.y)
        rows = [(relation, probability, words[relation]) for relation, probability in self.posterior.items()]
        yield Listing(("relation", "probability", "meaning"), rows, (0, 2))
        yield from (Listing.of_frame(table, title) for title, table in self.tables().items())
        yield self.summary

    def tables(self) -> "dict[str, pd.DataFrame]":
        """The predictions and the trials' results, by title."""
        also = f", with {' and '.join(self.stratum)} manipulated" if self.stratum else ""
        tables = {f"P({self.y}) when {self.x} is observed{also}": self.y_observing_x}
        if self.y_manipulating_x is not None:
            tables[f"P({self.y}) when {self.x} is manipulated{also}"] = self.y_manipulating_x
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
            "trials": [trial.to_json() for trial in self.trials],
        }


def pair(data: Source, x: str, y: str, *, hypotheses: int = 6, ess: float | None = 1, **options: Any) -> PairAnalysis:
    """Weigh the ways in which X and Y may be related, and predict Y from observing or manipulating X.

    `data` is a Dataset, or anything that `read` takes with these `options`. `hypotheses=3` is the paper's set, which
    assumes no hidden common cause.
    """
    import pandas as pd

    if hypotheses not in (3, 6):
        raise InputError(f"hypotheses must be 6 or 3, not {hypotheses!r}.")
    check_settings(ess=ess)
    ess, x, y = ess or 1, str(x), str(y)  # A DataFrame's columns may be numbered.
    options["uses"] = [x, y]
    data = read(data, **options)
    x, y = data.find(x), data.find(y)
    if x == y:
        raise InputError(f"X and Y are both '{x}'. Name two different variables.")
    if hypotheses == 6 and (cells := len(data.states[x]) * len(data.states[y])) > MOST_CELLS:
        raise InputError(
            f"the table of '{x}' by '{y}' has {cells:,} cells, and six hypotheses allow {MOST_CELLS:,}. "
            "Merge some states, or use --hypotheses 3."
        )

    strata = stratify(data, x, y)
    cases = _cases(strata, data.cases)
    if len(strata.others) > 1:
        _log.info(f"The cases form {len(strata.others):,} strata, by what else was manipulated in them.")
    if cases["left_out"]:
        _log.info(f"Left out {cases['left_out']:,} cases that set both {x} and {y}.")
    relations = RELATIONS[: int(hypotheses)]
    possible = set(relations).intersection(*_possible_with_intents(data, x, y))
    belief = pair_belief(strata, [relation in possible for relation in RELATIONS], ess)
    posterior = {relation: float(p) for relation, p in zip(relations, belief.posterior, strict=False)}
    trials = tuple(trial for trial in (compliance(data, x, y), compliance(data, y, x)) if trial)

    observing: Floats = belief.y_observing_x
    manipulating: Floats | None = belief.y_manipulating_x
    if trials and trials[0].x == x:
        if not strata.observed[0].any() and trials[0].stratum == strata.others[0]:
            observing = posterior_mean(trials[0].counts.sum(axis=0), ess)
        if not strata.x_manipulated[0].any():
            manipulating = None

    def frame(table: Floats) -> pd.DataFrame:
        return pd.DataFrame(table, pd.Index(data.states[x], name=x), pd.Index(data.states[y], name=y))

    is_randomised = bool({x, y} & data.intents.keys())  # Then no other kind of case could add anything.
    summary = verdict(posterior, x, y, [] if is_randomised else _lacking(cases, x, y), sound=is_randomised)
    predictions = frame(observing), None if manipulating is None else frame(manipulating)
    return PairAnalysis(x, y, posterior, summary, *predictions, strata.others[0], cases, trials)


def _possible_with_intents(data: Dataset, x: str, y: str) -> list[set[str]]:
    """An intent has no causes, hidden or not."""
    return [
        {"unrelated", relation} for name, relation in ((x, "x_causes_y"), (y, "y_causes_x")) if name in data.intents
    ]


def _cases(strata: Strata, total: int) -> dict[str, int]:
    kinds = zip(Strata._fields[1:], strata[1:], strict=True)
    cases = {kind: 0 if tables is None else int(tables.sum()) for kind, tables in kinds}
    return cases | {"left_out": total - sum(cases.values())}


def _lacking(cases: dict[str, int], x: str, y: str) -> list[str]:
    kinds = {
        "observed cases": cases["observed"],
        f"cases that manipulate {x}": cases["x_manipulated"] + cases["x_assigned"],
        f"cases that manipulate {y}": cases["y_manipulated"] + cases["y_assigned"],
    }
    return [kind for kind, count in kinds.items() if not count]
