"""New cases of continuous or mixed variables, drawn and weighed under a linear Gaussian model with a Wishart prior.

A discrete variable enters as a block of indicators (Andrews, Ramsey & Cooper 2019). Only the cases' sums of squares and
products are drawn, so their number costs nothing.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from cdmix.counting.moments import FEWEST_FOR_A_VARIANCE
from cdmix.effects.planning.doubts import Doubt
from cdmix.effects.planning.evidence import Cases
from cdmix.effects.planning.excuses import as_target, own_fit
from cdmix.regression.least_squares import centred
from cdmix.regression.terms import indicators
from cdmix.runtime.arrays import Floats, Ints, Mask

_PRIOR_CASES = 2  # Beyond the number of columns. With a scale of 1, each column is then expected to have variance 1.
_RIDGE = 1e-6  # Keeps copies and constants from making a covariance singular.


class LinearSimulator:
    def __init__(self, doubt: Doubt, cases: Cases) -> None:
        self._doubt, blocks = doubt, [_block(cases, variable) for variable in doubt.variables]
        self._owner = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        columns, self._eye = np.vstack(blocks), np.eye(len(self._owner))
        self._old: dict[int, tuple[Floats, float]] = {}  # Each child's posterior scale and degrees of freedom.
        self._tried: dict[int, tuple[Floats, int]] = {}  # The scatter and cases of its earlier experiment.
        for child in {child for child, _ in doubt.families}:
            weights = cases.natural_weights([doubt.variables[child]])
            self._old[child] = self._eye + _scatter(columns, weights), _PRIOR_CASES + weights.sum()
            weights = cases.repeated_weights(doubt.variables[child])
            self._tried[child] = _scatter(columns, weights), int(weights.sum())
        weights = cases.usual_weights([doubt.variables[variable] for variable in doubt.given])
        self._usual = (self._eye + _scatter(columns, weights)) / (1 + weights.sum())
        self._measured = {place for place, variable in enumerate(doubt.variables) if not cases.states(variable)}
        self._excuses = bool(self._measured) and not cases.trusting
        self._surprise = math.log(len(cases.data.variables) * (len(cases.data.regimes) + 1))

    def evidence(self, truths: Ints, targets: Mask, cases: int, rng: np.random.Generator) -> Floats:
        drawn = [self._parameters(*each, rng) for each in zip(*np.unique(truths, return_counts=True), strict=True)]
        slopes, noise = (np.concatenate(part)[:, None] for part in zip(*drawn, strict=True))
        left_alone = ~targets[:, self._owner, None]
        randomised = self._usual * (self._owner[:, None] == self._owner) * ~left_alone
        noise = noise * left_alone * left_alone.swapaxes(1, 2) + randomised + _RIDGE * self._eye
        factor = np.linalg.solve(self._eye - slopes * left_alone, np.linalg.cholesky(noise))
        factor = factor @ _wishart_root(len(truths), cases, len(self._eye), rng)
        scatter = factor @ factor.swapaxes(2, 3)
        evidence = np.zeros((len(truths), len(targets), len(self._doubt.families)))
        for family, (child, parents) in enumerate(self._doubt.families):
            (old, freedom), given, is_set = self._old[child], self._columns(parents), targets[:, child]
            members = np.append(given, self._columns([child]))
            old, new = old[np.ix_(members, members)], scatter[..., members[:, None], members]
            terms = _log_marginal(old + new, freedom + cases, len(given)) - _log_marginal(old, freedom, len(given))
            terms[:, is_set] = 0
            if self._excuses and cases >= FEWEST_FOR_A_VARIANCE + len(members):
                terms[:, is_set] = self._as_target(child, members, new[:, is_set], old / freedom, len(given), cases)
                may_differ = targets.any(axis=1) & ~is_set & (child in self._measured)
                excused = own_fit(new[:, may_differ], len(given), cases) - self._surprise - math.log(cases) / 2
                terms[:, may_differ] = np.maximum(terms[:, may_differ], excused)
            evidence[..., family] = terms
        return evidence

    def _as_target(self, child: int, members: Ints, new: Floats, usual: Floats, given: int, cases: int) -> Floats:
        """A repeat joins the earlier experiment, so a hypothesis under which that failed does not pay again."""
        scatter, count = self._tried[child]
        earlier = scatter[np.ix_(members, members)]
        paid = as_target(earlier, usual, given, count) if count >= FEWEST_FOR_A_VARIANCE + len(members) else 0
        return as_target(earlier + new, usual, given, count + cases) - paid

    def _parameters(self, hypothesis: int, worlds: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Each world's slopes by [column, regressor], and the covariance of its noise."""
        slopes, noise = np.zeros((2, worlds, *self._eye.shape))
        given = self._columns(self._doubt.given)
        noise[:, given[:, None], given] = self._usual[np.ix_(given, given)]
        for child, parents in (self._doubt.families[family] for family in self._doubt.hypotheses[hypothesis]):
            (old, freedom), regressors = self._old[child], self._columns(parents)
            for column in self._columns([child]):
                spread = np.linalg.inv(old[np.ix_(regressors, regressors)])
                mean = spread @ old[regressors, column]
                residual = old[column, column] - mean @ old[regressors, column]
                noise[:, column, column] = variance = residual / rng.chisquare(freedom + len(mean) + 1, worlds)
                errors = rng.standard_normal((worlds, len(mean))) @ np.linalg.cholesky(spread).T
                slopes[:, column, regressors] = mean + np.sqrt(variance)[:, None] * errors
                regressors = np.append(regressors, column)
        return slopes, noise

    def _columns(self, variables: Sequence[int]) -> Ints:
        return np.flatnonzero((self._owner[:, None] == np.array(variables, int)).any(axis=1))


def _block(cases: Cases, variable: int) -> Floats:
    """The variable's columns, in units of their spread."""
    column, states, weights = cases.column(variable), cases.states(variable), cases.usual_weights([variable])
    block = indicators(column, range(1, states)) if states else column[None].astype(float)
    spread = np.sqrt(np.diag(_scatter(block, weights)) / max(weights.sum(), 1))
    return np.asarray(block / np.where(spread > 0, spread, 1)[:, None])


def _scatter(columns: Floats, weights: Floats) -> Floats:
    deviations = centred(columns, weights)
    return np.asarray(deviations * weights @ deviations.T)


def _wishart_root(worlds: int, cases: int, columns: int, rng: np.random.Generator) -> Floats:
    """Bartlett's factor of the scatter of standard normal cases, for each world. Its designs share it."""
    freedom = np.maximum(cases - np.arange(columns), 0)
    root = np.tril(rng.standard_normal((worlds, 1, columns, columns)), -1) * (freedom > 0)
    root[..., np.arange(columns), np.arange(columns)] = np.sqrt(2 * rng.standard_gamma(freedom / 2, root.shape[:3]))
    return np.asarray(root)


def _log_marginal(scale: Floats, freedom: float, given: int) -> Floats:
    """The log normalising constant for the columns after the first `given`, less terms that all families share."""
    logs = np.log(np.diagonal(np.linalg.cholesky(scale), axis1=-2, axis2=-1))
    total = logs.shape[-1]
    gammas = gammaln((freedom + np.arange(given + 1, total + 1)) / 2).sum()
    return np.asarray(
        gammas - (freedom + total) * logs.sum(axis=-1) + (freedom + given) * logs[..., :given].sum(axis=-1)
    )
