"""Learning the neighbourhood of one variable, without the rest of the graph."""

from dataclasses import replace
from typing import Any

from cdmix.constraint.local.blanket import find_neighbourhood
from cdmix.constraint.local.methods import LOCAL_METHODS
from cdmix.constraint.local.neighbourhood import Neighbourhood
from cdmix.constraint.local.reuse import neighbours_in
from cdmix.constraint.settings import Settings
from cdmix.graphs.equivalence import untested_notes
from cdmix.io.data import Source, read
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.runtime.names import find_name
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count
from cdmix.search.cautions import compliance_notes

_STEPS, _SEARCH_STEPS = 100, 80  # Of the progress bar. The rest are the classifier's.


def local(
    data: Source,
    target: str,
    *,
    method: str = "mmpc",
    alpha: float = 0.01,
    max_conditioning: int | None = None,
    knowledge: KnowledgeSource = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Neighbourhood:
    """Find a variable's direct causes and effects ("mmpc", "hiton-pc"), or its Markov blanket ("mmmb", "hiton-mb").

    "hiton" then drops the members of the blanket that do not help to predict it, and is the only one to use the seed.
    docs/local.md has the details. Further keywords go to `read`.
    """
    method = find_name(str(method), LOCAL_METHODS, "a local method")
    alpha = Settings.alpha if alpha is None else alpha
    seed = Settings.seed if seed is None else seed
    check_settings(alpha=alpha, max_conditioning=max_conditioning, seed=seed)
    threads, known, data = thread_count(jobs), read_knowledge(knowledge), read(data, **options)
    target = data.find(str(target))
    settings = Settings(known.constraints(data), alpha=alpha, max_conditioning=max_conditioning, threads=threads)

    def part(start: int, stop: int) -> Progress:
        return lambda done, total: progress(start + (stop - start) * done // total, _STEPS)

    with neighbours_in(data, settings, LOCAL_METHODS[method].heuristic) as neighbours:
        found = find_neighbourhood(neighbours, data.index[target], method, part(0, _SEARCH_STEPS))
    if LOCAL_METHODS[method].wrapper:
        from cdmix.constraint.local.wrapper import prune  # scikit-learn takes a second to import.

        found = prune(found, data, seed, part(_SEARCH_STEPS, _STEPS))
    progress(_STEPS, _STEPS)
    always_set = untested_notes([name for name in names if name == target] for names in data.targets)
    notes = (*found.notes, *always_set, *compliance_notes(data))
    return replace(found, targets=data.targets, intents=tuple(data.intents.items()), notes=notes)
