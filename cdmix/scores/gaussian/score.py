"""The default model's score where any variable is continuous."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from cdmix.counting.count_noise import CountNoise
from cdmix.counting.features import features, width
from cdmix.counting.moments import Moments
from cdmix.data.dataset import Dataset
from cdmix.data.trials import with_arms_joined
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.errors import InputError
from cdmix.runtime.progress import Progress
from cdmix.scores.design import in_each_arm, natural_regimes, with_trials_apart
from cdmix.scores.directions import Arcs, close_calls, tried_arcs
from cdmix.scores.every_family import every_family
from cdmix.scores.gaussian.curves import CurveSearch, Term, term_columns
from cdmix.scores.gaussian.families import ColumnLayout, GaussianFamilies
from cdmix.scores.gaussian.fraction import Fraction
from cdmix.scores.gaussian.rare_states import chance_meetings
from cdmix.scores.gaussian.report import shifted_regimes
from cdmix.scores.gaussian.shifts import ShiftPrior
from cdmix.scores.gaussian.sketch import Sketch
from cdmix.scores.local_score import Likelihood, LocalScore
from cdmix.scores.structure_prior import StructurePrior

MOST_COLUMNS = 6000
_MOST_FOR_TERMS = 1000  # Columns.


class GaussianScore(LocalScore):
    """It starts with straight lines. `widen` adds the curves and interactions that a graph gives reason for."""

    def __init__(self, data: Dataset, prior: StructurePrior) -> None:
        super().__init__(prior, data.cases, 10)
        self._apart = with_trials_apart(data)
        self.data = data = with_arms_joined(self._apart)
        self._start = np.cumsum([0, *(width(data, name) for name in data.variables)])
        if self._start[-1] > MOST_COLUMNS:
            raise InputError(
                f"the measurements and the states of the other variables come to {self._start[-1]:,}, and the limit is "
                f"{MOST_COLUMNS:,}. Choose variables with `columns=` or `ignore=`."
            )
        self.terms: dict[int, set[Term]] = defaultdict(set)  # By child.
        self._widths: dict[Term, int] = {}
        self._discounted: set[tuple[int, int]] = set()
        self._lay_out()
        self.design = ShiftPrior.of(data, self.moments, self._start, natural_regimes(data), self._noise)
        self.fraction = Fraction.of(data.cases, len(self.moments.batch_start) - 1)
        if self._noise.counted.any():
            self._charge_for_noise()
        for pair, gain in chance_meetings(data, self.moments, self._start):
            self._discount(*pair, gain)

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch(self.moments, self._start[:-1], self.design.target, self.prior)

    def beyond_sketch(self) -> Mask:
        """The variables that have several columns or some term, or that vary only between regimes."""
        beyond: Mask = (np.diff(self._start) > 1) | (self.sketch.pooled.diagonal() < 0.1 * self.cases)
        beyond[[variable for term in self._widths for variable in term]] = True
        return beyond

    @property
    def is_plain(self) -> bool:
        """Whether the sketch's likelihood is exact."""
        return self.moments.means.shape == (self.variables, 1) and not self.design.target.any()

    @property
    def toggle_work(self) -> float:
        general = 600 + 300 * len(self.moments.products) + 25 * len(self.moments.cases)
        return self.sketch.toggle_work if self.is_plain else general * (self._start[-1] / self.variables) ** 2

    def likelihood(self) -> Likelihood:
        return self.sketch.likelihood() if self.is_plain else self._families()

    def all_likelihoods(self, most_parents: int, threads: int, progress: Progress) -> Floats:
        return every_family(self, most_parents, threads, progress)

    def widen(self, dag: Sequence[Sequence[int]], candidates: Sequence[Ints]) -> bool:
        if self._noise.counted.all():
            return False
        before, prior = sum(map(len, self.terms.values())), self.prior
        for child, terms, false_parent, gain in list(self._curve_search.findings(dag, candidates, self.terms)):
            if false_parent is not None and self.data.variables[child] not in self.data.values:
                # A chance is curved whichever way the arc runs, so to reward the curve would orient it by the kinds.
                self._discount(child, false_parent, gain)
            elif sum(self._widths.values()) < _MOST_FOR_TERMS:
                for term in terms:
                    self._admit(child, term)
                    if term[0] == term[1] and self.data.variables[child] in self.data.values:
                        self._admit(term[0], (child, child))  # So that the two directions compete fairly.
        if more_terms := sum(map(len, self.terms.values())) > before:
            self._lay_out()
        return more_terms or self.prior is not prior

    def shifts(self, dag: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
        if len(self.moments.cases) == 1:
            return []
        families = self._families()
        found = ((child, shifted_regimes(families, child, parents)) for child, parents in enumerate(dag))
        places = [(child, int(self.moments.regime[regime])) for child, regimes in found for regime in regimes]
        return in_each_arm(places, self._apart, self.data)

    def unsettled(self, dag: Sequence[Sequence[int]]) -> Arcs:
        return close_calls(self.scorer_without_prior(), dag, tried_arcs(self.data, dag))

    @cached_property
    def _curve_search(self) -> CurveSearch:
        return CurveSearch(self.data, self._noise.counted)

    def _charge_for_noise(self) -> None:
        """An arc's price rises as its evidence is overstated. It does so both ways, so equivalent graphs still tie."""
        factors = np.sqrt(self._noise.overstatement(self.cases))
        price = math.log(self.cases) / 2 + math.log(self.variables)
        self.prior = self.prior.less(price * (np.outer(factors, factors) - 1)).rounded(self.fraction.scale)

    def _families(self) -> GaussianFamilies:
        return GaussianFamilies.of(self.moments, self.design, self.layout, self.fraction)

    def _discount(self, first: int, second: int, gain: float) -> None:
        """Take back a gain that is known to be false, from the arcs both ways."""
        for parent, child in sorted({(first, second), (second, first)} - self._discounted):
            self._discounted.add((parent, child))
            self.prior = self.prior.with_more([parent], -math.ceil(gain) * (np.arange(self.variables) == child))

    def _admit(self, child: int, term: Term) -> None:
        self.terms[child].add(term)
        if term not in self._widths:
            self._widths[term] = len(self._term_columns(term))

    def _term_columns(self, term: Term) -> Floats:
        return term_columns(self.data, term, *(features(self.data, self.data.variables[i]) for i in term))

    def _columns(self) -> Iterator[Floats]:
        for name in self.data.variables:
            yield from features(self.data, name)
        for term in self._widths:
            yield from self._term_columns(term)

    def _lay_out(self) -> None:
        ends = np.cumsum([self._start[-1], *self._widths.values()])
        place = {term: (*term, ends[i], ends[i + 1]) for i, term in enumerate(self._widths)}
        by_child = [sorted(self.terms.get(child, ())) for child in range(self.variables)]
        terms = np.array([place[term] for own in by_child for term in own], np.int64).reshape(-1, 4)
        self.layout = ColumnLayout(self._start, np.cumsum([0, *map(len, by_child)]), terms)
        vars(self).pop("moments", None)  # They can be most of the memory.
        self.moments = Moments.of(self.data, self._columns(), ends[-1])
        self._noise = CountNoise.removed_from(self.moments, self.data, self._start[:-1])
