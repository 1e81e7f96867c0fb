"""I by sequential Monte Carlo, for tables too sparse for the saddle point and too large to sum.

Particles start as independent gamma cells at the saddle point's rates. The experimental cases then come in by stages,
each with its share of the margin's rate, so the particles close in on a point that does not move.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import gammaln, logsumexp

from cdmix.posteriors.pair.confounded.saddle import Margins, incidence
from cdmix.runtime.arrays import Floats
from cdmix.runtime.drawing import systematic_counts

_RUNS = 16  # Independent runs in a round. Their spread gives the error.
_FIRST_PARTICLES = 32
_MOST_CELLS = 400_000  # In memory at once.
_MOST_DRAWS = 10**8


def sample(margins: Margins, rates: Floats, enough: Callable[[float, float], bool]) -> tuple[float, float]:
    """log I for one table, and its standard error. Runs get longer until `enough` accepts those two."""
    # Seeded by the table, so that a result does not depend on its batch and errors do not repeat across a study.
    rng = np.random.default_rng(margins.edges(0).astype(np.uint64).tolist())
    stages, cells = _stages(margins, rates), margins.cells.size
    most = max(16, _MOST_CELLS // (_RUNS * cells))
    particles, logs, sizes = min(_FIRST_PARTICLES, most), np.empty(0), np.empty(0)
    while True:
        logs = np.append(logs, _runs(margins, rates, stages, particles, rng))
        sizes = np.append(sizes, np.full(_RUNS, particles))
        estimate = float(logsumexp(logs, b=sizes / sizes.sum()))
        error = math.sqrt(sizes @ np.expm1(logs - estimate) ** 2 / (len(logs) - 1) / sizes.sum())
        # Runs that differ by orders of magnitude are as uncertain as their logs.
        error = max(error, float(logs[-_RUNS:].std()) / math.sqrt(sizes.sum() / particles))
        if enough(estimate, error) or sizes.sum() * cells * len(stages) > _MOST_DRAWS:
            return estimate, error
        particles = min(2 * particles, most)


def _stages(margins: Margins, rates: Floats) -> Floats:
    """The cases of each row and column that are in at each stage. Each margin's precision grows geometrically."""
    shapes, cases = margins.cells.ravel(), np.concatenate([margins.rows, margins.columns])
    links, means = incidence(*margins.cells.shape)[: shapes.size], shapes / rates[: shapes.size]
    precision = (means @ links) ** 2 / (means**2 / shapes @ links)
    start = np.maximum(precision, 1)
    growth = np.log1p(cases / start)
    count = 1 + int(2 * np.linalg.norm(growth)) + 2 * int(((precision < 1) & (cases > 0)).sum())
    # The first case of a vague margin is a large step, so the margins take theirs in turn.
    delay = np.linspace(0, 0.2, len(cases))
    progress = np.clip((np.linspace(0, 1, count + 1)[:, None] - delay) / (1 - delay), 0, 1)
    return np.asarray(np.rint(start * np.expm1(progress * growth)))


def _runs(margins: Margins, rates: Floats, stages: Floats, particles: int, rng: np.random.Generator) -> Floats:
    """Independent estimates of log I, each unbiased for I."""
    cells, rows = margins.cells, len(margins.rows)
    cell_rates = rates[: cells.size].reshape(cells.shape)
    # A margin with no cases has no stage at which to bring in its rate, so its cells hold that from the start.
    shares = np.where(stages[-1] > 0, stages / np.maximum(stages[-1], 1), 1) * rates[cells.size :]
    stage_rates = cell_rates + shares[:, :rows, None] + shares[:, None, rows:]
    logs = np.full(_RUNS, (gammaln(cells) - cells * np.log(stage_rates[0])).sum())
    shapes = np.broadcast_to(cells, (_RUNS * particles, *cells.shape))
    for stage in range(1, len(stages)):
        tables = np.maximum(rng.standard_gamma(shapes), 1e-300) / stage_rates[stage - 1]
        sums = np.hstack([tables.sum(axis=2), tables.sum(axis=1)])
        gains = np.log(sums) @ (stages[stage] - stages[stage - 1]) - sums @ (shares[stage] - shares[stage - 1])
        gains = gains.reshape(_RUNS, particles)
        weights = np.exp(gains - gains.max(axis=1, keepdims=True))
        logs += gains.max(axis=1) + np.log(weights.mean(axis=1))
        if stage + 1 < len(stages):
            # A Gibbs step: place each experimental case in a cell, and draw the cells afresh.
            kept, cases = _resample(weights, rng), stages[stage].astype(np.int64)
            tables, sums = tables[kept], sums[kept]
            along_rows = rng.multinomial(cases[:rows], tables / sums[:, :rows, None])
            down_columns = rng.multinomial(cases[rows:], tables.swapaxes(1, 2) / sums[:, rows:, None])
            shapes = cells + along_rows + down_columns.swapaxes(1, 2)
    return logs


def _resample(weights: Floats, rng: np.random.Generator) -> np.ndarray:
    """Systematic resampling within each run, as indices into all the particles."""
    reached = weights.cumsum(axis=1)
    copies = systematic_counts(reached / reached[:, -1:] * weights.shape[1], rng.random((len(weights), 1)))
    return np.repeat(np.arange(weights.size), copies.ravel())
