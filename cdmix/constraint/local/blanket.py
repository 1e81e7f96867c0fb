"""A target's parents and children, and its Markov blanket, from any independence test."""

import math

from cdmix.constraint.local.region import Region
from cdmix.constraint.local.result import Member, Neighbourhood, Role
from cdmix.constraint.local.skeleton import LocalSkeleton
from cdmix.constraint.local.variants import LOCAL_METHODS
from cdmix.constraint.preparation import copy_notes
from cdmix.runtime.names import listed
from cdmix.runtime.progress import Progress, no_progress, stage


def find_neighbourhood(
    found: LocalSkeleton, target: int, method: str, progress: Progress = no_progress
) -> Neighbourhood:
    """The result of a local method, but for HITON's wrapper step, which needs the cases themselves."""
    found.start_again()  # Directions depend on how much is explored, and should not on what was asked before.
    region = Region(found)
    found.explore([target])
    found.explore(found.candidates[target], stage(progress, 0.1, 0.9))
    region.orient_round(target)
    spouses = _spouses(region, target) if LOCAL_METHODS[method].blanket else []
    kept = found.adjacent(target) + (found.untested[target] if found.test.model == "paper" else [])
    members = [*(_neighbour(region, target, y) for y in kept), *spouses]
    name = found.test.variables[target]
    return Neighbourhood(name, method, tuple(sorted(members)), notes=tuple(_notes(region, target)))


def _neighbour(region: Region, target: int, y: int) -> Member:
    found = region.found
    arcs = region.arcs
    if y not in found.candidates[target]:  # It is untested, so only knowledge can orient it.
        arcs = {(a, b): "knowledge" for a, b in ((y, target), (target, y)) if not found.constraints.allows(b, a)}
    role: Role = "cause" if (y, target) in arcs else "effect" if (target, y) in arcs else "unoriented"
    log_p = max(found.candidates[target][y], found.candidates[y][target]) if y in found.candidates[target] else math.nan
    source = arcs.get((y, target), arcs.get((target, y)))
    return Member(found.test.variables[y], role, log_p if math.isfinite(log_p) else None, source)


def _spouses(region: Region, target: int) -> list[Member]:
    """The other parents of the target's children.

    As Peña and others (2007) corrected it, a spouse must pass the symmetry check with the very child that it shares.
    """
    found, names = region.found, region.found.test.variables
    adjacent = found.adjacent(target)
    beyond = {y for z in adjacent if (z, target) not in region.arcs for y in found.candidates[z]}
    if not beyond <= found.candidates.keys():
        found.explore(beyond)
        region.orient()
    shared: dict[int, dict[str, float | None]] = {}
    for z in adjacent:
        for y in set(found.adjacent(z)) - {target, *adjacent, *found.untested[target]}:
            given_z = region.separations.colliders.get((target, z, y), 0)
            log_p = given_z if given_z <= math.log(found.alpha) else None
            collides = log_p is not None and (z, target) not in region.arcs and (z, y) not in region.arcs
            if collides or ((target, z) in region.arcs and region.arcs.get((y, z)) in ("knowledge", "manipulations")):
                shared.setdefault(y, {})[names[z]] = log_p
    return [
        Member(names[y], "spouse", min((p for p in log_ps.values() if p is not None), default=None), None, (*log_ps,))
        for y, log_ps in shared.items()
    ]


def _notes(region: Region, target: int) -> list[str]:
    found, names = region.found, region.found.test.variables
    notes = found.crowding_notes([target, *found.adjacent(target)])
    if not {target, *found.adjacent(target)}.isdisjoint(found.test.copies.values()):
        notes += copy_notes(found.test)
    if untested := [names[y] for y in found.untested[target]]:
        fate = "kept" if found.test.model == "paper" else "left out"
        notes.append(f"There were too few cases to test {listed(untested)}. Such a variable is {fate}.")
    if unfinished := [names[y] for y in found.adjacent(target) if y in found.unfinished[target]]:
        notes.append(f"There were too few cases to finish testing {listed(unfinished)}, so some may be indirect.")
    if disputed := [names[y] for y in found.adjacent(target) if frozenset((target, y)) in region.conflicts]:
        notes.append(
            f"The evidence conflicts on the direction between {names[target]} and {listed(disputed)}. "
            "A test may have erred, or there may be a hidden common cause."
        )
    return notes
