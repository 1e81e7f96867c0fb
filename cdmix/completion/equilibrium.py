"""Predicting from a network with loops, for data with gaps or selected data."""

from collections.abc import Mapping
from dataclasses import replace

from cdmix.completion.pooling import pooled
from cdmix.completion.samples import FOR_AN_ESTIMATE, complete_samples, filling_settings, sample_notes
from cdmix.data.dataset import Dataset
from cdmix.effects.equilibrium import Equilibrium, equilibrium
from cdmix.effects.question import States
from cdmix.graphs.graph import Graph
from cdmix.graphs.knowledge import Knowledge


def pooled_equilibrium(
    data: Dataset, graph: Graph, target: str, do: States, given: States, level: float, seed: int
) -> Equilibrium:
    if data.complete:
        return equilibrium(data, graph, target, do, given, level, seed)
    named = [name for values in (do, given) if isinstance(values, Mapping) for name in values]
    about = [data.find(str(name)) for name in (*named, target)]
    settings = filling_settings(data, Knowledge(), seed)
    samples = complete_samples(data, settings, "estimates", FOR_AN_ESTIMATE, about)
    answers = [equilibrium(sample, graph, target, do, given, level, seed + i) for i, sample in enumerate(samples)]
    first, means = answers[0], [answer.mean for answer in answers]
    mean, (low, high) = pooled(means, [answer.interval for answer in answers], first.level, bool(data.selection))
    notes = (*first.notes, *sample_notes(data))
    return replace(first, mean=float(mean), interval=(float(low), float(high)), notes=notes)
