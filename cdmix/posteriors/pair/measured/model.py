"""The posterior over a pair's relations, from associations within samples and from means between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from cdmix.counting.arms import IDLE, Arms
from cdmix.data.regime import Regime
from cdmix.networks.relations import UNRELATED
from cdmix.posteriors.pair.default_model import ALONE, X_ROLES, Y_ROLES
from cdmix.posteriors.pair.measured.association import Slope, association, linear_association, mixed
from cdmix.posteriors.pair.measured.means import means
from cdmix.posteriors.pair.measured.samples import Sample
from cdmix.posteriors.pair.populations import SHIFT, Mechanism, mixture, shifted_regimes
from cdmix.posteriors.pair.strata import over_strata
from cdmix.runtime.arrays import Floats

# Prior probabilities for a manipulation that leaves a measurement varying. It changed what the variable does but not
# what is measured, as an inhibitor can. It left the variable following its causes, if it moved the mean and if not.
_MISLEADING, _SOFT_IF_MOVED, _SOFT_IF_NOT = 0.3, 0.5, expit(-IDLE)
_UNSEEN = 0.15  # The prior probability that its measured level says nothing of its activity in any case.
_OTHER_SLOPE = 0.03  # The prior probability that an experiment's population responds differently.


class Side(NamedTuple):
    """What one stratum says of Y, and what the cases that set X say of the link. Its mirror image does the reverse."""

    samples: list[Sample]  # Those that did not set Y.
    roles: list[Mechanism]  # As in `default_model`.
    faithful: Floats  # By role: the probability that X's values in the cases that set it are those that acted.
    lingering: float  # The evidence, from those cases, if Y is linked only to the causes of X.
    unseen: float | None  # The log Bayes factor for an effect that X's measurement never shows, if it may mislead.


class MeasuredBelief(NamedTuple):
    posterior: Floats
    y: Side  # Of the first stratum.
    x_shifts: list[Regime]
    y_shifts: list[Regime]


def measured_belief(strata: Sequence[list[Sample]], log_prior: Floats) -> MeasuredBelief:
    xs, ys = [_side([one.mirrored() for one in samples]) for samples in strata], list(map(_side, strata))
    evidence = np.array([_evidence(*parts, log_prior) for parts in zip(strata, xs, ys, strict=True)])
    total = over_strata(evidence.T)
    for sides, roles in (xs, X_ROLES), (ys, Y_ROLES):
        if unseen := [side.unseen for side in sides if side.unseen is not None]:
            for relation in np.flatnonzero(np.not_equal(roles, ALONE)):
                total[relation] = mixed((1 - _UNSEEN, total[relation]), (_UNSEEN, total[UNRELATED] + sum(unseen)))
    posterior = softmax(log_prior + total)
    x_shifts, y_shifts = (
        [regime for side in sides for regime in _shifted(side, np.bincount(roles, posterior).astype(float))]
        for sides, roles in ((xs, X_ROLES), (ys, Y_ROLES))
    )
    return MeasuredBelief(posterior, ys[0], x_shifts, y_shifts)


def of_kind(samples: Sequence[Sample], kind: str) -> list[Sample]:
    return [sample for sample in samples if sample.kind == kind]


def _evidence(samples: list[Sample], x: Side, y: Side, log_prior: Floats) -> Floats:
    """The log evidence for each of the RELATIONS."""
    linked = association(of_kind(samples, "observed"))
    if np.isfinite(log_prior[3:]).any():  # A link between compliance and outcome shows a relation, but not which.
        linked += mixed((0.5, 0), (0.5, association([one for one in samples if one.kind.endswith("assigned")])))
    evidence = np.full(len(X_ROLES), linked)
    for side, roles in (x, X_ROLES), (y, Y_ROLES):
        evidence += [side.roles[role].log_evidence + side.lingering * (role == ALONE) for role in roles]
    evidence[UNRELATED] = x.roles[ALONE].log_evidence + y.roles[ALONE].log_evidence
    return evidence


def _side(samples: list[Sample]) -> Side:
    natural = [one for one in samples if not one.kind.startswith("y_")]
    seen, set_, assigned = (of_kind(natural, kind) for kind in ("observed", "x_manipulated", "x_assigned"))
    alone = means(natural)
    if not natural:
        return Side(natural, [alone] * 3, np.ones(3), 0.0, None)
    like, link = natural[0], association(set_)
    # Who complies may be confounded with the outcome, so only the assignment is used.
    arms, outcomes = [one.arms for one in assigned], [one.y.deviations for one in assigned]
    shown = link + linear_association(arms, outcomes, [one.weights for one in assigned])
    observed, experimental = Slope.within(seen, like), Slope.within(set_, like)
    both = Slope(*map(np.add, observed, experimental, strict=True))
    agreement = mixed((1 - _OTHER_SLOPE, observed.agreement(experimental)), (_OTHER_SLOPE, 0))
    can_mislead = any(one.x.measured and not one.x.held for one in set_)
    roles, faithful = [alone], [1.0]
    for slope, own, extra in (both, observed, agreement), (experimental, Slope.within([], like), 0.0):
        role, share = _plus(means(natural, slope, ["x_assigned"]), shown + extra), 1.0
        if can_mislead:
            misled = _plus(means(natural, own, ["x_assigned", "x_manipulated"]), shown)
            trusted, role = role, mixture(role, misled, _MISLEADING)
            share = (1 - _MISLEADING) * np.exp(trusted.log_evidence - role.log_evidence)
        roles.append(role)
        faithful.append(share)
    unseen = means(natural, None, ["x_manipulated"]).log_evidence - alone.log_evidence if can_mislead else None
    return Side(natural, roles, np.array(faithful), _lingering(seen, set_, link), unseen)


def _lingering(seen: list[Sample], set_: list[Sample], link: float) -> float:
    """A soft manipulation may keep X's response to its causes, and only shift it."""
    if not (varied := [one for one in set_ if not one.x.held]):
        return 0.0
    before, during = [one.mirrored() for one in seen], [one.mirrored() for one in varied]
    if varied[0].x.measured:
        moved = 1 - np.prod([1 - means([*before, one]).shifted[1:].max() for one in during]) if seen else 1
        soft = _SOFT_IF_NOT + (_SOFT_IF_MOVED - _SOFT_IF_NOT) * max(0, moved - SHIFT) / (1 - SHIFT)
    else:
        codes, weights = np.hstack([one.x.values for one in varied]), np.hstack([one.weights for one in varied])
        soft = np.exp(Arms.of(np.bincount(codes.astype(int), weights)).soft)
    kept = Slope.within(before, during[0]).agreement(Slope.within(during, during[0]))
    return mixed((1 - soft, 0), (soft / 2, link), (soft / 2, link + kept))


def _plus(mechanism: Mechanism, evidence: float) -> Mechanism:
    return mechanism._replace(log_evidence=mechanism.log_evidence + evidence)


def _shifted(side: Side, roles: Floats) -> list[Regime]:
    return shifted_regimes(side.samples, side.roles, roles, lambda one, first: means([first, one]).shifted[1] > SHIFT)
