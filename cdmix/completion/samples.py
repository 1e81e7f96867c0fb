"""The way in for a public function: complete random samples that stand for the data.

    answers = [analyse(sample) for sample in complete_samples(data, settings, "estimates", 20)]

Graphs are then combined by `voting`, and numbers by `pooling`. Complete data are their own only sample.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import repeat
from typing import Literal

import numpy as np
from numpy.random import Generator

from cdmix.completion.weight_classes import CLASS, with_classes, without_classes
from cdmix.data.dataset import Dataset
from cdmix.data.gaps import never_together, never_together_notes
from cdmix.data.intents import without_stray_intents
from cdmix.data.selection import ArcCosts, Selection
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.settings import Fillings, Settings
from cdmix.runtime.arrays import Floats
from cdmix.runtime.names import listed
from cdmix.runtime.progress import equal_stage

# What the samples are for, which matters where cases were selected. For "tests", they hold no more evidence than the
# data do. For "scores", they keep all the evidence, and carry the costs that allow for the repeats. For "estimates",
# they also differ from each other as new studies would.
Use = Literal["tests", "scores", "estimates"]

VOTERS = 7  # The samples that vote on a graph.
FOR_AN_ESTIMATE = 20
FOR_A_RANGE = 8

_STREAM = 0xC0F1
_FEW_GAPS = 0.01  # Of a regime's cases.
_FOR_FEW_GAPS = 3
_ASSOCIATES = 6
_ASSOCIATED = 2  # Standard errors.


def complete_samples(
    data: Dataset, settings: Settings, use: Use, count: int, about: Collection[str] = ()
) -> Iterator[Dataset]:
    """`sample_count(data, count)` of them. `about` names the variables of an estimate, causes first."""
    if data.complete:
        return iter([data])
    count, rng = sample_count(data, count), np.random.default_rng([settings.seed, _STREAM])
    if use == "tests":  # There a limit on parents is only a way to stop early.
        settings = replace(settings, constraints=replace(settings.constraints, max_parents=None))
    data, samples = _filled(data, settings, about if use == "estimates" or data.intents else (), count, rng)
    return _reweighted(samples, data, settings, use, count, about, rng) if data.selection else samples


def for_tests(data: Dataset, settings: Settings) -> tuple[Dataset, Settings]:
    """What to give a method that only tests for independence. It runs once, and each test pools the samples."""
    if data.complete:
        return data, settings
    first, *others = complete_samples(data, settings, "tests", VOTERS)
    return first, replace(settings, fillings=Fillings(data, tuple(others)))


def weighted_samples(
    data: Dataset, known: Knowledge, seed: int, count: int, about: Collection[str]
) -> Iterator[tuple[Dataset, Floats | None]]:
    """As `complete_samples`, for an estimator that takes each row's sampling weight itself."""
    if data.complete:
        return iter([(data, None)])
    from cdmix.completion.reweighting import population_weights

    count, rng = sample_count(data, count) if data.gaps else 1, np.random.default_rng([seed, _STREAM])
    data, samples = _filled(data, filling_settings(data, known, seed), about, count, rng)
    selection = data.selection
    return ((each, population_weights(each, selection, each.row_cases) if selection else None) for each in samples)


def population_table(data: Dataset, settings: Settings) -> Dataset:
    """Selected cases as a count table for a score. It keeps their gaps."""
    from cdmix.completion.reweighting import population_weights, whole_counts

    rng = np.random.default_rng([settings.seed, _STREAM])
    data, (sample,) = _filled(data, settings, (), 1, rng)
    unit, costs = _unit_and_costs(sample, data.selection, settings, "scores", ())
    expected = population_weights(sample, data.selection, data.row_cases) * data.row_cases / unit
    return whole_counts(data.changed(selection=Selection()), expected, rng).changed(arc_costs=costs)


def with_arms_filled(data: Dataset, x: str, y: str, known: Knowledge, seed: int) -> Dataset:
    """With X filled where Y is blank too, since the worst value for Y depends on the arm."""
    if x not in data.gaps or y not in data.gaps or not (data.gaps[x] & data.gaps[y]).any():
        return data
    rng = np.random.default_rng([seed, _STREAM])
    data, (sample,) = _filled(data, filling_settings(data, known, seed), (x, y), 1, rng)
    return data.changed(codes={x: sample.column(x)}, gaps={**data.gaps, x: data.gaps[x] & ~data.gaps[y]})


def filling_settings(data: Dataset, known: Knowledge, seed: int) -> Settings:
    """To the network that fills gaps, an intent whose variable is left out is one more variable."""
    return Settings(known.constraints(without_stray_intents(data)), seed=seed)


