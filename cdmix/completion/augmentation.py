"""Data augmentation (Tanner & Wong 1987): draw a network given the filled cases, then the gaps given the network."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy

import numpy as np
from numpy.random import Generator

from cdmix.completion.evidence import log_chance
from cdmix.completion.filling import Filling
from cdmix.completion.first_guess import associations, guess
from cdmix.completion.gibbs import Gibbs
from cdmix.completion.structure import Structure
from cdmix.data.dataset import Dataset
from cdmix.data.gaps import unwatched
from cdmix.graphs.settings import Settings
from cdmix.runtime.arrays import Floats
from cdmix.search.space import Parents

_SETTLING = 5  # Graphs that are learned before any completion is kept.
_WITHOUT_SHIFTS = 2  # The first filling misfits the regimes, which would pass for shifts.
_MOST_SWEEPS = 20
_FOR_A_QUESTION = 3  # Times the sweeps. Gaps crowd into some cells, and an interval needs fillings that forget those.
_WEIGHINGS = 12
_NOISE = 3  # About the largest error of a difference in log evidence.


def completions(
    filling: Filling, settings: Settings, about: Collection[str], count: int, rng: Generator
) -> Iterator[Dataset]:
    """Draws given what was measured. They take the gaps to depend on nothing else (missing at random)."""
    data, strength = filling.data, associations(filling.data)
    chains = [_Chain(filling, settings, strength, strength, about, rng)]
    if pairs := [(data.index[name], data.index[target]) for target, name in unwatched(data)]:
        # Values that follow a target through its own experiment prove that it causes them, and values that do not prove
        # the reverse. No chain crosses from the one filling to the other, so both are tried, and weighed.
        without = strength.copy()
        without[tuple(np.transpose(pairs))] = -np.inf
        other = copy(filling)
        other.columns = [column.copy() for column in filling.columns]
        chains.append(_Chain(other, settings, strength, without, about, rng))
        lead = chains[1].log_evidence() - chains[0].log_evidence()
        share = (1 + math.tanh((lead - np.clip(lead, -_NOISE, _NOISE)) / 2)) / 2
    for i in range(count):
        chain = chains[bool(pairs) and round((i + 1) * share) > round(i * share)]
        chain.advance(times=_FOR_A_QUESTION if about else 1)
        yield chain.filling.completed()


def measured_scores(
    data: Dataset, dag: Parents, settings: Settings, families: Callable[[Dataset], Sequence[float]]
) -> list[float]:
    """A graph's score on what was measured, by variable, where `families` gives the terms of complete cases."""
    rng = np.random.default_rng(settings.seed)
    filling = Filling(data, rng)
    guess(filling, strength := associations(filling.data), rng)
    gibbs, terms = Gibbs(filling, Structure(filling, settings, strength).layouts(dag, []), rng), []
    _forget(gibbs, 2 * _SETTLING)
    for _ in range(_WEIGHINGS):
        _forget(gibbs)
        terms.append(np.array(families(filling.completed())) - log_chance(gibbs))
    return [float(term) for term in np.mean(terms, axis=0)]


class _Chain:
    def __init__(
        self,
        filling: Filling,
        settings: Settings,
        strength: Floats,
        first: Floats,
        about: Collection[str],
        rng: Generator,
    ) -> None:
        guess(filling, first, rng)
        self.filling, self._rng, self._structure = filling, rng, Structure(filling, settings, strength, about)
        for step in range(_SETTLING):
            self.advance(step >= _WITHOUT_SHIFTS)

    def advance(self, with_shifts: bool = True, times: int = 1) -> Gibbs:
        gibbs = Gibbs(self.filling, self._structure.next(int(self._rng.integers(2**31)), with_shifts), self._rng)
        _forget(gibbs, times)
        return gibbs

    def log_evidence(self) -> float:
        """Of what was measured, and the graphs that this chain visits."""
        logs = []
        for _ in range(_SETTLING):
            chance = log_chance(self.advance()).sum()
            logs.append(self._structure.log_score() - chance)
        return float(np.mean(logs))


def _forget(gibbs: Gibbs, times: int = 1) -> None:
    """Parameters drawn from filled values remember the last ones, by about the share of their rows that has gaps."""
    weights = gibbs.filling.weights
    shares = sorted(weights @ rows / weights.sum() for rows in gibbs.filling.gaps.values())
    remembered = np.clip(1 - math.prod(1 - share for share in shares[-2:]), 0.01, 0.99)
    for _ in range(times * min(max(2, math.ceil(math.log(0.1, remembered))), _MOST_SWEEPS)):
        gibbs.draw_parameters()
        gibbs.sweep()
