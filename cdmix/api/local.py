"""Learning the neighbourhood of one variable, without the rest of the graph."""

from dataclasses import replace
from typing import Any

from cdmix.completion.samples import for_tests, sample_notes
from cdmix.constraint.local.blanket import find_neighbourhood
from cdmix.constraint.local.result import Neighbourhood
from cdmix.constraint.local.skeleton import LocalSkeleton
from cdmix.constraint.local.variants import LOCAL_METHODS
from cdmix.constraint.preparation import copies_in, prepared_test
from cdmix.data.dataset import Dataset
from cdmix.graphs.equivalence import untested_notes
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.settings import MODELS, Settings
from cdmix.io.data import Source, read_for
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.runtime.names import find_name
from cdmix.runtime.progress import Progress, no_progress, stage
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count


def local(
    data: Source,
    target: str,
    *,
    method: str = "mmpc",
    model: str = "default",
    alpha: float = 0.01,
    max_conditioning: int | None = None,
    knowledge: KnowledgeSource = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Neighbourhood:
    """Find one variable's direct causes and effects, or its Markov blanket, without the rest of the graph.

    Args:
        data: A path, several paths, a DataFrame, an AnnData or a `Dataset`.
        target: The variable whose neighbours are sought.
        method: "mmpc" and "hiton-pc" find its direct causes and effects. "mmmb" and "hiton-mb" add the other causes of
            its effects. "hiton" then drops those that do not help to predict it.
        model: "default", or "paper" for Cooper and Yoo's: manipulations always work, and there is one population.
        alpha: The level of the independence tests.
        max_conditioning: The most variables that a test may condition on.
        knowledge: Required arcs, forbidden arcs and tiers, as a file, a dict or a `Knowledge`.
        seed: Picks the folds of "hiton", and the values that fill any gaps.
        jobs: How many cores to use. By default all. It does not change the result.
        progress: A function that is called with (done, total).
        **options: Any keyword of `read`, such as `manipulated=` or `columns=`.

    Returns:
        The `variables` that were found, the same split into `causes`, `effects`, `unoriented` and `spouses`, their
        `graph`, and any `notes`.

    Example:
        >>> cases = cdmix.simulate("asia", observe=5000, manipulate={"smoke": 2000})
        >>> cdmix.local(cases, "smoke").effects
        ('bronc', 'lung')
    """
    method = find_name(str(method), LOCAL_METHODS, "a local method")
    model = find_name(str(model), MODELS, "a model")
    alpha = Settings.alpha if alpha is None else alpha
    seed = Settings.seed if seed is None else seed
    check_settings(alpha=alpha, max_conditioning=max_conditioning, seed=seed)
    threads, known, data = thread_count(jobs), read_knowledge(knowledge), read_for(model, data, **options)
    target = data.find(str(target))
    settings = Settings(
        known.constraints(data), model=model, alpha=alpha, max_conditioning=max_conditioning, seed=seed, threads=threads
    )
    sample, settings = for_tests(data, settings)
    found = _around(sample, target, method, known, replace(settings, progress=progress))
    always_set = untested_notes([name for name in names if name == target] for names in data.targets)
    notes = (*found.notes, *always_set, *sample_notes(data))
    return replace(found, targets=data.targets, intents=tuple(data.intents.items()), notes=notes)


def _around(data: Dataset, target: str, method: str, known: Knowledge, settings: Settings) -> Neighbourhood:
    progress = settings.progress
    # A loop over targets would repeat most of the searches, so the latest stay with the data. They are taken out while
    # in use, so that no other thread shares them, and an interrupted search is not kept.
    node, heuristic = data.index[target], LOCAL_METHODS[method].heuristic
    own = node if node in copies_in(data, settings) else None  # A copy needs a test in which it stands for the rest.
    slot = "local" if own is None else "local, of a copy"
    testing = settings.model, settings.alpha, settings.max_conditioning, settings.threads
    key = own, heuristic, testing, known.required, known.forbidden, known.tiers
    last_key, skeleton = data.memo.pop(slot, (None, None))
    if key != last_key:
        skeleton = LocalSkeleton(
            prepared_test(data, settings, own).remembering(), replace(settings, progress=no_progress), heuristic
        )
    found = find_neighbourhood(skeleton, node, method, stage(progress, 0, 0.8))
    data.memo[slot] = key, skeleton
    if LOCAL_METHODS[method].wrapper:
        from cdmix.constraint.local.wrapper import prune  # scikit-learn takes a second to import.

        found = prune(found, data, settings.seed, stage(progress, 0.8, 1))
    stage(progress, 0, 1)(1, 1)
    return found
