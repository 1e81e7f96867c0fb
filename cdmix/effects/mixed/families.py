"""One variable given its parents, of any kinds, with the doubt about its parameters.

Values are codes, or numbers on the working scale. Each family is fitted to the cases in which it works as usual.
A read count's value stands for its gene's level, without the noise of counting.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.equal_depth import at_equal_depth
from cdmix.counting.working_scale import working_scale
from cdmix.data.dataset import Dataset
from cdmix.data.intents import with_intents_targeted
from cdmix.data.shifts import Shift
from cdmix.effects.estimation.noisy_terms import noisy_fit
from cdmix.effects.estimation.sample import Sample
from cdmix.effects.estimation.softness import soft_rows
from cdmix.effects.estimation.terms import further_terms, main_terms
from cdmix.effects.mixed.levels import log_count_noise
from cdmix.networks.inference.families import AdditiveFamilies
from cdmix.networks.inference.models import Conditional, Models
from cdmix.regression.fitting import LIGHT, LOGISTIC, fit
from cdmix.runtime.arrays import Floats
from cdmix.runtime.drawing import places_at
from cdmix.scores.design import natural_regimes, with_trials_apart

Values = Mapping[str, NDArray[Any]]

_MOST_CELLS = 100_000
_QUANTILES = 2000


class Chances(NamedTuple):
    """A discrete variable's distribution, by [state, particle]."""

    table: Floats

    def quantile(self, shares: Floats) -> NDArray[Any]:
        return places_at(self.table, shares)

    def log_density(self, value: float) -> Floats:
        return np.asarray(np.log(self.table[int(value)].clip(1e-300)))


class Spread(NamedTuple):
    """A continuous variable's distribution: each particle's mean, and the quantiles of the noise about it."""

    mean: Floats
    noise: Floats
    counting: float  # The variance that counting adds to what is seen.

    def quantile(self, shares: Floats) -> NDArray[Any]:
        return np.asarray(self.mean + self.noise[(shares * len(self.noise)).astype(int)])

    def log_density(self, value: float) -> Floats:
        scale = max(float(self.noise.var() + self.counting) ** 0.5, 1e-9 * abs(value), 1e-100)
        return np.asarray(-(((value - self.mean) / scale) ** 2) / 2 - np.log(scale))

    def behind(self, seen: float) -> Spread:
        """The distribution of the level, once its count is seen."""
        doubt = self.counting / (self.counting + float(self.noise.var()))
        return Spread(seen + doubt * (self.mean - seen), self.noise * doubt**0.5, 0)


class Family(Protocol):
    def drawn(self, values: Values, particles: int, rng: np.random.Generator) -> Chances | Spread:
        """The child's distribution given its parents' values, under one draw of the parameters."""


class Families:
    def __init__(self, data: Dataset, ess: float, shifts: Sequence[Shift]) -> None:
        self._data, self._ess, self._shifts = data, ess, shifts
        scale = working_scale(data)
        self._working = data.changed(codes={name: scale.column(data, name) for name in data.continuous})
        self._apart = with_trials_apart(data)
        self._everyone = Sample.of(self._working).stratified(Sample.of(data).own(data.regime_batches[data.regime]))
        self.of, self._soft = cache(self._fitted), cache(lambda name: soft_rows(at_equal_depth(data, name), name))

    def _fitted(self, child: str, parents: tuple[str, ...]) -> Family:
        data, names = self._data, [*parents, child]
        if data.states.keys() >= {*names} and np.prod([float(len(data.states[one])) for one in names]) <= _MOST_CELLS:
            return _Table(data, child, parents, self._ess, self._shifts)
        usual = (natural_regimes(self._apart)[data.index[child]] | (child in data.intents))[self._apart.regime]
        shifted = np.array([Shift(child, regime) in self._shifts for regime in self._apart.regimes])[self._apart.regime]
        # The measured level of an inhibited parent is not the level that acts.
        soft = np.any([np.zeros_like(usual), *(self._soft(one) for one in parents if one in data.values)], axis=0)
        choices = (usual & ~soft & ~shifted, usual & ~soft, usual, ~np.zeros_like(usual))
        samples = (self._everyone.where(self._everyone.own(kept)) for kept in choices)
        sample = next((one for one in samples if one.cases > 2 + len(parents)), self._everyone)
        counts = working_scale(data).counts.intersection(names)
        return _Regression(
            sample, child, parents, {one: log_count_noise(sample.own(data.values[one])) for one in counts}
        )


