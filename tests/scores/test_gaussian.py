"""The Gaussian score, against calculations from the rows that share no code with it."""

import math
from itertools import combinations, product

import numpy as np
import pytest
from scipy import integrate, optimize

import cdmix
from cdmix.data.regime import Regime
from cdmix.scores.gaussian.score import GaussianScore
from cdmix.scores.local_score import score_toggles
from cdmix.scores.structure_prior import StructurePrior
from tests.reference.measurements import measured, sample_linear

SLOPES = {"b": {"a": 0.5}, "c": {"a": -0.4, "b": 0.3}, "d": {"c": 0.25}}


def score_of(data):
    return GaussianScore(data, StructurePrior.of(len(data.variables), 0))


def gain(score, child, parents):
    """Over having no parents."""
    dags = ([own if i == child else [] for i in range(score.variables)] for own in (parents, []))
    return np.subtract(*(score.families(dag)[child] for dag in dags))


def fractional_evidence(y, columns):
    """The likelihood's integral under the prior 1 / sd ** (1 - slopes), over that of its nth root.

    The mean is taken out first, and the slopes integrate in closed form, which leaves the variance to quadrature.
    """
    x, y, n = np.array([c - c.mean() for c in columns]).reshape(-1, len(y)).T, y - y.mean(), len(y)
    squares, k = ((y - x @ np.linalg.lstsq(x, y)[0]) ** 2).sum(), len(columns)

    def log_integral(power):
        def log_density(log_sd):
            slopes = k / 2 * (math.log(2 * math.pi / power) + 2 * log_sd)
            return power * (-n * log_sd - squares / 2 * math.exp(-2 * log_sd)) + slopes - 2 * k * log_sd

        peak = math.log(squares / n) / 2
        top = log_density(peak)
        area = integrate.quad(lambda t: math.exp(log_density(t) - top), peak - 5, peak + 40, points=[peak, peak + 1])
        return top + math.log(area[0])

    return log_integral(1) - log_integral(1 / n)


@pytest.mark.parametrize("rows", [30, 500])
def test_one_population_has_the_fractional_bayes_factor(rows):
    columns = sample_linear(SLOPES, "abcd", rows, np.random.default_rng(rows))
    score, values = score_of(measured(columns)), list(columns.values())
    for parents in [0], [0, 1], [0, 1, 3]:
        expected = fractional_evidence(values[2], [values[i] for i in parents]) - fractional_evidence(values[2], [])
        assert gain(score, 2, parents) == pytest.approx(expected, abs=1e-4)


def best_of_all_differences(y, x, regime, target, unmoved):
    """Maximum likelihood by a general optimiser, for each way in which regimes 1 and 2 could differ from regime 0."""
    sizes, best = np.bincount(regime), -np.inf
    for ways in product(["same", "mean", "variance", "both", "cut", "slopes"], repeat=2):
        if ways[target - 1] in ("same", "variance"):
            continue
        design, spread, price = [np.ones(len(y))], [np.ones(len(y))], 0
        shared = np.isin(regime, [0, *(r for r, way in enumerate(ways, 1) if way not in ("cut", "slopes"))])
        design += [column * shared for column in x]
        for r, way in enumerate(ways, 1):
            rows, parameter, surprise = regime == r, math.log(sizes[r]) / 2, math.log(3 * 3)
            if way not in ("same", "variance"):
                design, price = [*design, rows], price + (r != target) * (surprise + parameter)
            if way not in ("same", "mean"):
                spread, price = [*spread, rows], price + (r != target) * surprise + parameter
            if way == "cut" and r == target and unmoved:
                price -= parameter + math.log(49)
            if way == "slopes":
                design, price = design + [column * rows for column in x], price + len(x) * parameter

        def misfit(log_sds, design=np.array(design, float).T, spread=np.array(spread, float).T):  # noqa: B008
            weights = np.exp(-spread @ log_sds)
            scaled = design * weights[:, None]
            return ((y * weights - scaled @ np.linalg.lstsq(scaled, y * weights)[0]) ** 2).sum() / 2 - np.log(
                weights
            ).sum()

        likelihood = -optimize.minimize(misfit, np.zeros(len(spread))).fun
        best = max(best, likelihood * (1 - 1 / len(y)) - price)
    return best


