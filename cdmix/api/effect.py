"""How large is the effect of X on Y?"""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from cdmix.api.posterior_files import write_figures
from cdmix.completion.effect import pooled_effect, with_gap_range
from cdmix.completion.samples import FOR_A_RANGE, FOR_AN_ESTIMATE, weighted_samples, with_arms_filled, with_associates
from cdmix.data.dataset import Dataset
from cdmix.data.gaps import require_together
from cdmix.effects.estimation import result
from cdmix.effects.estimation.adjustment import Structure
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.evidence import estimate_effect
from cdmix.graphs.alignment import over_data
from cdmix.graphs.sample import GraphSample
from cdmix.graphs.settings import Settings
from cdmix.io.data import Source
from cdmix.io.data.reader import read_part
from cdmix.io.destination import check_destination, write_file
from cdmix.io.graphs import GraphSource, read_graph, source_name
from cdmix.io.graphs.knowledge import KnowledgeSource, read_knowledge
from cdmix.runtime.errors import InputError, within
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.ranges import check_settings
from cdmix.runtime.threads import thread_count


class Effect(result.Effect):
    __doc__ = result.Effect.__doc__

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the figures as .json, or a forest plot as .png, .svg or .pdf."""
        suffix = check_file(path)
        if suffix == ".json":
            return write_figures(path, suffix, self.to_json())
        from cdmix.render.forest_plot import forest_plot

        write_file(path, forest_plot(self, suffix[1:]))


def check_file(path: str | os.PathLike[str]) -> str:
    return check_destination(Path(path), (".json", ".png", ".svg", ".pdf"))


def effect(
    data: Source,
    x: str,
    y: str,
    *,
    contrast: Sequence[object] | None = None,
    outcome: object = None,
    adjust: Sequence[str] | None = None,
    knowledge: KnowledgeSource = None,
    graph: GraphSource | None = None,
    level: float = 0.95,
    gap_range: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Effect:
    """Estimate the change in Y when X is set to one value rather than another, from the best evidence in the data.

    Args:
        data: A Dataset, or anything that `read` takes with these `options`.
        x, y: The treatment and the outcome, each discrete or continuous.
        contrast: Two values of X, the baseline first. By default its first and last states, or one unit more.
        outcome: The state of a discrete Y whose probability is wanted. By default its last.
        adjust: Covariates that X does not affect, and that hold all common causes of X and Y. It may be empty.
        knowledge: Tiers and arcs, as for `learn`. Without `adjust`, they and the data decide what to adjust for.
        graph: A DAG or a class that decides it instead.
        level: The intervals' probability.
        gap_range: Add the least and greatest estimates that Y's gaps allow, whatever they depend on.
        seed, jobs, progress: As for `posterior`, which is needed only where the graph is in doubt.

    Returns:
        An Effect, with its `estimate`, `interval` and `basis`. The first two are None if nothing can be said.

    Example:
        >>> trial = cdmix.simulate("asia", manipulate={"smoke": 1000})
        >>> cdmix.effect(trial, "smoke", "bronc", contrast=("no", "yes"), outcome="yes").basis
        'randomised'
    """
    check_settings(seed=seed, jobs=jobs)
    guides = {"adjust": adjust, "knowledge": knowledge, "graph": graph}
    if len(given := [name for name, guide in guides.items() if guide is not None]) > 1:
        raise InputError(f"`{given[0]}=` and `{given[1]}=` both decide what to adjust for. Drop one.")
    x, y, known = str(x), str(y), read_knowledge(knowledge)
    if adjust is not None:
        typed = filter(str.strip, adjust.split(",")) if isinstance(adjust, str) else adjust
        adjust = list(map(str, typed))
        options["uses"] = [x, y, *adjust]
    data, whole = read_part(data, **options)
    asked = Contrast.of(data, x, y, contrast, outcome, level)
    require_together(data, asked.x, asked.y)
    named = None if adjust is None else _covariates(data, asked, adjust)
    about = [*(named or ()), asked.x, asked.y]
    if named is not None and data.gaps:
        data = with_associates(data, about)

    @cache
    def graphs() -> GraphSample:
        # Most answers need no graph, and so need not load the compiler.
        from cdmix.api.posterior import probable_graphs
        from cdmix.effects.given_graph import dags_of

        if graph is None:
            settings = Settings(known.constraints(data), seed=seed, threads=thread_count(jobs), progress=progress)
            # With no experiment on X, even an improbable direction widens the interval, so more graphs are needed.
            return probable_graphs(data, settings, known, "low" if data.manipulated(asked.x).any() else "medium")
        given_graph = read_graph(graph)
        with within(source_name(graph)):
            return GraphSample.of(data.variables, dags_of(over_data(given_graph, data), data, seed))

    def estimated(data: Dataset, count: int) -> result.Effect:
        answers = []
        for sample, weights in weighted_samples(data, known, seed, count, about):
            structure = Structure(sample, asked.x, asked.y, known, graphs, named, graphs_are_given=graph is not None)
            answers.append(estimate_effect(sample, asked, structure, weights, whole if sample is data else None))
        return pooled_effect(data, answers)

    found = estimated(data, FOR_AN_ESTIMATE)
    if gap_range:
        armed = with_arms_filled(data, asked.x, asked.y, known, seed)
        found = with_gap_range(found, armed, asked, lambda filled: estimated(filled, FOR_A_RANGE))
    return Effect(**vars(found))


def _covariates(data: Dataset, asked: Contrast, typed: Sequence[str]) -> list[str]:
    names = sorted({data.find(name) for name in typed})
    for name in names:
        if name in (asked.x, asked.y) or data.intents.get(asked.x) == name or data.intents.get(name) == asked.x:
            raise InputError(
                f"'{name}' cannot be adjusted for: it is the treatment or the outcome. Drop it from `adjust=`."
            )
    return names
