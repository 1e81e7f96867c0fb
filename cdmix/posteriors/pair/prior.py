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
    """For each of the RELATIONS. `sparse` gives `unrelated` as much as all the other possible ones together."""
    possible = set(RELATIONS[:hypotheses])
    for role, other in "xy", "yx":
        if causes.get(role, "any") != "any":
            possible -= {f"{other}_causes_{role}", f"{other}_causes_{role}_confounded"}
        if causes.get(role) == "none":
            possible -= set(RELATIONS[3:])
    logs = np.where([relation in possible for relation in RELATIONS], 0, -np.inf)
    if structure_prior == "sparse":
        logs[RELATIONS.index("unrelated")] = np.log(max(1, len(possible) - 1))
    return logs