@pytest.mark.parametrize(
    ("slope", "sd", "shift", "spread", "unmoved"),
    [(0, 1, 0, 1, False), (1, 1, 1, 1, False), (1, 2, 0, 3, False), (-1, 1, 1, 3, False), (0.1, 1.5, 0, 1, True)],
)
def test_regimes_get_the_best_of_all_the_ways_in_which_they_could_differ(slope, sd, shift, spread, unmoved):
    rng, regime = np.random.default_rng(0), np.repeat([0, 1, 2], [200, 150, 100])
    a, b, noise = rng.normal(size=(3, len(regime)))
    a += regime == 2
    natural = a - 0.5 * b
    y = np.choose(regime, [natural + noise, slope * natural + 2 + sd * noise, natural + shift + spread * noise])
    y[regime == 1] -= unmoved * (y[regime == 1].mean() - y[regime != 1].mean())
    score = score_of(measured({"a": a, "b": b, "y": y}, regimes=[(), ("y",), ("z",)], regime=regime))
    score.design.unsteadiness[:] = 1
    slopes = score.fraction.price[2] - score.fraction.price[1]
    both, one = (best_of_all_differences(y, x, regime, 1, unmoved) for x in ([a, b], [a]))
    assert gain(score, 2, [0, 1]) - gain(score, 2, [0]) == pytest.approx(both - one - slopes, abs=0.3)
    if unmoved:  # With no parents the target is cut for nothing, so the reward shows.
        none = best_of_all_differences(y, [], regime, 1, unmoved)
        assert gain(score, 2, [0]) == pytest.approx(one - none - score.fraction.price[1], abs=0.3)


def mixed_cases(rng, rows=300):
    columns = sample_linear(SLOPES, "abcd", rows, rng)
    states = {"a": None, "b": ("0", "1", "2"), "c": None, "d": ("no", "yes")}
    return states, columns | {"b": np.digitize(columns["b"], [-0.5, 0.5]), "d": columns["d"] > 0}


def test_equivalent_graphs_tie_exactly_whatever_the_kinds_and_batches():
    rng = np.random.default_rng(0)
    batches = {"regimes": [Regime(batch="x"), Regime(batch="y")], "regime": np.arange(300) % 2}
    plain = sample_linear(SLOPES, "abcd", 300, rng)
    for data in measured(plain), measured(plain, **batches), cdmix.Dataset(*mixed_cases(rng)):
        score = score_of(data)
        dags = [[], [0], [0, 1], [2]], [[1, 2], [2], [3], []], [[1], [], [0, 1], [2]]
        assert len({sum(score.families(dag)) for dag in dags}) == 1


@pytest.mark.parametrize("regimes", [1, 3])
@pytest.mark.parametrize("copies", [False, True])
def test_a_set_scores_the_same_however_it_is_reached(regimes, copies):
    rng = np.random.default_rng(0)
    values = np.cumsum(rng.normal(size=(9, 200)) * np.logspace(0, -4 if copies else 0, 9)[:, None], axis=0)
    values[4] = values[3] if copies else values[4]
    parts = {"regimes": [(), ("a",), ("b",)], "regime": np.arange(200) % regimes}
    scorer, others = score_of(measured(dict(zip("abcdefghi", values, strict=True)), **parts)).scorer(), np.arange(1, 9)
    found = {}
    for parents in (p for size in range(7) for p in combinations(others.tolist(), size)):
        changes = np.zeros(8)
        own = score_toggles(scorer, 0, rng.permutation(np.array(parents, np.int64)), others, changes)
        for toggled, value in (((), own), *(((other,), own + changes[other - 1]) for other in others.tolist())):
            assert found.setdefault(frozenset(parents).symmetric_difference(toggled), value) == value


def test_counted_rows_score_as_repeated_ones():
    rng = np.random.default_rng(0)
    states, columns = mixed_cases(rng, 100)
    counted = cdmix.Dataset(states, columns, [(), ("c",)], np.arange(100) % 2, rng.integers(0, 5, 100))
    repeated = counted.changed(weights=None).take(np.repeat(np.arange(100), counted.weights))
    dag = [[], [0], [0, 1], [2]]
    assert score_of(counted).families(dag) == pytest.approx(score_of(repeated).families(dag), abs=1e-3)


@pytest.mark.parametrize("regimes", [1, 2])
def test_the_exact_posterior_agrees_with_enumeration(regimes):
    columns = sample_linear(SLOPES, "abcd", 80, np.random.default_rng(1))
    data = measured(columns, regimes=[(), ("b",)], regime=np.arange(80) % regimes)
    score, values = score_of(data), list(columns.values())
    sets = [[p for size in range(4) for p in combinations({0, 1, 2, 3} - {child}, size)] for child in range(4)]
    if regimes == 1:
        logs = [{p: fractional_evidence(values[c], [values[i] for i in p]) for p in sets[c]} for c in range(4)]
    else:
        logs = [{p: gain(score, c, list(p)) for p in sets[c]} for c in range(4)]
    graphs, weights = [], []
    for dag in product(*sets):
        arcs = np.array([[parent in own for own in dag] for parent in range(4)])
        if not np.linalg.matrix_power(arcs, 4).any():
            graphs.append(arcs)
            weights.append(sum(logs[child][own] for child, own in enumerate(dag)) - arcs.sum() * math.log(4))
    assert len(graphs) == 543
    expected = np.average(graphs, axis=0, weights=np.exp(np.array(weights) - max(weights)))
    assert cdmix.posterior(data).arcs.to_numpy() == pytest.approx(expected, abs=1e-4)
