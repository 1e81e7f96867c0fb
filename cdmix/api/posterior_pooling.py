"""The posterior for data with gaps, or selected data: the mean of those for complete samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cdmix.api.posterior_result import Posterior
from cdmix.completion.samples import sample_notes
from cdmix.completion.voting import most_typical
from cdmix.data.dataset import Dataset
from cdmix.graphs.sample import GraphSample, Probabilities


def mean_posterior(data: Dataset, parts: Sequence[Posterior]) -> Posterior:
    """Each part counts as one chain, so the standard errors include the doubt from having drawn only so many."""
    if data.complete:
        return parts[0]
    place = most_typical([np.flatnonzero(part.arc_estimate.probability > 0.5).tolist() for part in parts])
    graphs = GraphSample(
        np.concatenate([part.graphs.parents for part in parts]),
        np.repeat(np.arange(len(parts)), [len(part.graphs) for part in parts]),
        parts[0].max_parents,
    )
    usual = Counter(note for part in parts for note in part.notes if note not in part.graphs.notes)
    return replace(
        parts[place],
        data=data,
        graphs=graphs,
        arc_estimate=_mean([part.arc_estimate for part in parts]),
        path_estimate=_mean([part.path_estimate for part in parts]),
        notes=(*sample_notes(data), *(note for note, count in usual.items() if 2 * count > len(parts))),
        parts=(parts[place], *parts[:place], *parts[place + 1 :]),
    )


def _mean(estimates: Sequence[Probabilities]) -> Probabilities:
    values = np.array([estimate.probability for estimate in estimates])
    return Probabilities(values.mean(axis=0), values.std(axis=0, ddof=1) / len(values) ** 0.5)
