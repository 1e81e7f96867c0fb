"""One variable given its parents, as a table whose thin rows lean on a logistic regression."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.dirichlet import conditional

_MOST_SWEEPS = 100
_SETTLED = 1e-3  # In log odds.


class AdditiveFit(NamedTuple):
    """Multinomial logistic regression on factors. Levels are given as an array for each factor, and these broadcast."""

    margin: Floats
    effects: list[Floats]  # For each factor, the log odds that each [level, state] adds.
    cases: list[Floats]  # For each factor, at each level.
    dispersion: float  # One over the cases that the fit would be worth to a row, if it were known exactly.

    @classmethod
    def of(cls, levels: Sequence[Ints], sizes: Sequence[int], counts: Floats, ess: float) -> Self:
        """Fit the [row, state] counts by iterative proportional fitting. Each level has `ess` cases of no effect."""
        totals, states = counts.sum(axis=1), counts.shape[1]
        margin = conditional(counts.sum(axis=0) + ess / states)
        cells = [(level[:, None] * states + np.arange(states)).ravel() for level in levels]

        def by_level(factor: int, table: Floats) -> Floats:
            return np.bincount(cells[factor], table.ravel(), sizes[factor] * states).reshape(-1, states).astype(float)

        observed = [by_level(factor, counts) for factor in range(len(levels))]
        effects, fitted = [np.zeros_like(each) for each in observed], totals[:, None] * margin
        for _ in range(_MOST_SWEEPS if len(levels) > 1 else 0):  # One factor would only repeat the table.
            moved = 0.0
            for factor, effect in enumerate(effects):
                prior = ess * conditional(margin * np.exp(effect))
                ratio = (observed[factor] + ess * margin) / (by_level(factor, fitted) + prior)
                effect += np.log(ratio)
                fitted = totals[:, None] * conditional(fitted * ratio[levels[factor]])
                moved = max(moved, float(np.abs(np.log(ratio)).max()))
            if moved < _SETTLED:
                break
        fit = cls(margin, effects, [each.sum(axis=1) for each in observed], np.inf)
        return fit._replace(dispersion=fit._dispersion(levels, counts)) if len(levels) > 1 and len(counts) else fit

    def predicted(self, levels: Sequence[Ints]) -> Floats:
        logs = sum((effect[level] for effect, level in zip(self.effects, levels, strict=True)), np.log(self.margin))
        return conditional(np.exp(logs - logs.max(axis=-1, keepdims=True)))

    def lent(self, levels: Sequence[Ints], own: Floats) -> Floats:
        """The cases that the other rows are worth to rows that have `own` cases."""
        others = np.maximum(self._worth(levels) - own, 1e-100)
        return np.asarray(1 / (1 / others + self.dispersion))

    def _worth(self, levels: Sequence[Ints]) -> Floats:
        """The cases that would pin a row down as well as the fit does. It is exact where factors are independent."""
        whole = 1 / max(self.cases[0].sum(), 1e-100)
        parts = (1 / cases.clip(1e-100)[level] - whole for cases, level in zip(self.cases, levels, strict=True))
        return np.asarray(1 / sum(parts, whole))

    def _dispersion(self, levels: Sequence[Ints], counts: Floats) -> float:
        """From the rows' squared errors beyond chance. A likelihood would flatten a row with one common state."""
        totals, predicted = counts.sum(axis=1), self.predicted(levels)
        free = (1 - totals / self._worth(levels)).clip(0)
        chance = free * (1 - (predicted**2).sum(axis=1))
        errors = ((counts - totals[:, None] * predicted) ** 2).sum(axis=1) / totals
        doubt = chance.sum() / np.sqrt(2 * max(free.sum(), 1))  # Half a standard error, so that none is ruled out.
        share = (max(errors.sum() - chance.sum(), 0) + doubt + 1e-100) / max(chance @ (totals - 1), 1e-100)
        return float(share / (1 - share)) if share < 1 else np.inf
