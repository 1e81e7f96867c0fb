"""Variables that work differently in a regime that did not target them."""

from collections.abc import Iterable
from typing import NamedTuple

from cdmix.data.regime import Regime
from cdmix.runtime.names import listed

_MOST_NAMED = 3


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
    named = [f"{listed(names)} ({regime})" for regime, names in by_regime(shifts).items()]
    more = f"; and in {len(named) - _MOST_NAMED:,} more regimes" * (len(named) > _MOST_NAMED)
    note = (
        f"Some variables work differently in some regimes: {'; '.join(named[:_MOST_NAMED])}{more}. "
        "Another population, an off-target effect or a hidden cause can do that."
    )
    return [note] * bool(named)
