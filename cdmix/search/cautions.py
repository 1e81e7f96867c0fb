"""Notes on learned arcs that may not be causal, which `learn`, `local` and `posterior` share."""

import math
from collections.abc import Mapping, Sequence

from cdmix.data.dataset import Dataset
from cdmix.data.intents import imperfect_intent
from cdmix.runtime.names import listed

Parents = Mapping[str, Sequence[str]]
SATURATION_REMEDY = "`max_parents=` rules such sets out."


def compliance_notes(data: Dataset) -> list[str]:
    meant = list(data.intents.values())
    return [
        f"Cases did not always comply with {intent}. If those that did differ in some unmeasured way, the arcs "
        f"into and out of {name} may be wrong. `cdmix pair` allows for that."
        for name in sorted(meant)
        if meant.count(name) == 1 and (intent := imperfect_intent(data, name))
    ]


def saturation_notes(data: Dataset, parents: Parents) -> list[str]:
    names = [name for name in data.variables if is_saturated(data, name, parents[name])]
    note = (
        f"The probable parents of {listed(names)} are so many that most cases are alone in their cells. "
        f"Those arcs reflect the prior, not the data. {SATURATION_REMEDY}"
    )
    return [note] * bool(names)


def is_saturated(data: Dataset, name: str, parents: Sequence[str]) -> bool:
    """Whether most cases are alone in their cells.

    Such a family predicts each case at chance, and Equation 8 charges nothing for its size. It can then outscore every
    small family of a variable whose states are about equally common.
    """
    half = unmanipulated_cases(data, name) / 2
    if not parents or math.prod(len(data.states[parent]) for parent in parents) <= half:
        return False
    from cdmix.counting.tables import family_counts  # It loads SciPy, which a search seldom needs.

    return bool((family_counts(data, name, parents).sum(axis=1) == 1).sum() > half)


def unmanipulated_cases(data: Dataset, name: str) -> int:
    return sum(cases for regime, cases in data.regime_cases.items() if name not in regime.targets)
