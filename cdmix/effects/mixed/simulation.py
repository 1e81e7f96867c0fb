"""Predicting by likelihood weighting: each draw takes a DAG and its parameters, and simulates cases from them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.equal_depth import at_equal_depth, size_factors
from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.data.shifts import Shift
from cdmix.effects.mixed.families import Chances, Families, Spread
from cdmix.effects.mixed.levels import LevelScale
from cdmix.effects.prediction import MEAN, Belief
from cdmix.effects.question import Question, tails
from cdmix.graphs.graph import causal_order
from cdmix.graphs.sample import GraphSample, unpack
from cdmix.graphs.traversal import reachable
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError

_DRAWS = 400
_DAGS = 100
_PARTICLES = 2000


def simulated_average(
    data: Dataset, graphs: GraphSample, question: Question, shifts: Sequence[Shift], ess: float, seed: int
) -> tuple[Belief, float]:
    """The belief, and its Monte Carlo standard error."""
    rng, families = np.random.default_rng(seed), Families(data, ess, shifts)
    setting, seen = _working(data, question.do | question.idle_intents(data)), _working(data, question.given)
    counts = working_scale(data).counts
    levels = LevelScale.of(size_factors(at_equal_depth(data, *counts))) if counts else None
    if levels:
        setting |= {name: float(levels.forward(float(question.do[name]))) for name in counts.intersection(question.do)}
    places = np.linspace(0, len(graphs), _DAGS, endpoint=False).astype(int)
    dags = {place: _bearing(data, graphs, place, question, setting) for place in set(places.tolist())}
    transform, draws = working_scale(data).transforms.get(question.target), []
    # One particle in each equal share of every variable's noise leaves a mean almost no sampling error.
    shares = (np.arange(_PARTICLES) + 0.5) / _PARTICLES
    for place in np.tile(places, _DRAWS // _DAGS).tolist():
        values = {name: np.full(_PARTICLES, value) for name, value in (setting | seen).items()}
        log_weights = np.zeros(_PARTICLES)
        for child, parents in dags[place].items():
            law = families.of(child, parents).drawn(values, _PARTICLES, rng)
            if child in seen:
                log_weights += law.log_density(seen[child])
                if isinstance(law, Spread) and law.counting:
                    values[child] = law.behind(seen[child]).quantile(rng.permutation(shares))
            else:
                values[child] = law.quantile(rng.permutation(shares))
            if child == question.target:
                own = law
        found: NDArray[Any] = values[question.target][None]
        is_last = not any(question.target in parents for parents in dags[place].values())
        if isinstance(own, Chances):
            found = own.table if is_last else found == np.arange(len(own.table))[:, None]
        elif levels and question.target in counts:
            found = levels.back(found)
        elif transform and transform.side:
            found = transform.back(found)
        elif is_last:
            found = own.mean[None]
        draws.append(np.average(found, axis=1, weights=np.exp(log_weights - log_weights.max())))
    table: Floats = np.array(draws)
    if not np.isfinite(table).all():
        raise InputError(
            "the values in `do=` or `given=` are too far from any case to predict from. Check their units."
        )
    ends = np.quantile(table, tails(question.level), axis=0, method="weibull")
    labels = data.states.get(question.target, (MEAN,))
    return Belief.of(labels, table.mean(axis=0), ends), float(table.std(axis=0).max() / _DRAWS**0.5)


def _working(data: Dataset, typed: Mapping[str, str]) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, text in typed.items():
        if name not in data.values:
            found[name] = data.states[name].index(text)
            continue
        transform, value = working_scale(data).transforms[name], float(text)
        # A log scale ends at its origin, so a value at or past that stands at the furthest case.
        if not transform.covers(value):
            value = float(data.values[name].min() if transform.side > 0 else data.values[name].max())
        found[name] = float(transform.forward(value))
    return found


def _bearing(
    data: Dataset, graphs: GraphSample, place: int, question: Question, setting: Mapping[str, float]
) -> dict[str, tuple[str, ...]]:
    """The families that decide the answer in one DAG, causes first."""

    def parents(name: str) -> list[str]:
        marked = unpack(graphs.parents[place, data.index[name]], len(data.variables))
        return [data.variables[i] for i in np.flatnonzero(marked)]

    def free_parents(name: str) -> list[str]:
        return [one for one in parents(name) if one not in setting]

    needed = sorted(reachable([question.target, *question.given], free_parents))
    order = causal_order({name: sorted(free_parents(name)) for name in needed})
    return {name: tuple(parents(name)) for name in order}
