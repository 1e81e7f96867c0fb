"""Does X cause Y? From a pair's cases to its posterior, predictions and verdict."""

import logging
import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.data.regime import Regime
from cdmix.data.shifts import Shift, by_regime
from cdmix.effects.compliance import Compliance, compliance
from cdmix.effects.estimation.witnesses import Whole
from cdmix.effects.pair_analysis import PairAnalysis
from cdmix.effects.raw_difference import raw_difference
from cdmix.networks.relations import RELATIONS
from cdmix.posteriors.pair.default_model import default_belief
from cdmix.posteriors.pair.measured.model import measured_belief
from cdmix.posteriors.pair.measured.response import responses
from cdmix.posteriors.pair.measured.samples import measured_samples
from cdmix.posteriors.pair.paper_model import paper_belief
from cdmix.posteriors.pair.prior import log_prior, possible_causes
from cdmix.posteriors.pair.samples import KINDS, gatherings, in_strata, pair_samples
from cdmix.posteriors.pair.strata import stratify
from cdmix.posteriors.pair.three_hypotheses import PairBelief
from cdmix.posteriors.pair.verdict import verdict
from cdmix.runtime.arrays import Floats
from cdmix.scores.dirichlet import posterior_mean

_log = logging.getLogger(__name__)


class _Findings(NamedTuple):
    belief: PairBelief
    levels: Sequence[str]  # Of X, for the rows of the predictions.
    shifted: Sequence[list[Regime]] = ([], [])  # For X, and for Y.
    trials: tuple[Compliance, ...] = ()


def analyse_pair(
    data: Dataset,
    x: str,
    y: str,
    hypotheses: int,
    paper: bool,
    structure_prior: str,
    ess: float,
    whole: Whole | None = None,
) -> PairAnalysis:
    import pandas as pd

    if paper:
        data.select([x, y]).require_discrete("`model='paper'`")
    ways = gatherings(data.pooled() if paper else data, x, y)[1]
    strata = in_strata(ways, lambda _: False)
    stratum, first = next(iter(strata.items()))
    cases = {kind: sum(way.cases for way in ways if way.kind == kind) for kind in KINDS}
    cases["left_out"] = data.cases - sum(cases.values())
    if len(strata) > 1:
        _log.info(f"The cases form {len(strata):,} strata, by what else was manipulated in them.")
    if cases["left_out"]:
        _log.info(f"Left out {cases['left_out']:,} cases that set both {x} and {y}.")

    # An intent has no causes, hidden or not. Nor has a variable that was set in every case.
    causes = {role: possible_causes(cases, role) for role in "xy" if not paper}
    for role, name in ("x", x), ("y", y):
        if name in data.intents:
            causes[role] = "none"
        elif causes.get(role) == "any" and _varies_only_if_set(data, name):
            causes[role] = "idle"
    prior = log_prior(hypotheses, structure_prior, causes)
    measured = x in data.values or y in data.values
    belief, levels, shifted, trials = (
        _measured(data, x, y, prior) if measured else _counted(data, x, y, prior, paper, ess)
    )
    shifts = [Shift(name, regime) for name, found in zip((x, y), shifted, strict=True) for regime in found]
    posterior = {relation: float(p) for relation, p in zip(RELATIONS[:hypotheses], belief.posterior, strict=False)}

    observing: Floats = belief.y_observing_x
    manipulating: Floats | None = belief.y_manipulating_x
    kinds = {joined[0].kind for joined in first}
    if trials and trials[0].x == x and "observed" not in kinds and trials[0].stratum == stratum:
        observing = posterior_mean(trials[0].counts.sum(axis=0), ess)
    if cases["x_assigned"] and "x_manipulated" not in kinds:
        manipulating = None

    def frame(table: Floats) -> pd.DataFrame:
        return pd.DataFrame(table, pd.Index(levels, name=x), pd.Index(data.states.get(y, ["mean"]), name=y))

    raw, raw_reverse = (None, None) if paper else (raw_difference(data, x, y, whole), raw_difference(data, y, x, whole))
    is_randomised = not {"none", "idle"}.isdisjoint(causes.values())
    # In a trial, no other kind of case could add anything.
    lacking = [] if is_randomised or "hidden" in causes.values() else _lacking(cases, x, y, bool(raw or raw_reverse))
    worded = partial(verdict, x=x, y=y, lacking=lacking, sound=is_randomised)
    seen, set_ = frame(observing), None if manipulating is None else frame(manipulating)
    details = stratum, cases, trials, by_regime(shifts), y in data.values
    return PairAnalysis(x, y, posterior, worded(posterior), worded, seen, set_, *details, raw_difference=raw)


def _varies_only_if_set(data: Dataset, name: str) -> bool:
    left_alone = data.column(name)[data.measured(name) & ~data.manipulated(name)]
    return bool(data.varies[data.index[name]] and len(left_alone) and np.ptp(left_alone) == 0)


def _counted(data: Dataset, x: str, y: str, prior: Floats, paper: bool, ess: float) -> _Findings:
    trials = tuple(trial for trial in (compliance(data, x, y), compliance(data, y, x)) if trial)
    if paper:
        return _Findings(paper_belief(stratify(data, x, y), prior, ess), data.states[x], trials=trials)
    belief, *shifted = default_belief(pair_samples(data, x, y), (len(data.states[x]), len(data.states[y])), prior, ess)
    return _Findings(belief, data.states[x], shifted, trials)


def _measured(data: Dataset, x: str, y: str, prior: Floats) -> _Findings:
    belief = measured_belief(list(measured_samples(data, x, y).values()), prior)
    levels, *tables = responses(data, x, y, belief)
    labels = data.states.get(x) or _labels(levels)
    return _Findings(PairBelief(list(belief.posterior), *tables), labels, (belief.x_shifts, belief.y_shifts))


def _labels(values: Floats) -> list[str]:
    """With digits enough to tell the values, and the steps between them, apart."""
    spread = np.abs(values).max() / np.diff(values).min() if len(values) > 1 else 1e3
    digits = 3 + max(0, math.ceil(math.log10(spread)))
    return [str(float(f"{value:.{digits}g}")).removesuffix(".0") for value in values]


def _lacking(cases: dict[str, int], x: str, y: str, has_trial: bool) -> list[str]:
    """The outcome of a trial, such as death, is seldom something to manipulate."""
    kinds = {
        "observed cases": cases["observed"],
        f"cases that manipulate {x}": cases["x_manipulated"] + cases["x_assigned"],
        f"cases that manipulate {y}": cases["y_manipulated"] + cases["y_assigned"],
    }
    return [kind for kind, count in kinds.items() if not count and (kind == "observed cases" or not has_trial)]
