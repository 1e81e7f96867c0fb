"""The effect of a gene's level, of which its read count is only a Poisson sample."""

from collections.abc import Sequence

import numpy as np

from cdmix.counting.equal_depth import depth_leverage, is_read_count, size_factors
from cdmix.effects.estimation.arms import NO_ARMS, Arms
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.noisy_terms import noisy_fit
from cdmix.effects.estimation.sample import Sample
from cdmix.effects.estimation.terms import consulted, covariate_terms, selected
from cdmix.runtime.arrays import Floats

_CASES_FOR_A_CURVE = 50
_DECAY = 0.5  # Over the mean level.


class _Level:
    """The terms of one gene: its level and, if `curved`, an exponential decay with it.

    The decay follows a saturating effect better than a square would. Like a power, it has an unbiased estimate from a
    count, and so has the product of any two terms.
    """

    def __init__(self, sample: Sample, name: str, curved: bool) -> None:
        sizes, scaled = sample.own(size_factors(sample.data)), sample.column(name).astype(float)
        self._mean, reads = float(sample.mean(scaled)) or 1, np.rint(scaled * sizes).astype(np.int64)
        # A quicker decay would make the estimates swing wildly in the shallowest rows.
        self._rate = min(_DECAY / self._mean, 0.9 * sizes.min()) if curved else 0
        line, step = scaled / self._mean, self._rate / sizes
        terms, self.noise = [line], {(0, 0): line / sizes / self._mean}
        if curved:
            decay, unit = (1 - step) ** reads, (self._rate * self._mean) ** 2
            terms.append(decay / unit)
            self.noise[0, 1] = self.noise[1, 0] = -line * decay * step / (1 - step) / unit
            self.noise[1, 1] = (decay**2 - (1 - 2 * step) ** reads) / unit**2
        self._centres = sample.mean(np.array(terms))
        self.terms = np.array(terms) - self._centres[:, None]

    def at(self, level: float) -> Floats:
        bend = [np.exp(-self._rate * max(level, 0)) / (self._rate * self._mean) ** 2] if self._rate else []
        return np.asarray([level / self._mean, *bend] - self._centres)

    def misfit(self, sample: Sample, slopes: Floats) -> float:
        """The squared error in the slope from having only two terms.

        As in a series, a third is taken to be to the second about as the second is to the whole.
        """
        spread = (self.terms * sample.mass) @ self.terms.T / sample.mass.sum()
        for place, each in self.noise.items():
            spread[place] -= sample.mean(each)
        if not self._rate or np.linalg.eigvalsh(spread)[0] <= 0 or not slopes.any():
            return 0.0
        bend = slopes[1] ** 2 * np.linalg.det(spread) / spread[0, 0]
        return float((bend / 2) ** 2 / (slopes @ spread @ slopes) / spread[0, 0])


def level_arms(sample: Sample, contrast: Contrast, covariates: Sequence[str]) -> Arms:
    """Y's mean is additive in the genes' levels and the other covariates. With no settings, it is straight in X's."""
    x, y, doses = sample.column(contrast.x).astype(float), sample.outcome(contrast), contrast.settings
    if x.min() == x.max():
        return NO_ARMS
    genes = [name for name in covariates if is_read_count(sample.data, name)]
    others = covariate_terms(sample, [name for name in covariates if name not in genes], x, y)
    own = _Level(
        sample, contrast.x, doses is not None and sample.cases >= len(others) + len(genes) + _CASES_FOR_A_CURVE
    )
    design, noise = list(others), dict[tuple[int, int], Floats]()
    for level in (*_covariate_levels(sample, genes, others, x, y), own):
        noise |= {(len(design) + i, len(design) + j): each for (i, j), each in level.noise.items()}
        design += list(level.terms)
    if sample.cases < len(design) + 2:
        return NO_ARMS
    model, usual = noisy_fit(sample, np.array(design), noise, y), float(sample.mean(x))
    slopes, doubts = (part[-len(own.terms) :] for part in model)
    doubts = doubts / (1 - depth_leverage(sample.data))
    steps = np.array([own.at(dose) for dose in doses or (usual, usual + 1)])
    covariance = sample.covariance(y - sample.mean(y) - slopes @ own.terms + steps @ doubts)
    covariance += np.outer(steps[:, 0], steps[:, 0]) * own.misfit(sample, slopes)
    beyond = any(not x.min() <= dose <= x.max() for dose in doses or ())
    means = fitted = sample.mean(y) + steps @ slopes
    if contrast.outcome is not None and doses:  # A curve that leaves the range of a probability errs by about as much.
        means = fitted.clip(0, 1)
        covariance += np.eye(2) * np.abs(fitted - means).max() ** 2
    return Arms(means, covariance, sample.cases - len(design), float(beyond))


def _covariate_levels(sample: Sample, genes: Sequence[str], others: Floats, x: Floats, y: Floats) -> list[_Level]:
    """To correct a term costs precision, and magnifies any error in the depth. So a gene is taken as it was counted
    unless it helps to predict X or Y, and is straight unless its curve does too.
    """
    if not genes:
        return []
    levels, rows = [_Level(sample, name, False) for name in genes], consulted(sample)
    lines, mass = np.array([level.terms[0, rows] for level in levels]), sample.where(rows).mass

    def helpful(base: Floats, terms: Floats) -> list[int]:
        with_x = np.vstack([base, x[rows]])
        return sorted({*selected(base, terms, x[rows], mass), *selected(with_x, terms, y[rows], mass)})

    linked = helpful(others[:, rows], lines)
    for place in set(range(len(genes))).difference(linked):
        levels[place].noise = {}
    if curved := [_Level(sample, genes[place], True) for place in linked]:
        for i in helpful(np.vstack([others[:, rows], lines[linked]]), np.array([one.terms[1, rows] for one in curved])):
            levels[linked[i]] = curved[i]
    return levels
