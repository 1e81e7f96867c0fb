"""A row's depth raises all of its read counts, and is no effect of one gene on another."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson

import cdmix
from cdmix.counting.equal_depth import at_equal_depth
from cdmix.effects.mixed.levels import LevelScale, log_count_noise


def reads(seed, genes=20, rows=2000, knocked=0):
    """Only g2 has an effect, on g3. The first rows knock down g0."""
    rng = np.random.default_rng(seed)
    levels = rng.normal(0, 0.4, (rows, genes))
    levels[:, 3] += 0.6 * levels[:, 2]
    levels[:knocked, 0] -= 2
    counts = rng.poisson(np.exp(levels + rng.uniform(1.5, 3.5, genes) + rng.normal(0, 0.6, (rows, 1))))
    return pd.DataFrame(counts).add_prefix("g").assign(manipulated=["g0"] * knocked + [""] * (rows - knocked))


def errors_from_zero(estimate):
    return estimate.value / estimate.variance**0.5


@pytest.mark.parametrize("adjust", [[], [f"g{i}" for i in range(4, 20)]])
def test_effect_finds_the_true_effect_and_no_other(adjust):
    samples = [cdmix.read(reads(seed)) for seed in range(5)]
    none, true = (
        [errors_from_zero(cdmix.effect(data, x, y, adjust=adjust).difference) for data in samples]
        for x, y in [("g0", "g1"), ("g2", "g3")]
    )
    assert abs(np.mean(none)) < 1.5
    assert min(true) > 5


def test_pair_relates_only_the_related_genes():
    samples = [cdmix.read(reads(seed)) for seed in range(5)]
    unrelated = [cdmix.pair(data, "g0", "g1") for data in samples]
    assert np.median([one.posterior["unrelated"] for one in unrelated]) > 0.5
    assert all(one.y_observing_x["mean"].max() < 1.2 * one.y_observing_x["mean"].min() for one in unrelated)
    assert cdmix.pair(samples[0], "g2", "g3").posterior["unrelated"] < 0.01


@pytest.mark.parametrize("also", [{}, {"g9": 10}])
def test_predictions_move_only_with_a_cause(also):
    data = cdmix.read(reads(0))
    graph = cdmix.Graph.of("dag", data.variables, [("g0", "g1"), ("g2", "g3")])

    def ratio(x, y):
        doses = np.quantile(data.values[x], [0.25, 0.75])
        low, high = (cdmix.predict(data, y, do={x: dose, **also}, graph=graph).mean for dose in doses)
        return high / low

    assert ratio("g0", "g1") == pytest.approx(1, abs=0.1)
    assert ratio("g2", "g3") > 1.25


def test_a_knockdown_does_not_seem_to_raise_the_other_genes():
    data = cdmix.read(reads(0, rows=10_000, knocked=5000))
    scaled = at_equal_depth(data, "g0")
    knocked = data.manipulated("g0")
    ratios = [own[knocked].mean() / own[~knocked].mean() for name, own in scaled.values.items() if name != "g0"]
    assert np.mean(ratios) == pytest.approx(1, abs=0.01)


def screen(seed, rows=3000, knocked=300):
    """A gene with a mean of 5 reads adds twice its level to another. Its knockdown fails in a fifth of the cells."""
    rng = np.random.default_rng(seed)
    levels = rng.gamma(6, 1 / 6, (rows, 30)) * np.r_[5, 5, rng.uniform(20, 40, 28)]
    levels[:knocked, 0] *= np.where(rng.random(knocked) < 0.2, 1, 0.2)
    levels[:, 1] += 2 * levels[:, 0]
    counts = rng.poisson(levels * rng.lognormal(0, 0.4, (rows, 1)))
    return pd.DataFrame(counts).add_prefix("g").assign(manipulated=["g0"] * knocked + [""] * (rows - knocked))


@pytest.mark.parametrize(("knocked", "basis"), [(300, "experiment"), (0, "adjustment")])
def test_counting_noise_does_not_flatten_an_effect(knocked, basis):
    found = [cdmix.effect(screen(seed, knocked=knocked), "g0", "g1", adjust=[]) for seed in range(4)]
    assert {one.basis for one in found} == {basis}
    assert np.mean([one.estimate for one in found]) == pytest.approx(2, rel=0.1)


def cells(seed, power, shared=0.0, rows=4000, genes=20):
    """The level of g0 is about 3, and g1's mean is 5 (level / 3) ** power. Both follow g2 by the power `shared`."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(0, 0.5, (rows, genes))
    logs[:, 0] += shared * logs[:, 2]
    logs[:, 1] += shared * logs[:, 2] + power * logs[:, 0] - (1 + shared**2) / 8
    levels = np.exp(logs) * np.r_[3, 5, 4, rng.uniform(5, 30, genes - 3)]
    return cdmix.read(pd.DataFrame(rng.poisson(levels * rng.lognormal(0, 0.5, (rows, 1)))).add_prefix("g"))


