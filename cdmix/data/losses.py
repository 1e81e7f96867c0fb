"""Losing cells and cases on purpose, as real studies do by accident."""

import re
from collections.abc import Iterable
from numbers import Real

import numpy as np

from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Mask, doubled_ranks
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name, one_or_more, state_code

GAP_KINDS = ("mcar", "mar", "mnar")
_SPREAD = 0.8  # The highest values lose up to 1.8 times the share, and the lowest down to 0.2 times.
_STREAM = 0x6A95  # Keeps these draws apart from those that made the cases from the same seed.


def with_losses(
    data: Dataset, gaps: float = 0, gap_kind: str = "mcar", select: str | Iterable[str] = (), seed: int = 0
) -> Dataset:
    """A selected sample of complete cases, with a share of each variable's cells blank.

    A cell's chance of being lost depends on nothing ("mcar"), on its own value ("mnar"), or on another variable
    ("mar"), for which a fifth of the variables stay whole. Each of `select` is "Y=state:chance", "Y>number:chance" or
    "Y<number:chance", and gives the chance that such a case is kept.
    """
    gap_kind = find_name(str(gap_kind), GAP_KINDS, "a kind of gap")
    if not (isinstance(gaps, Real) and 0 <= float(gaps) < 1):
        raise InputError(f"`gaps=` is {gaps}. Give the share of cells to leave blank, from 0 to under 1.")
    rng = np.random.default_rng([seed, _STREAM])
    for rule in one_or_more(select):
        rows, chance = _meant(data, rule)
        data = data.take(~rows | (rng.random(data.rows) < chance))
        if not data.rows:
            raise InputError(f"`select=` '{rule}' kept no case. Raise the chance, or draw more cases.")
    if not gaps:
        return data
    names = [name for name in data.variables if name not in data.intents]
    causes = {name: name for name in names}
    if gap_kind == "mar":
        if len(names) < 2:
            raise InputError("`gap_kind='mar'` needs a second variable for the gaps to depend on.")
        whole = rng.choice(names, -(-len(names) // 5), replace=False).tolist()
        causes = {name: whole[rng.integers(len(whole))] for name in names if name not in whole}
    spread = 0 if gap_kind == "mcar" else _SPREAD * min(gaps, 1 - gaps)
    chances = {name: gaps + spread * _centred_ranks(data, cause) for name, cause in causes.items()}
    return data.changed(gaps={name: rng.random(data.rows) < chance for name, chance in chances.items()})


def _centred_ranks(data: Dataset, name: str) -> Floats:
    """With a mean of 0, and reaching 1 or -1."""
    ranks = doubled_ranks(data.column(name)) - data.rows
    return np.asarray(ranks / max(np.abs(ranks).max(), 1))


def _meant(data: Dataset, rule: str) -> tuple[Mask, float]:
    try:
        condition, _, typed = rule.rpartition(":")
        name, sign, value = re.split("([=<>])", condition, maxsplit=1)
        chance, limit = float(typed), 0 if sign == "=" else float(value)
    except ValueError:
        chance = -1
    if not 0 <= chance <= 1:
        raise InputError(f"`select=` is '{rule}'. Write Y=state:0.1 or Y>2.5:0.1, to keep a tenth of such cases.")
    name = data.find(name.strip())
    if (sign == "=") == (name in data.continuous):
        raise InputError(f"`select=` is '{rule}'. Use = for a discrete variable, and < or > for a continuous one.")
    column = data.column(name)
    if sign == "=":
        return column == state_code(name, data.states[name], value.strip()), chance
    return column > limit if sign == ">" else column < limit, chance
