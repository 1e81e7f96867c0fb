"""HITON's last step: drop each member of the blanket that a cross-validated model does as well without."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from cdmix.constraint.local.result import Neighbourhood
from cdmix.counting.features import features
from cdmix.counting.subsample import unit_rows
from cdmix.data.dataset import Dataset
from cdmix.regression.terms import bends
from cdmix.runtime.arrays import Floats, Ints, distinct_rows
from cdmix.runtime.progress import Progress

FOLDS = 5
_CASES_IN_LEAF = 10
_BENDS = 2
_ROUNDING = 1e-12


class _Cases(NamedTuple):
    """The distinct cases, sorted, so that neither the order of rows nor their being given as counts can matter."""

    features: dict[str, NDArray[np.bool_]]  # A column for each state, and one for having been manipulated.
    classes: Ints
    in_fold: Ints  # (folds, distinct cases): how many of each.

    @classmethod
    def of(cls, data: Dataset, target: str, names: list[str], seed: int) -> Self:
        weights = np.ones(data.rows, np.int64) if data.weights is None else data.weights
        rows = ~data.manipulated(target) & (weights > 0)
        # A manipulated effect says nothing of the target, so the classifier is told which values were set.
        columns = [2 * data.column(name).astype(">u2") + data.manipulated(name) for name in (target, *names)]
        table = np.array(columns, ">u2").T[rows]
        first, inverse = distinct_rows(table)
        distinct, counts = table[first].T, np.bincount(inverse, weights[rows]).astype(np.int64)
        features = {
            name: np.column_stack([column[:, None] // 2 == np.unique(column // 2), column % 2 == 1])
            for name, column in zip(names, distinct[1:], strict=True)
        }
        in_fold = np.random.default_rng(seed).multinomial(counts, [1 / FOLDS] * FOLDS).T
        return cls(features, distinct[0].astype(np.int64) // 2, in_fold)

    def loss(self, names: Collection[str]) -> float:
        """The mean Brier score of held-out cases. Accuracy would see no use in anything that predicts a rare class."""
        constant = np.zeros((len(self.classes), 1), np.float32)
        features, total = np.hstack([constant, *(self.features[name] for name in names)]), 0.0
        for held_out in self.in_fold:
            training = self.in_fold.sum(axis=0) - held_out
            tree = DecisionTreeClassifier(
                min_weight_fraction_leaf=min(0.5, _CASES_IN_LEAF / training.sum()), random_state=0
            )
            chances = tree.fit(features, self.classes, training).predict_proba(features)
            total += held_out @ ((chances - (self.classes[:, None] == tree.classes_)) ** 2).sum(axis=1)
        return float(total / self.in_fold.sum())


class _Measurements(NamedTuple):
    """Where there are measurements, least squares on splines predicts far better than a tree."""

    features: dict[str, Floats]  # By [column, row].
    target: Floats  # By [column, row]: the measurement, or indicators of states.
    in_fold: Ints  # (folds, rows)

    @classmethod
    def of(cls, data: Dataset, target: str, names: list[str], seed: int) -> Self:
        weights = np.ones(data.rows, np.int64) if data.weights is None else data.weights
        rows = np.flatnonzero(~data.manipulated(target) & (weights > 0))
        rows = rows[np.lexsort([data.column(name)[rows] for name in (target, *names)])]
        columns = {}
        for name in names:
            own, was_set = features(data, name)[:, rows], data.manipulated(name)[rows]
            own = unit_rows(own - own.mean(axis=1, keepdims=True))
            curves = [bends(own[0], _BENDS)] if name in data.values else []
            columns[name] = unit_rows(np.vstack([own, *curves, *([was_set, own * was_set] if was_set.any() else [])]))
        in_fold = np.random.default_rng(seed).multinomial(weights[rows], [1 / FOLDS] * FOLDS).T
        predicted = features(data, target)[:, rows]
        return cls(columns, unit_rows(predicted - predicted.mean(axis=1, keepdims=True)), in_fold)

    def loss(self, names: Collection[str]) -> float:
        """The squared error of held-out cases."""
        columns, total = np.vstack([np.ones(self.target.shape[1]), *(self.features[name] for name in names)]), 0.0
        for held_out in self.in_fold:
            training = np.sqrt(self.in_fold.sum(axis=0) - held_out)
            slopes = np.linalg.lstsq((columns * training).T, (self.target * training).T)[0]
            total += ((self.target - slopes.T @ columns) ** 2).sum(axis=0) @ held_out
        return float(total)


def prune(blanket: Neighbourhood, data: Dataset, seed: int, progress: Progress) -> Neighbourhood:
    """Try without each member, the most weakly associated first. Members that were never tested stay."""
    tested = sorted((-member.log_p, member.name) for member in blanket.members if member.log_p is not None)
    required = [member.name for member in blanket.members if member.log_p is None and member.oriented_by]
    kept = sorted([*required, *(name for _, name in tested)])
    if not tested:
        return blanket
    observed = sum(cases for regime, cases in data.regime_cases.items() if blanket.target not in regime.targets)
    if observed < FOLDS * _CASES_IN_LEAF:
        note = f"Too few cases ({observed}) left {blanket.target} unmanipulated for a classifier, so all are kept."
        return replace(blanket, notes=(*blanket.notes, note))
    kind = _Measurements if data.values.keys() & {blanket.target, *kept} else _Cases
    cases, dropped = kind.of(data, blanket.target, kept, seed), set()
    least = cases.loss(kept)
    for done, (_, name) in enumerate(tested, 1):
        others = [other for other in kept if other != name]
        if (loss := cases.loss(others)) <= least + _ROUNDING:
            kept, least = others, loss
            dropped.add(name)
        progress(done, len(tested))
    return replace(
        blanket,
        members=tuple(member for member in blanket.members if member.name not in dropped),
        dropped=tuple(member for member in blanket.members if member.name in dropped),
    )
