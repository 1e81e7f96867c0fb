"""What experiments would do to one doubt, found by simulating them in worlds that are drawn from the posterior."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from cdmix.effects.planning.beliefs import entropy
from cdmix.effects.planning.doubts import Doubt
from cdmix.effects.planning.evidence import Cases, Simulator
from cdmix.effects.planning.linear import LinearSimulator
from cdmix.effects.planning.tables import MOST_CELLS, TableSimulator, largest_table
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.drawing import systematic_sample

Targets = frozenset[int]
OBSERVE: Targets = frozenset()

SETTLED = 0.95  # The probability of one answer, at which a question is settled.
POWER = 0.8  # The share of worlds in which an experiment must settle it.
SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000)

_WORLDS_FOR_SIZES = 100


class Forecast:
    """An experiment that randomises none of the doubt's variables counts as observing them."""

    def __init__(self, doubt: Doubt, cases: Cases, worlds: int, seed: Sequence[int]) -> None:
        self.doubt, self.variables = doubt, frozenset(doubt.variables)
        kind = TableSimulator if largest_table(doubt, cases) <= MOST_CELLS else LinearSimulator
        self._simulator: Simulator = kind(doubt, cases)
        self._rng = np.random.default_rng(seed)
        self._truths, self._weights = _worlds(doubt.prior, worlds, self._rng)
        self._belief = np.tile(np.log(doubt.prior), (worlds, 1))  # In each world, after the experiments made so far.
        self._outcomes: dict[Targets, Floats] = {}
        self._gains: dict[Targets, float] = {}

    def gains(self, designs: Sequence[Targets], size: int) -> dict[Targets, float]:
        """The expected fall in entropy, in bits. The designs must be the same in every call, and hold OBSERVE."""
        if not self._gains:
            before = self._weights @ self._entropy(self._belief)
            after = self._simulate(designs, size)
            self._outcomes = dict(zip(designs, after.swapaxes(0, 1), strict=True))
            self._gains = dict(zip(designs, (before - self._weights @ self._entropy(after)).tolist(), strict=True))
        return self._gains

    def make(self, targets: Targets) -> None:
        """Let each world learn from the experiment, as it turned out there when its gain was found."""
        outcome = self._outcomes[targets & self.variables]
        if np.abs(softmax(outcome, -1) - softmax(self._belief, -1)).max() > 1e-6:
            self._belief, self._gains = outcome, {}

    def cases_needed(self, designs: Sequence[Targets], size: int) -> Floats:
        """The fewest cases with which each [design, question] is settled. It is infinite if never, and 0 if already.

        More than `size` cases are tried only for the sake of a target's own edges, since many cases are slow to draw.
        """
        some = slice(None, None, math.ceil(len(self._truths) / _WORLDS_FOR_SIZES))
        needed = np.tile(np.where(self._settled(self._belief[some, None], some), 0, np.inf), (len(designs), 1))
        own = [
            [self.doubt.relation or not one or not one.isdisjoint(pair) for pair in self.doubt.questions]
            for one in designs
        ]
        for cases in SIZES:
            going = np.flatnonzero((np.isinf(needed) & (np.array(own) | (cases <= size))).any(axis=1))
            if len(going):
                settled = self._settled(self._simulate([designs[i] for i in going.tolist()], cases, some), some)
                needed[going] = np.minimum(needed[going], np.where(settled, cases, np.inf))
        return needed

    def _simulate(self, designs: Sequence[Targets], cases: int, worlds: slice = slice(None)) -> Floats:
        """Log beliefs by [world, design, hypothesis], up to a constant."""
        targets = np.array([[variable in design for variable in self.doubt.variables] for design in designs])
        families = self._simulator.evidence(self._truths[worlds], targets, cases, self._rng)
        evidence = self._membership @ families.reshape(-1, families.shape[-1]).T
        return np.asarray(self._belief[worlds, None] + evidence.T.reshape(*families.shape[:2], -1))

    def _entropy(self, beliefs: Floats) -> Floats:
        return np.asarray(entropy(self._answers(beliefs)[..., 0, :] if self.doubt.relation else softmax(beliefs, -1)))

    def _settled(self, beliefs: Floats, worlds: slice) -> Mask:
        sure = self._answers(beliefs).max(axis=-1) >= SETTLED
        return np.asarray(np.average(sure, axis=0, weights=self._weights[worlds]) >= POWER)

    def _answers(self, beliefs: Floats) -> Floats:
        return np.tensordot(softmax(beliefs, -1), self.doubt.answers, 1)

    @cached_property
    def _membership(self) -> csr_array:
        """Whether each [hypothesis, family] go together."""
        families = self.doubt.hypotheses
        return csr_array((np.ones(families.size), families.ravel(), np.arange(0, families.size + 1, families.shape[1])))


def _worlds(prior: Floats, worlds: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Each world's true hypothesis and weight. Unlikely ones get more than their share, since they teach the most."""
    chances = prior * (1 - np.log(prior))
    chances /= chances.sum()
    truths = systematic_sample(chances, worlds, rng.random())
    counts = np.bincount(truths)[truths]
    weights = prior[truths] / np.where(chances[truths] * worlds >= 1, counts, chances[truths] * worlds)
    return truths, weights / weights.sum()