class _Table:
    """The same table that discrete data would have."""

    def __init__(self, data: Dataset, child: str, parents: Sequence[str], ess: float, shifts: Sequence[Shift]) -> None:
        states = {name: data.states[name] for name in (*parents, child)}
        # An intent's own table needs the rows that it assigned.
        own = with_intents_targeted(data).changed(states=states, intents={child: ""} if child in data.intents else {})
        members, self._parents = np.array([own.index[name] for name in states]), parents
        self._shape = own.sizes[members]
        models = Models(np.array([0, len(members)]), members, np.zeros((1, len(members)), dtype=np.int32))
        families = AdditiveFamilies(own, ess, [shift for shift in shifts if shift.variable == child])
        table = families.tables(models, Conditional.of(own, child, {}, {}), np.array([0, self._shape.prod()]))
        self._dirichlet = table.reshape(-1, self._shape[-1])

    def drawn(self, values: Values, particles: int, rng: np.random.Generator) -> Chances:
        rows = np.zeros(particles, dtype=np.int64)
        for name, size in zip(self._parents, self._shape, strict=False):
            rows = rows * size + values[name]
        table = rng.gamma(self._dirichlet) + 1e-30 * self._dirichlet
        return Chances((table / table.sum(axis=1, keepdims=True))[rows].T)


class _Regression:
    """Linear for a continuous child, and logistic for each state of a discrete one, with any curves that it needs."""

    def __init__(self, sample: Sample, child: str, parents: Sequence[str], counting: Mapping[str, Floats]) -> None:
        """`counting` has the variance that counting adds to each read count, by row."""
        mains, self._mains = main_terms(sample, parents)
        y, states = sample.column(child), sample.data.states.get(child)
        self._states = len(states or ())
        targets = [y == code for code in range(self._states == 2, self._states)] if states else [y]
        places = enumerate(self._mains, 1)
        noise = {(i, i): counting[str(main.name)] / main.scale**2 for i, main in places if main.name in counting}
        # Counting noise would look like curves.
        exact = mains * np.array([[(i, i) not in noise] for i in range(len(mains))]) if noise else mains
        self._fits = []
        for target in (one.astype(float) for one in targets):
            terms = further_terms(sample, exact, None, target)
            design = np.vstack([mains, *(term(mains) for term in terms)])
            model = fit(design, target, sample.mass, 0.1 if states else LIGHT, logistic=bool(states))
            residuals = model.left_out_residuals(design, target, sample.mass / sample.count)
            if noise:
                centre, influence = noisy_fit(sample, design, noise, target, bool(states))
            else:
                centre, influence = model.coefficients, model.inverse @ design * residuals * sample.mass.sum()
            is_exact_logistic = states and target.any() and not noise
            sizes, directions = np.linalg.eigh(model.inverse if is_exact_logistic else sample.covariance(influence))
            self._fits.append((terms, centre, directions * np.sqrt(sizes.clip(0))))
        if not states:
            residuals -= sample.mean(residuals)
            variance, fourth = float(sample.mean(residuals**2)), float(sample.mean(residuals**4))
            self._counting = float(sample.mean(counting[child])) if child in counting else 0.0
            # The residuals also hold the child's counting noise, and what its parents' noise hid of their effects.
            hidden = sum(centre[i] * model.coefficients[i] * sample.mean(each) for (i, _), each in noise.items())
            kept = max(1 - (self._counting + hidden) / variance, 0) if variance else 1
            self._noise = _quantile_means(residuals, sample.mass) * kept**0.5
            self._scale_error = float(np.sqrt(max(fourth / variance**2 - 1, 0) / sample.cases)) / 2 if variance else 0.0

    def drawn(self, values: Values, particles: int, rng: np.random.Generator) -> Chances | Spread:
        mains = np.array([np.ones(particles), *(main.at(values, particles) for main in self._mains)])
        linear = np.array(
            [
                (centre + root @ rng.standard_normal(len(centre)))
                @ np.vstack([mains, *(term(mains) for term in terms)])
                for terms, centre, root in self._fits
            ]
        )
        if not self._states:
            return Spread(linear[0], self._noise * np.exp(self._scale_error * rng.standard_normal()), self._counting)
        chances = LOGISTIC.mean(np.vstack([-linear, linear]) if self._states == 2 else linear).clip(1e-300)
        return Chances(chances / chances.sum(axis=0))


def _quantile_means(values: Floats, mass: Floats) -> Floats:
    """The mean of each of many equal shares of the sorted values."""
    order = np.argsort(values)
    shares, sums = (np.r_[0, np.cumsum(part[order])] / mass.sum() for part in (mass, mass * values))
    return np.asarray(np.diff(np.interp(np.linspace(0, 1, _QUANTILES + 1), shares, sums)) * _QUANTILES)
