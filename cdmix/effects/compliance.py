"""What a trial with imperfect compliance shows about Y: the effect of assignment, and bounds on the effect of X."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cdmix.data.dataset import NOT_INTENDED, Dataset
from cdmix.effects.bounds import Bounds, trial_bounds
from cdmix.posteriors.pair.strata import stratify
from cdmix.runtime.arrays import Floats, Ints
from cdmix.scores.dirichlet import conditional

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Compliance:
    """A trial in which `intent` was meant to set `x`. Effects are differences from the first arm, or the first X."""

    intent: str
    x: str
    y: str
    arms: tuple[str, ...]
    x_states: tuple[str, ...]
    y_states: tuple[str, ...]
    stratum: tuple[str, ...]  # The other variables manipulated in these cases.
    counts: Ints  # Arm by X by Y.
    bounds: Bounds

    @property
    def y_given_assignment(self) -> Floats:
        return conditional(self.counts.sum(axis=1).astype(np.float64))

    @property
    def assignment_effect(self) -> Floats:
        """The intention-to-treat effect on the probability of each Y, a row for each arm."""
        return np.asarray(self.y_given_assignment - self.y_given_assignment[0])

    @property
    def assignment_error(self) -> Floats:
        """The standard error of `assignment_effect`."""
        variance = self.y_given_assignment * (1 - self.y_given_assignment) / self.counts.sum(axis=(1, 2))[:, None]
        return np.asarray(np.sqrt(variance + variance[0]) * (np.arange(len(self.arms)) > 0)[:, None])

    def tables(self) -> "dict[str, pd.DataFrame]":
        """The results as text, by title."""
        import pandas as pd

        def frame(name: str, rows: tuple[str, ...], form: str, pairs: Floats) -> "pd.DataFrame":
            cells = [[form.format(*values) for values in row] for row in pairs]
            return pd.DataFrame(cells, pd.Index(rows, name=name), pd.Index(self.y_states, name=self.y))

        also = f", with {' and '.join(self.stratum)} manipulated" if self.stratum else ""
        kind, span = "Bounds" if self.bounds.sharp else "Outer bounds", "{:.4f} to {:.4f}"
        effects = np.stack([self.assignment_effect, self.assignment_error], axis=-1)
        tables = {
            f"Effect of assignment on P({self.y}), against {self.intent}={self.arms[0]}{also}": frame(
                self.intent, self.arms[1:], "{:+.4f} (s.e. {:.4f})", effects[1:]
            ),
            f"{kind} on P({self.y}) when {self.x} is manipulated{also}": frame(
                self.x, self.x_states, span, self.bounds.response
            ),
            f"{kind} on the effect of {self.x} on P({self.y}), against {self.x}={self.x_states[0]}{also}": frame(
                self.x, self.x_states[1:], span, self.bounds.effect[1:]
            ),
        }
        return {title: table for title, table in tables.items() if len(table)}

    def to_json(self) -> dict[str, Any]:
        return {
            "intent": self.intent,
            "treatment": self.x,
            "outcome": self.y,
            "stratum": list(self.stratum),
            "given_assignment": _labelled(self.y_given_assignment, self.arms, self.y_states),
            "assignment_baseline": self.arms[0],
            "assignment_effect": _labelled(self.assignment_effect[1:], self.arms[1:], self.y_states),
            "assignment_standard_error": _labelled(self.assignment_error[1:], self.arms[1:], self.y_states),
            "response_bounds": _labelled(self.bounds.response, self.x_states, self.y_states),
            "treatment_baseline": self.x_states[0],
            "effect_bounds": _labelled(self.bounds.effect[1:], self.x_states[1:], self.y_states),
            "misfit": self.bounds.misfit,
            "sharp": self.bounds.sharp,
        }


def compliance(data: Dataset, x: str, y: str) -> Compliance | None:
    """Analyse the cases that were meant to set X. None if X has no intent, or if the intent always decided X."""
    strata = stratify(data, x, y)
    if strata.x_assigned is None or not strata.x_assigned.any():
        return None
    intent = next(intent for intent, target in data.intents.items() if target == x)
    stratum = int(strata.x_assigned.any(axis=(1, 2, 3)).argmax())
    tables = dict(zip(data.states[intent], strata.x_assigned[stratum], strict=True))
    # Observed cases are one more arm. They are the baseline only if there is no other to compare with.
    tables.pop(NOT_INTENDED, None)
    arms = {arm: table for arm, table in tables.items() if table.any()}
    if (observed := strata.observed[stratum]).any():
        arms = {NOT_INTENDED: observed} | arms if len(arms) == 1 else arms | {NOT_INTENDED: observed}
    counts = np.stack(list(arms.values()))
    bounds = trial_bounds(counts)
    if bounds.misfit:
        logging.getLogger(__name__).info(
            f"The trial breaks the instrumental inequalities, by {100 * bounds.misfit:.2g}% of its cases. That may be "
            f"chance, or '{intent}' may be linked to '{y}' other than through '{x}', which would void the bounds."
        )
    states = data.states[x], data.states[y]
    return Compliance(intent, x, y, tuple(arms), *states, strata.others[stratum], counts, bounds)


def _labelled(table: Floats, rows: tuple[str, ...], columns: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    return {row: dict(zip(columns, values, strict=True)) for row, values in zip(rows, table.tolist(), strict=True)}
