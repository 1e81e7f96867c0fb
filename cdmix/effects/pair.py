"""Does X cause Y? The analysis behind `cdmix pair`."""

import logging

from cdmix.data.dataset import Dataset
from cdmix.effects.compliance import compliance
from cdmix.effects.pair_analysis import PairAnalysis
from cdmix.networks.relations import RELATIONS
from cdmix.posteriors.pair.belief import pair_belief
from cdmix.posteriors.pair.confounded.evidence import MOST_CELLS
from cdmix.posteriors.pair.strata import Strata, stratify
from cdmix.posteriors.pair.verdict import verdict
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.scores.dirichlet import posterior_mean

_log = logging.getLogger(__name__)


def analyse_pair(data: Dataset, x: str, y: str, hypotheses: int, ess: float) -> PairAnalysis:
    import pandas as pd

    if hypotheses == 6 and (cells := len(data.states[x]) * len(data.states[y])) > MOST_CELLS:
        raise InputError(
            f"the table of '{x}' by '{y}' has {cells:,} cells, and six hypotheses allow {MOST_CELLS:,}. "
            "Merge some states, or use `hypotheses=3`."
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
