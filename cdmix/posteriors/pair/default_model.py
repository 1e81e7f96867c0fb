"""A pair under the default model, in which effects may be small, manipulations soft, and populations different."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from cdmix.data.regime import Regime
from cdmix.posteriors.pair.association import LARGE, association_within, difference, response
from cdmix.posteriors.pair.populations import Mechanism, differs, grouped, mechanism, mixture, shifted_regimes
from cdmix.posteriors.pair.samples import Sample, Samples
from cdmix.posteriors.pair.soft import lingering
from cdmix.posteriors.pair.strata import over_strata
from cdmix.posteriors.pair.three_hypotheses import PairBelief
from cdmix.runtime.arrays import Floats
from cdmix.scores.dirichlet import conditional

# For each of the RELATIONS, how Y comes about: with no part for X, as its effect, or as its confounded effect.
ALONE, EFFECT, CONFOUNDED_EFFECT = range(3)
Y_ROLES = [EFFECT, ALONE, ALONE, CONFOUNDED_EFFECT, ALONE, ALONE]
X_ROLES = [ALONE, EFFECT, ALONE, ALONE, CONFOUNDED_EFFECT, ALONE]
_EXPERIMENTS = "x_manipulated", "x_assigned"
# The prior probability that Y keeps its margin when a confounded cause is set to its usual mixture of states.
_SAME_MARGIN = 0.3


class _Side(NamedTuple):
    """What one stratum says of Y. Its mirror image says the same of X."""

    samples: list[Sample]  # Those that did not set Y.
    roles: list[Mechanism]
    lingering: float  # The evidence, from those that did, if something that causes Y is linked to X.


def default_belief(
    strata: Samples, shape: tuple[int, int], log_prior: Floats, ess: float
) -> tuple[PairBelief, list[Regime], list[Regime]]:
    """The belief, and the regimes in which X, and Y, work differently from the first of their stratum."""
    hidden = bool(np.isfinite(log_prior[3:]).any())
    xs = [_side([sample.mirrored() for sample in samples], ess) for samples in strata.values()]
    ys = [_side(samples, ess) for samples in strata.values()]
    evidence = np.array([_evidence(x, y, hidden, ess) for x, y in zip(xs, ys, strict=True)])
    posterior = softmax(log_prior + over_strata(evidence.T))
    x_shifts, y_shifts = (
        [regime for side in sides for regime in _shifted(side, np.bincount(roles, posterior).astype(float), ess)]
        for sides, roles in ((xs, X_ROLES), (ys, Y_ROLES))
    )
    return PairBelief(list(posterior), *_predictions(ys[0], posterior, shape, ess)), x_shifts, y_shifts


def _side(samples: Sequence[Sample], ess: float) -> _Side:
    natural = [sample for sample in samples if not sample.kind.startswith("y_")]
    kinds = {sample.kind for sample in natural}
    alone = mechanism(natural, ess, caused=False)
    effect = confounded = mechanism(natural, ess, caused=True, apart=["x_assigned"])
    if "x_assigned" in kinds and len(kinds) > 1:  # Assignment may well leave Y's margin much as it was.
        effect = confounded = mixture(effect, mechanism(natural, ess, caused=True), 0.5)
    if {"observed", "x_manipulated"} <= kinds:
        seen, set_ = (grouped(natural, alone.grouping, kind) for kind in ("observed", "x_manipulated"))
        links = association_within(seen, ess) + association_within(set_, ess, LARGE)
        same_margin = alone._replace(log_evidence=alone.log_evidence + links)
        x_moved = difference(np.array([np.sum(tables, axis=(0, 2)) for tables in (seen, set_)]), ess)
        misfit = _beyond_confounding(np.sum(seen, axis=0), np.sum(set_, axis=0))
        own_response = mechanism(natural, ess, caused=True, apart=_EXPERIMENTS, misfit=misfit)
        share = _SAME_MARGIN * max(expit(-x_moved), 1e-300)
        confounded = mixture(own_response, same_margin, share)
    observed = sum((sample.table for sample in natural if sample.kind == "observed"), np.zeros(()))
    tables = [sample.table.astype(float) for sample in samples if sample.kind == "y_manipulated"]
    soft = sum(lingering(table, np.broadcast_to(observed, table.shape), ess) for table in tables)
    return _Side(natural, [alone, effect, confounded], soft)


def _beyond_confounding(seen: Floats, set_: Floats) -> float:
    """Half the squared z by which the tables break P(y | manip(x)) >= P(x, y), which holds in any one population."""
    arms, joint = set_.sum(axis=1, keepdims=True).clip(1), seen / seen.sum()
    shortfall = (joint - set_ / arms).clip(0) * set_.any(axis=1, keepdims=True)
    pooled = (seen + set_ + 0.5) / (seen.sum() + arms + 1)
    return float((shortfall**2 / (pooled * (1 - pooled) * (1 / arms + 1 / seen.sum()))).max() / 2)


def _evidence(x: _Side, y: _Side, hidden: bool, ess: float) -> Floats:
    """The log evidence for each of the RELATIONS."""
    # Observed samples come first on both sides, and are one population only if they are so for both variables.
    observed = [sample for sample in y.samples if sample.kind == "observed"]
    both = list(zip(x.roles[ALONE].grouping, y.roles[ALONE].grouping, strict=False))[: len(observed)]
    shared_cause = association_within(grouped(observed, both, "observed"), ess) + x.lingering + y.lingering
    evidence = np.array([y.lingering, x.lingering, 0.0, y.lingering, x.lingering, shared_cause])
    evidence += [x.roles[a].log_evidence + y.roles[b].log_evidence for a, b in zip(X_ROLES, Y_ROLES, strict=True)]
    for side in (x, y) if hidden else ():
        # A link between compliance and outcome shows that the pair is related, but not how.
        arms = [arm.astype(float) for sample in side.samples if sample.kind == "x_assigned" for arm in sample.arms]
        evidence[[0, 1, 3, 4, 5]] += np.logaddexp(0, association_within(arms, ess)) - math.log(2)
    return evidence


def _shifted(side: _Side, roles: Floats, ess: float) -> list[Regime]:
    return shifted_regimes(side.samples, side.roles, roles, partial(differs, ess=ess))


def _predictions(y: _Side, posterior: Floats, shape: tuple[int, int], ess: float) -> tuple[Floats, Floats]:
    """P(Y | X) and P(Y | manip(X)) in the first sample's population, by Equation 10."""
    first = [sample for sample, group in zip(y.samples, y.roles[ALONE].grouping, strict=True) if group == 0]
    margin = conditional(np.sum([np.full(shape[1], ess / shape[1]), *(one.table.sum(axis=0) for one in first)], axis=0))
    alone = np.broadcast_to(margin, shape)

    def estimate(role: int, *kinds: str) -> Floats:
        tables = grouped(y.samples, y.roles[role].grouping, *kinds)
        return response(tables, margin, ess) if tables else alone

    effect = estimate(EFFECT, "observed", "x_manipulated")
    seen, set_ = estimate(CONFOUNDED_EFFECT, "observed"), estimate(CONFOUNDED_EFFECT, "x_manipulated")
    observing, manipulating = [effect, seen, alone, seen, seen, seen], [effect, alone, alone, set_, alone, alone]
    return np.tensordot(posterior, observing, 1), np.tensordot(posterior, manipulating, 1)
