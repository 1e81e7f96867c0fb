"""The shifts that PC, FCI and LCD report."""

import numpy as np
import pandas as pd
import pytest

import cdmix
from tests.constraint.experiments import coin, knockdown, unrelated
from tests.independence.test_partial_correlation import knockdown as measured_knockdown

METHODS = "pc", "fci", "lcd"


@pytest.mark.parametrize("method", METHODS)
def test_an_off_target_effect_is_a_shift_and_what_follows_from_the_target_is_not(method):
    for make, size in (knockdown, 0.3), (measured_knockdown, 1):
        assert cdmix.learn(make(0, off_target=size), method=method).shifts == {"set G": ["TF", "W"]}
        assert not any(cdmix.learn(make(seed), method=method).shifts for seed in range(3))


@pytest.mark.parametrize("method", METHODS)
def test_a_batch_of_observed_cases_can_shift(method):
    rng, site = np.random.default_rng(0), np.repeat(["a", "b"], [2000, 1000])
    a = coin(rng, 0.3 + 0.3 * (site == "b"))
    frame = pd.DataFrame({"A": a, "B": coin(rng, 0.2 + 0.6 * a), "site": site})
    assert cdmix.learn(frame, method=method, batch="site").shifts == {"observed, batch b": ["A"]}


def test_mmhc_claims_no_edge_among_items_that_it_cannot_test():
    assert not cdmix.learn(unrelated(0, 300, 20, 10), method="mmhc").edges


def test_mmhc_finds_that_vitamin_a_affects_survival(shared):
    path = shared / "data/trials/vitamin_a_counts.csv"
    assert "x -> y" in map(str, cdmix.learn(path, method="mmhc", counts="freq", intent="z=x").edges)