@pytest.mark.parametrize(("power", "shared"), [(0.6, 0), (0.6, 0.7), (0, 0.7)])
def test_a_contrast_is_between_levels_and_is_adjusted_for_levels(power, shared):
    truth = 5 * ((6 / 3) ** power - (2 / 3) ** power)
    found = [cdmix.effect(cells(seed, power, shared), "g0", "g1", contrast=(2, 6), adjust=["g2"]) for seed in range(6)]
    assert np.mean([one.estimate for one in found]) == pytest.approx(truth, abs=0.5)
    assert sum(one.interval[0] < truth < one.interval[1] for one in found) >= 5


@pytest.mark.parametrize("also", [{}, {"g9": 10}])
def test_a_prediction_follows_the_level_that_is_set(also):
    data = cells(0, 0.6, rows=10_000)
    graph = cdmix.Graph.of("dag", data.variables, [("g0", "g1")])
    found = [cdmix.predict(data, "g1", do={"g0": level, **also}, graph=graph).mean for level in (2, 6)]
    assert found == pytest.approx([5 * (2 / 3) ** 0.6, 5 * 2**0.6], rel=0.07)


def test_a_count_that_is_seen_predicts_what_such_cells_show():
    data = cells(0, 0.6, rows=10_000)
    scaled = at_equal_depth(data, "g0").values
    found = cdmix.predict(data, "g1", given={"g0": 1}, graph=[("g0", "g1")]).mean
    assert found == pytest.approx(scaled["g1"][abs(scaled["g0"] - 1) < 0.3].mean(), rel=0.07)


@pytest.mark.parametrize("level", [0.3, 2, 20])
def test_the_mean_and_variance_of_a_log_count(level):
    counts = np.arange(100.0)
    chances, logs = poisson.pmf(counts, level), np.log1p(counts)
    assert LevelScale.of(np.ones(1)).forward(level) == pytest.approx(chances @ logs, rel=1e-3)
    assert chances @ log_count_noise(counts) == pytest.approx(chances @ logs**2 - (chances @ logs) ** 2, rel=0.01)


def test_the_error_of_the_depth_does_not_link_the_genes():
    scaled = at_equal_depth(cells(0, 0, rows=30_000, genes=10), "g0")
    links = np.corrcoef(list(scaled.values.values()))[np.triu_indices(10, 1)]
    assert abs(links.mean()) < 0.005


@pytest.mark.parametrize("seed", range(4))
def test_a_probability_that_rises_steeply_with_a_level_is_not_stated_with_false_certainty(seed):
    rng = np.random.default_rng(seed)
    levels = rng.gamma(6, 1 / 6, (4000, 12)) * np.r_[5, rng.uniform(10, 30, 11)]
    frame = pd.DataFrame(rng.poisson(levels * rng.lognormal(0, 0.5, (4000, 1)))).add_prefix("g")
    frame["state"] = np.where(rng.logistic(size=4000) < 2 * (levels[:, 0] - 5), "on", "off")
    found = cdmix.effect(frame, "g0", "state", adjust=[], contrast=(2, 8))
    first, second = (arm.value for arm in found.arms.values())
    assert found.estimate == pytest.approx(second - first)
    assert found.interval[0] < 0.995 < found.interval[1]
