"""Does X cause Y? From a pair's cases to its posterior, predictions and verdict."""

import logging
from functools import partial

from cdmix.data.dataset import Dataset
from cdmix.data.shifts import Shift, by_regime
from cdmix.effects.compliance import compliance
from cdmix.effects.pair_analysis import PairAnalysis
from cdmix.effects.raw_difference import raw_difference
from cdmix.networks.relations import RELATIONS
from cdmix.posteriors.pair.default_model import default_belief
from cdmix.posteriors.pair.paper_model import paper_belief
from cdmix.posteriors.pair.prior import log_prior, possible_causes
from cdmix.posteriors.pair.samples import KINDS, pair_samples
from cdmix.posteriors.pair.strata import stratify
from cdmix.posteriors.pair.verdict import verdict
from cdmix.runtime.arrays import Floats
from cdmix.scores.dirichlet import posterior_mean

_log = logging.getLogger(__name__)


def analyse_pair(
    data: Dataset, x: str, y: str, hypotheses: int, paper: bool, structure_prior: str, ess: float
) -> PairAnalysis:
    import pandas as pd

    strata = pair_samples(data.pooled() if paper else data, x, y)
    stratum, first = next(iter(strata.items()))
    cases = dict.fromkeys(KINDS, 0)
    for samples in strata.values():
        for sample in samples:
            cases[sample.kind] += int(sample.arms.sum())
    cases["left_out"] = data.cases - sum(cases.values())
    if len(strata) > 1:
        _log.info(f"The cases form {len(strata):,} strata, by what else was manipulated in them.")
    if cases["left_out"]:
        _log.info(f"Left out {cases['left_out']:,} cases that set both {x} and {y}.")

    # An intent has no causes, hidden or not. Nor has a variable that was set in every case.
    causes = {role: possible_causes(cases, role) for role in "xy" if not paper}
    causes |= {role: "none" for role, name in (("x", x), ("y", y)) if name in data.intents}
    prior = log_prior(hypotheses, structure_prior, causes)
    if paper:
        belief, shifts = paper_belief(stratify(data, x, y), prior, ess), []
    else:
        belief, *regimes = default_belief(strata, (len(data.states[x]), len(data.states[y])), prior, ess)
        shifts = [Shift(name, regime) for name, found in zip((x, y), regimes, strict=True) for regime in found]
    posterior = {relation: float(p) for relation, p in zip(RELATIONS[:hypotheses], belief.posterior, strict=False)}
    trials = tuple(trial for trial in (compliance(data, x, y), compliance(data, y, x)) if trial)

    observing: Floats = belief.y_observing_x
    manipulating: Floats | None = belief.y_manipulating_x
    if trials and trials[0].x == x:
        kinds = {sample.kind for sample in first}
        if "observed" not in kinds and trials[0].stratum == stratum:
            observing = posterior_mean(trials[0].counts.sum(axis=0), ess)
        if "x_manipulated" not in kinds:
            manipulating = None

    def frame(table: Floats) -> pd.DataFrame:
        return pd.DataFrame(table, pd.Index(data.states[x], name=x), pd.Index(data.states[y], name=y))

    raw, raw_reverse = (None, None) if paper else (raw_difference(data, x, y), raw_difference(data, y, x))
    is_randomised = "none" in causes.values()
    # In a trial, no other kind of case could add anything.
    lacking = [] if is_randomised or "hidden" in causes.values() else _lacking(cases, x, y, bool(raw or raw_reverse))
    worded = partial(verdict, x=x, y=y, lacking=lacking, sound=is_randomised)
    predictions = frame(observing), None if manipulating is None else frame(manipulating)
    details = stratum, cases, trials, by_regime(shifts)
    return PairAnalysis(x, y, posterior, worded(posterior), worded, *predictions, *details, raw_difference=raw)


def _lacking(cases: dict[str, int], x: str, y: str, has_trial: bool) -> list[str]:
    """The outcome of a trial, such as death, is seldom something to manipulate."""
    kinds = {
        "observed cases": cases["observed"],
        f"cases that manipulate {x}": cases["x_manipulated"] + cases["x_assigned"],
        f"cases that manipulate {y}": cases["y_manipulated"] + cases["y_assigned"],
    }
    return [kind for kind, count in kinds.items() if not count and (kind == "observed cases" or not has_trial)]
