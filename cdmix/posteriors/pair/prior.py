"""The prior over the ways in which a pair may be related."""

from collections.abc import Mapping

import numpy as np

from cdmix.networks.relations import RELATIONS
from cdmix.runtime.arrays import Floats


def possible_causes(cases: Mapping[str, int], role: str) -> str:
    """What could cause `x` or `y`, given the cases of each kind: `any`, a `hidden` reason to comply, or `none`."""
    manipulated, assigned = cases[f"{role}_manipulated"], cases[f"{role}_assigned"]
    if not 0 < manipulated + assigned == sum(cases.values()) - cases["left_out"]:
        return "any"
    return "hidden" if assigned else "none"


def log_prior(hypotheses: int, structure_prior: str, causes: Mapping[str, str]) -> Floats:
    """For each of the RELATIONS. `sparse` gives `unrelated` as much as all the other possible ones together.

    A variable's causes are `idle` if it is constant wherever it is left alone. A relation in which it has some is then
    the same as one in which it has none, and hands its probability over.
    """
    possible = set(RELATIONS[:hypotheses])
    for role, other in "xy", "yx":
        if causes.get(role) in ("hidden", "none"):
            possible -= {f"{other}_causes_{role}", f"{other}_causes_{role}_confounded"}
        if causes.get(role) == "none":
            possible -= set(RELATIONS[3:])
    weights = {relation: float(relation in possible) for relation in RELATIONS}
    if structure_prior == "sparse":
        weights["unrelated"] = max(1, len(possible) - 1)
    for role, other in "xy", "yx":
        for relation in RELATIONS if causes.get(role) == "idle" else ():
            same = f"{role}_causes_{other}" if relation.startswith(role) else "unrelated"
            weight, weights[relation] = weights[relation], 0
            weights[same] += weight
    with np.errstate(divide="ignore"):
        return np.log(list(weights.values()))
