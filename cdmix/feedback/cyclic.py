"""`learn` with the method `cyclic`: a sparse linear network that may have loops."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

from cdmix.counting.working_scale import WorkingScale, working_scale
from cdmix.data.dataset import Dataset
from cdmix.feedback.ranking import arc_scores
from cdmix.feedback.rows import Rows, numbers
from cdmix.feedback.search import Search
from cdmix.graphs.graph import Graph
from cdmix.graphs.ranking import as_ranking
from cdmix.graphs.settings import Settings
from cdmix.networks.linear import LinearNetwork
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import listed
from cdmix.runtime.progress import no_progress, stage
from cdmix.scores.structure_prior import StructurePrior
from cdmix.search.space import Space

MOST_VARIABLES = 2000
_DRIFTED = (
    "The experiments differ a little in most variables, as separate plates do, so faint effects were discounted. "
    "If each plate has observed cases, name its column in `batch=`."
)


def learn_cyclic(data: Dataset, settings: Settings) -> Graph:
    if len(data.variables) > MOST_VARIABLES:
        raise InputError(f"cyclic takes at most {MOST_VARIABLES:,} variables. Choose some with `columns=`.")
    if data.intents:
        raise InputError("cyclic needs the values that were set, not an intent. Use `method='ccd'`.")
    if settings.model == "paper":
        raise InputError("`model='paper'` has no loops. Leave it out.")
    with threadpool_limits(1, "blas"):  # The steps are too small to share, and threads could change their rounding.
        acyclic = cache(partial(_best_dag, data, settings))
        search, scale = _on_best_scale(data, settings, acyclic)
        if drift := search.drift():
            search = Search(Rows.of(data, scale, drift), settings.constraints)
            search.run(acyclic, no_progress)
        names, scores = data.variables, arc_scores(search).round(3)
        network = search.climb.system.network(names)
        unidentified = [(names[a], names[b]) for a, b in _unidentified(search)]
        notes = [*_notes(search, network, unidentified), *[_DRIFTED] * bool(drift), *scale.notes()]
    details = {
        "loops": network.loops,
        "unidentified": [{"from": a, "to": b} for a, b in unidentified],
        **network.equations(),
        "transforms": scale.described(),
        "arcs": as_ranking(names, scores),
    }
    settings.progress(1, 1)
    return replace(network.graph, kind="cyclic", targets=data.targets, notes=tuple(notes), details=details)


def _on_best_scale(
    data: Dataset, settings: Settings, acyclic: Callable[[], list[list[int]]]
) -> tuple[Search, WorkingScale]:
    """Skew may lie in the noise alone. Ample experiments show that, by bearing out the file's own units."""
    usual = working_scale(data)
    if usual.described() and not usual.depth:
        plain = Search(Rows.of(data, WorkingScale.in_units(data)), settings.constraints)
        if plain.ample:
            plain.run(acyclic, no_progress)
            if not plain.overruled:
                return plain, WorkingScale.in_units(data)
    search = Search(Rows.of(data, usual), settings.constraints)
    search.run(acyclic, settings.progress)
    return search, usual


def _best_dag(data: Dataset, settings: Settings) -> list[list[int]]:
    from cdmix.scores.gaussian.score import GaussianScore
    from cdmix.search.measurements import linear_dag

    if data.discrete:
        columns = {name: numbers(data, name) for name in data.discrete}
        data = data.changed(states=dict.fromkeys(data.columns), codes=columns)
    score = GaussianScore(data, StructurePrior.named(settings.structure_prior, len(data.variables)))
    during = replace(settings, progress=stage(settings.progress, 0.5, 0.6))
    return linear_dag(score, during, Space.of(settings.constraints))


def _unidentified(search: Search) -> list[tuple[int, int]]:
    """The arcs whose cause was never set while their effect was free, and those that such an arc could stand in for."""
    system, found = search.climb.system, []
    for child, parents in enumerate(system.parents):
        strength = search.instruments(child).strength
        unset = [i for i in parents if not strength[i]]
        found += [(i, child) for i in parents if (np.abs(system.effects[i, unset]) > 1e-9).any()]
    return sorted(found)


def _notes(search: Search, network: LinearNetwork, unidentified: list[tuple[str, str]]) -> list[str]:
    names, rows = network.variables, search.rows
    loops = [f"{{{listed(loop)}}}" for loop in network.loops]
    notes = [f"These variables affect each other, in loops: {listed(loops, 4)}." if loops else "No loop was found."]
    if unidentified:
        causes = sorted({a for a, _ in unidentified if not search.doses.squares[[network.index[a]]].sum()})
        notes.append(
            f"The experiments cannot identify {listed([' -> '.join(arc) for arc in unidentified])}. Such an arc may be "
            "reversed, or come from a hidden cause." + f" Manipulate {listed(causes)} to settle that." * bool(causes)
        )
    if search.overruled:
        notes.append(
            f"The experiments contradict the correlations around {listed(names[i] for i in sorted(search.overruled))}, "
            "and were trusted over them. Hidden causes, curves or errors of measurement can do that."
        )
    failed = [str(regime) for regime in rows.soft if regime in rows.apart]
    soft, apart = ([name for name in map(str, some) if name not in failed] for some in (rows.soft, rows.apart))
    if failed:
        notes.append(f"Left out {listed(failed)}: the target hardly moved, and may still follow its causes.")
    if soft:
        notes.append(f"The targets still follow their causes in {listed(soft)}, so only means were used.")
    if apart:
        notes.append(f"The means in {listed(apart)} were not used, as more than known targets changed.")
    try:
        network.check_stable()
    except InputError:
        notes.append("These weights are unstable, so they predict nothing. More experiments within the loops may help.")
    return notes
