"""An experiment with no randomised control, such as a knockout, which can only be compared with other cases."""

from collections.abc import Callable

import numpy as np

from cdmix.counting.equal_depth import is_read_count
from cdmix.effects.estimation.arms import NO_ARMS, Arms
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.estimators import estimated_arms
from cdmix.effects.estimation.sample import Sample


def uncontrolled_arms(
    experiment: Sample, controls: Sample, contrast: Contrast, adjusted: Callable[[], Arms]
) -> tuple[Arms, int, str]:
    """The arms, the cases behind them, and a phrase for the control. `adjusted` gives the controls' own arms."""
    alone = estimated_arms(experiment.stratified(np.zeros_like(experiment.rows)), contrast, (), randomised=True)
    if alone.complete and not is_read_count(experiment.data, contrast.x):
        return alone, experiment.cases, "each other"
    if controls.cases < 2:
        return NO_ARMS, 0, ""
    cases, against = experiment.cases + controls.cases, f"{controls.cases:,} observed cases"
    if contrast.x in experiment.data.values:
        usual, moved = (float(one.mean(one.column(contrast.x))) for one in (controls, experiment))
        line = f"{against}, along a straight line from a mean {contrast.x} of {usual:.4g} to {moved:.4g}"
        return _line_through_means(experiment, controls, contrast), cases, line
    known = np.isfinite(alone.means)
    if not known.any():
        return NO_ARMS, 0, ""
    x = controls.column(contrast.x)
    varies = bool(x.min() < x.max())
    other = adjusted() if varies else estimated_arms(controls, contrast, (), randomised=False)
    variances = np.where(known, alone.covariance.diagonal(), other.covariance.diagonal())
    means, freedom = np.where(known, alone.means, other.means), min(alone.freedom, other.freedom)
    confounding = f", in which {contrast.x} and {contrast.y} must have no hidden common cause" * varies
    return Arms(means, np.diag(variances), freedom, other.unsupported), cases, against + confounding


def _line_through_means(experiment: Sample, controls: Sample, contrast: Contrast) -> Arms:
    """If the effect is linear, the two samples' means of X and Y lie on its line, whatever hidden causes there are."""
    samples = controls, experiment
    xs, ys = [one.column(contrast.x).astype(float) for one in samples], [one.outcome(contrast) for one in samples]
    (x0, x1), (y0, y1) = ([float(one.mean(v)) for one, v in zip(samples, both, strict=True)] for both in (xs, ys))
    chance = controls.covariance((xs[0] - x0)[None]) + experiment.covariance((xs[1] - x1)[None])
    if experiment.cases < 2 or (x1 - x0) ** 2 <= 10 * chance[0, 0]:
        return NO_ARMS
    slope = (y1 - y0) / (x1 - x0)
    left = [y - y0 - slope * (x - x0) for x, y in zip(xs, ys, strict=True)]
    variances = [one.covariance(v[None])[0, 0] / (1 - 1 / one.cases) for one, v in zip(samples, left, strict=True)]
    along = (np.array(contrast.settings or (x0, x0 + 1)) - x0) / (x1 - x0)
    shares = np.column_stack([1 - along, along])
    return Arms(shares @ [y0, y1], shares * variances @ shares.T, min(one.cases for one in samples) - 1)