def with_settings(samples: Iterator[Dataset], settings: Settings, count: int) -> Iterator[tuple[Dataset, Settings]]:
    """Each sample with a seed of its own, and its share of the progress."""
    for i, sample in enumerate(samples):
        report = settings.progress if count == 1 else equal_stage(settings.progress, i, count)
        yield sample, replace(settings, seed=settings.seed + i, progress=report)


def with_associates(data: Dataset, names: Collection[str]) -> Dataset:
    """These variables and, where they have gaps, the few others that best predict them."""
    kept = [*names, *data.selection.shares]
    if not data.gaps.keys().isdisjoint(kept):
        from cdmix.completion.first_guess import associations, closest

        strength = associations(data, [data.index[name] for name in kept]).max(axis=0)
        others = (data.variables[i] for i in closest(strength, len(strength)).tolist() if strength[i] > _ASSOCIATED)
        kept += [name for name in others if name not in kept and name not in data.intents][:_ASSOCIATES]
    kept += [intent for intent, meant in data.intents.items() if meant in kept]
    return data if set(kept) == set(data.variables) else data.select(dict.fromkeys(kept))


def sample_count(data: Dataset, wanted: int) -> int:
    if data.selection or not data.gaps:
        return 1 if data.complete else wanted
    lost = np.bincount(data.regime, data.rows_with_gaps * data.row_cases)
    are_few = (lost <= _FEW_GAPS * data.regime_sizes).all()
    return min(wanted, _FOR_FEW_GAPS) if are_few else wanted


def sample_notes(data: Dataset) -> tuple[str, ...]:
    """What a reader of a pooled result needs to know."""
    shares = [f"the population's shares of {listed(data.selection.shares)}"] * bool(data.selection.shares)
    design = " and ".join(["their sampling weights"] * (data.selection.weights is not None) + shares)
    filled = "Rows with gaps were kept. That is right if the gaps depend only on what was measured."
    return (
        *[filled] * bool(data.gaps),
        *[f"Cases were reweighted by {design}."] * bool(design),
        *never_together_notes(never_together(data)),
    )


def _filled(
    data: Dataset, settings: Settings, about: Collection[str], count: int, rng: Generator
) -> tuple[Dataset, Iterator[Dataset]]:
    """The data in the rows that their completions have, and those."""
    if not data.gaps:
        return data, repeat(data.changed(selection=Selection()), count)
    from cdmix.completion.augmentation import completions
    from cdmix.completion.filling import Filling

    if data.selection.weights is None or not np.ptp(data.selection.weights):
        filling = Filling(data, rng)
        return filling.data, completions(filling, settings, about, count, rng)
    classed, constraints = with_classes(data, settings.constraints)
    filling, about = Filling(classed, rng), [CLASS, *about] if about else ()
    samples = completions(filling, replace(settings, constraints=constraints), about, count, rng)
    return without_classes(filling.data), map(without_classes, samples)


def _reweighted(
    samples: Iterator[Dataset],
    data: Dataset,
    settings: Settings,
    use: Use,
    count: int,
    about: Collection[str],
    rng: Generator,
) -> Iterator[Dataset]:
    from cdmix.completion.reweighting import bootstrap, population_weights, whole_counts

    cases, costs, unit = data.row_cases, None, 0.0
    redrawn = bootstrap(cases, count, rng) if use == "estimates" else repeat(cases)
    for sample, resampled in zip(samples, redrawn, strict=False):
        if not unit:
            unit, costs = _unit_and_costs(sample, data.selection, settings, use, about)
        expected = population_weights(sample, data.selection, resampled) * resampled / unit
        yield whole_counts(sample, expected, rng).changed(arc_costs=costs)


def _unit_and_costs(
    sample: Dataset, selection: Selection, settings: Settings, use: Use, about: Collection[str]
) -> tuple[float, ArcCosts | None]:
    """The weight that makes one case of the count table, and what arcs must then pay."""
    from cdmix.completion.reweighting import arc_costs, design_effects, population_weights
    from cdmix.completion.structure import best_dag

    cases, names = sample.row_cases, tuple(about) if use == "tests" and about else sample.variables
    weights = population_weights(sample, selection, cases)
    effects = design_effects(sample, names, weights * cases, weights**2 * cases)
    pairs = effects[np.triu_indices(len(names), len(names) > 1)]
    if use == "tests":
        return float(np.quantile(pairs, 0.9)), None
    unit = float(pairs.min())
    expected = weights * cases / unit
    rounding = (expected % 1) * (1 - expected % 1)
    effects = design_effects(sample, names, expected, (weights / unit) ** 2 * cases + rounding)
    return unit, arc_costs(sample, effects, best_dag(sample, settings))
