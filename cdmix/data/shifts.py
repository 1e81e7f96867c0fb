"""Variables that work differently in a regime that did not target them."""

from collections.abc import Iterable
from typing import NamedTuple

from cdmix.data.regime import Regime
from cdmix.runtime.names import listed

_MOST_NAMED = 2  # Regimes. Past that, the note gives counts.


class Shift(NamedTuple):
    variable: str
    regime: Regime


def by_regime(shifts: Iterable[Shift]) -> dict[str, list[str]]:
    """The form in which results give them: the name of each regime that has any, with its variables."""
    found: dict[str, list[str]] = {}
    for variable, regime in sorted(shifts, key=lambda shift: (shift.regime.sort_key(), shift.variable)):
        found.setdefault(str(regime), []).append(variable)
    return found


def shift_notes(shifts: Iterable[Shift]) -> list[str]:
    found = by_regime(shifts)
    named = "; ".join(f"{listed(names)} ({regime})" for regime, names in found.items())
    if len(found) > _MOST_NAMED:
        variables = sorted({name for names in found.values() for name in names})
        named = f"{listed(variables, 4)}, in {len(found):,} conditions or batches (`shifts` in the JSON of `learn`)"
    note = (
        f"Some variables work differently where they were not targeted: {named}. "
        "Look for off-target effects, hidden causes or a change of population."
    )
    return [note] * bool(found)
