"""What every search and posterior asks of a score. A graph's log score is the sum of its families'.

Terms are rounded to a grid on which floating-point sums are exact. A score then does not depend on the order of its
terms, and graphs that the data cannot tell apart tie exactly.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from cdmix.graphs.knowledge import Constraints
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.errors import InputError
from cdmix.runtime.jit import by_type, kernel
from cdmix.runtime.progress import Progress, no_progress
from cdmix.scores.parent_masks import apply_constraints, set_sizes
from cdmix.scores.structure_prior import StructurePrior

MOST_PARENTS = 64


class Likelihood(Protocol):
    """One thread's means of finding families' log marginal likelihoods: a NamedTuple, whose method is compiled."""

    @property
    def work(self) -> Ints:
        """One running total, in units of about a nanosecond, that is the same on every machine."""

    def toggles(self, child: int, parents: Ints, candidates: Ints, out: Floats) -> float:
        """As `score_toggles`, without the structure prior. The answer for a set must not depend on how it was asked."""


class Scorer(NamedTuple):
    """All that one thread needs to score families."""

    likelihood: Likelihood
    prior: StructurePrior
    work: Ints
    cost: int


_toggles = by_type(Likelihood.toggles)


@kernel
def score_toggles(scorer: Scorer, child: int, parents: Ints, candidates: Ints, out: Floats) -> float:
    """The family's log score. `out[i]` gets the change from adding `candidates[i]`, or removing it if it is a parent.

    Most of the cost is in the parents, so ask for all the candidates at once.
    """
    score = _toggles(scorer.likelihood, child, parents, candidates, out)
    kind, weights = scorer.prior.kind, scorer.prior.log_weights
    for i in range(len(candidates)):
        sign = 1
        for parent in parents:
            sign -= 2 * (parent == candidates[i])
        out[i] += sign * weights[kind[candidates[i]], child]
    for parent in parents:
        score += weights[kind[parent], child]
    return score


class Toggles(NamedTuple):
    """What `score_toggles` gave for every child of a DAG. A score of NaN marks a child that is out of date."""

    candidates: Ints  # Each child's, end to end.
    scores: Floats
    gains: Floats


def grid_scale(cases: int) -> float:
    """Terms are multiples of one over this."""
    largest_sum = 4 * (cases + 1) * (math.log(cases + 2) + 64)
    return float(2.0 ** (53 - math.ceil(math.log2(largest_sum))))


class LocalScore(ABC):
    """A score on one data set. `cost` is about the rows read to score one more parent, and guides how work is cut."""

    least_search_work = 0  # The nanoseconds that a thorough search deserves, however few the variables.

    def __init__(self, prior: StructurePrior, cases: int, cost: int) -> None:
        self.variables, self.cases, self.cost = len(prior.kind), cases, cost
        self.prior = prior.rounded(grid_scale(cases))
        self.start: list[list[int]] | None = None  # A good DAG to search from, as each variable's parents.
        self.at_start: Toggles | None = None
        self.notes: list[str] = []  # Sentences to show with any result.

    @abstractmethod
    def likelihood(self) -> Likelihood:
        """A workspace for one more thread."""

    @property
    def toggle_work(self) -> float:
        """About the nanoseconds for one candidate, in a family of the size that a search meets."""
        return self.cost + 1000

    def widen(self, dag: Sequence[Sequence[int]], candidates: Sequence[Ints]) -> bool:
        """Allow for what a good DAG leaves unexplained, and say if that changed much. Each child has `candidates`."""
        return False

    def shifts(self, dag: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
        """Each (variable, regime) in which, given its parents, a variable works differently without being a target."""
        return []

    def unsettled(self, dag: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
        """The arcs that no manipulation orients, though one would if all were hard and there were no shifts."""
        return []

    def scorer(self, likelihood: Likelihood | None = None) -> Scorer:
        likelihood = likelihood or self.likelihood()
        return Scorer(likelihood, self.prior, likelihood.work, self.cost)

    def scorers(self, threads: int) -> list[Scorer]:
        """One for each thread, for use until the next call."""
        return [self.scorer() for _ in range(threads)]

    def families(self, parents: Sequence[Sequence[int]]) -> list[float]:
        """The log score of each variable, given its parents."""
        if max(map(len, parents)) > MOST_PARENTS:
            raise InputError(f"a variable has over {MOST_PARENTS} parents, which is the limit. Remove some arcs.")
        scorer, none = self.scorer(), (np.empty(0, np.int64), np.empty(0))
        return [score_toggles(scorer, child, np.array(own, np.int64), *none) for child, own in enumerate(parents)]

    def all_families(self, constraints: Constraints, threads: int = 1, progress: Progress = no_progress) -> Floats:
        """Log scores by [child, mask of parents], and -inf for the sets that break the constraints."""
        most = self.variables if constraints.max_parents is None else min(self.variables, constraints.max_parents)
        scores, sizes = self.all_likelihoods(most, threads, progress), set_sizes(self.variables - 1)
        for child, row in enumerate(scores):
            weights = np.delete(self.prior.log_weights[self.prior.kind, child], child)
            totals = np.zeros(len(row))
            for bit, weight in enumerate(weights if weights.any() else ()):
                np.add(totals[: 2**bit], weight, out=totals[2**bit : 2 ** (bit + 1)])
            row += totals
        scores[:, sizes > most] = -np.inf
        apply_constraints(scores, constraints)
        return scores

    def all_likelihoods(self, most_parents: int, threads: int, progress: Progress) -> Floats:
        """As `all_families`, without the prior. Sets of over `most_parents` may have any value."""
        scores = np.zeros((self.variables, 2 ** (self.variables - 1)))
        scorer = self.scorer_without_prior()
        for child, row in enumerate(scores):
            for masks, values in subsets_by_toggles(
                scorer, child, np.delete(np.arange(len(scores)), child), most_parents
            ):
                row[masks] = values
            progress(child + 1, len(scores))
        return scores

    def scorer_without_prior(self) -> Scorer:
        return self.scorer()._replace(prior=StructurePrior.of(self.variables, 0.0))


def subsets_by_toggles(scorer: Scorer, child: int, members: Ints, most: int) -> Iterator[tuple[Ints, Floats]]:
    """Masks over `members` and their scores, a few at a time, until all the sets of up to `most` have come."""
    bits = 1 << np.arange(len(members))
    for mask in np.flatnonzero(set_sizes(max(len(members) - 1, 0)) < max(most, 1)).tolist():
        later = slice(mask.bit_length(), None)
        changes = np.zeros(len(members[later]) + 1)
        score = score_toggles(scorer, child, members[bits & mask > 0], members[later], changes[1:])
        yield mask | np.append(0, bits[later]), score + changes
