from functools import partial

import numpy as np
import pytest

from cdmix.counting.working_scale import working_scale
from tests.reference.measurements import measured, sample_linear

CHAIN = {"b": {"a": 0.8}, "c": {"b": -0.7, "a": 0.3}, "d": {"c": 0.9}}


@pytest.mark.parametrize("seed", range(5))
def test_logs_are_taken_where_they_straighten_and_not_where_only_the_noise_is_skewed(seed):
    rng = np.random.default_rng(seed)
    normal = sample_linear(CHAIN, "abcd", 2000, rng)
    assert working_scale(measured(normal)).described() == {}
    multiplied = measured({name: np.exp(values) for name, values in normal.items()})
    assert working_scale(multiplied).described() == dict.fromkeys("abcd", "log(x)")
    added = sample_linear(CHAIN, "abcd", 2000, rng, noise=rng.standard_exponential)
    assert working_scale(measured(added)).described() == {}


@pytest.mark.parametrize("unit", [1e-150, 3, -1e150])
def test_a_log_is_found_whatever_the_zero_and_the_unit(unit):
    normal = np.random.default_rng(0).normal(size=2000)
    data = measured({"x": (np.exp(normal) - 40) * unit})
    assert np.corrcoef(working_scale(data).column(data, "x"), normal)[0, 1] * np.sign(unit) > 0.999


def test_a_shift_between_regimes_is_no_skew():
    regime = np.repeat([0, 1], [900, 100])
    data = measured({"x": np.random.default_rng(0).normal(8 * regime)}, regimes=[(), ("y",)], regime=regime)
    assert working_scale(data).described() == {}


def test_the_effects_of_tiny_knockouts_are_no_skew():
    regime = np.repeat(range(4), [200, 3, 3, 3])
    for seed in range(10):
        data = measured(
            {"x": np.random.default_rng(seed).normal(-12 * (regime == 1))},
            regimes=[(), ("a",), ("b",), ("c",)],
            regime=regime,
        )
        assert working_scale(data).described() == {}


def test_two_heavy_tails_are_seldom_taken_for_skew():
    rngs = map(np.random.default_rng, range(20))
    samples = (sample_linear(CHAIN, "abcd", 1000, rng, noise=partial(rng.standard_t, 2)) for rng in rngs)
    assert sum(len(working_scale(measured(columns)).described()) for columns in samples) <= 8


@pytest.mark.parametrize("genes", [8, 40])
def test_depth_is_taken_out_of_counts_that_share_it_and_of_no_others(genes):
    rng = np.random.default_rng(0)
    rates = np.exp(rng.normal(rng.uniform(0, 3, (genes, 1)), 0.5, (genes, 4000)))
    for depth in np.exp(rng.normal(0, 0.7, 4000)), 1:
        data = measured({f"g{i}": counts for i, counts in enumerate(rng.poisson(rates * depth))})
        scale = working_scale(data)
        assert (scale.depth is None) == np.isscalar(depth)
        correlations = np.corrcoef([scale.column(data, name) for name in data.variables])
        assert np.abs(correlations - np.eye(genes)).max() < 0.08
