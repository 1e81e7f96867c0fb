"""The cases that made a manipulation, when it may have been soft and they may be from another population."""

import math
from collections.abc import Collection

import numpy as np

from cdmix.counting.tables import regime_tables
from cdmix.data.dataset import Dataset
from cdmix.data.shifts import Shift
from cdmix.effects.direct_cases import experiment_rows, matching, row_counts
from cdmix.effects.question import Question
from cdmix.posteriors.pair.association import association, raked
from cdmix.posteriors.pair.default_model import default_belief
from cdmix.posteriors.pair.prior import log_prior
from cdmix.posteriors.pair.samples import pair_samples
from cdmix.runtime.arrays import Floats, Mask
from cdmix.scores.design import with_trials_apart
from cdmix.scores.dirichlet import conditional

_CLEAR = math.log(10)  # A log Bayes factor.


def trusted_counts(
    data: Dataset, question: Question, ess: float, causes: Collection[str] = (), shifts: Collection[Shift] = ()
) -> Floats:
    """As `direct_counts`, without soft manipulations, and as they would be in the reference population.

    `causes` are the likely parents of the variables that are set.
    """
    rows, target = experiment_rows(data, question), question.target
    for name in question.do if rows.any() else ():
        for other in sorted({*causes, target} - {*question.do, *data.intents}):
            rows &= ~_still_caused(data, name, other, ess)[data.regime]
    if len(question.do) != 1 or not shifts:
        return row_counts(data, rows & matching(data, question.do), target)

    ((name, state),) = question.do.items()
    apart, code = with_trials_apart(data), data.states[name].index(state)
    shifted = np.array([any(shift.regime == regime for shift in shifts) for regime in apart.regimes])
    is_reference = ~shifted & [regime.observed for regime in apart.regimes]
    reference = row_counts(data, is_reference[apart.regime] & matching(data, question.given), name, target)
    experiments: dict[object, tuple[Floats, bool]] = {}
    for place in np.unique(apart.regime[rows]).tolist():
        table = row_counts(data, rows & (apart.regime == place), name, target)
        # Conditions of one batch that each set a single state are the arms of one experiment.
        key = place if _is_controlled(table) else apart.regimes[place].batch
        earlier, was_shifted = experiments.get(key, (0.0, False))
        experiments[key] = table + earlier, was_shifted or bool(shifted[place])
    tables = (_at_home(table, reference, ess) if moved else table for table, moved in experiments.values())
    return sum((table[code] for table in tables), np.zeros(len(data.states[target])))


def _still_caused(data: Dataset, name: str, other: str, ess: float) -> Mask:
    """The regimes that set a variable, and left it linked to another that it does not cause."""
    was_set = data.set_in[data.index[name]]
    linked = np.zeros(len(was_set), dtype=bool)
    if was_set.any() and not was_set.all():
        tables = regime_tables(data, [name, other])[was_set].astype(float)
        linked[was_set] = [association(table, ess) > _CLEAR for table in tables]
    if linked.any():
        belief = default_belief(pair_samples(data, name, other), tables.shape[1:], log_prior(6, "sparse", {}), ess)[0]
        linked &= belief.posterior[0] + belief.posterior[3] < 0.5
    return linked


def _is_controlled(table: Floats) -> bool:
    return bool(np.count_nonzero(table.any(axis=1)) > 1)


def _at_home(table: Floats, reference: Floats, ess: float) -> Floats:
    """A shifted experiment's X-by-Y table, with its odds ratios and the reference's margin of Y."""
    if not reference.any():
        return table
    if not _is_controlled(table):
        # A hidden cause could explain the change only if the observed cases show a link. Else it is the population.
        return table * (association(reference, ess) >= 0)
    margin = conditional(table.sum(axis=0) + ess / table.shape[1])
    return np.asarray(table.sum(axis=1, keepdims=True) * raked(conditional(table + ess * margin), reference, ess))
