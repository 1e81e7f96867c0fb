import numpy as np
import pytest
from scipy.stats import ks_2samp

from cdmix.posteriors.pair.three_hypotheses import PairBelief
from cdmix.study import cases
from cdmix.study.metrics import Truth, errors
from cdmix.study.pairs import Census
from cdmix.study.trials import Batch, Design

M, N = (0, 20, 100), (0, 30, 70, 200)


@pytest.mark.parametrize("sampler", ["forward", "multinomial"])
def test_data_sets_are_nested_and_have_the_sizes_of_the_grid(alarm, sampler, monkeypatch):
    monkeypatch.setattr(cases, "_VALUES_AT_ONCE", 10_000)  # So that chunks end in the middle of data sets.
    steps, rng = cases.steps_of_grid(M, N), np.random.default_rng(0)
    if sampler == "forward":
        counts = cases.forward_counts(alarm, "HR", "CO", steps, 5, rng)
    else:
        counts = cases.multinomial_counts(Truth.of(alarm, "HR", "CO"), steps, 5, rng)
    observed, *manipulated = cases.nested(counts, steps)
    assert (observed.sum(axis=(-2, -1))[:, :, 0] == N).all()
    assert (np.diff(observed, axis=1) >= 0).all()
    for kind in manipulated:
        assert (kind.sum(axis=(-2, -1))[:, 0] == [0, 10, 50]).all()
        assert (np.diff(kind, axis=2) >= 0).all()


def test_metrics_follow_section_3_3(garden):
    # P(Soil) is (0.8, 0.2), and the rows of P(Dose | Soil) are (0.9, 0.1, 0) and (0.6, 0.4, 0).
    guess = np.array([[0.9, 0.1, 0], [0.3, 0.4, 0.3]])
    belief = PairBelief(np.array([0.7, 0.2, 0.1]), guess, guess)
    assert errors(belief, Truth.of(garden, "Soil", "Dose"), "x_causes_y") == pytest.approx([0.3, 0.2 * 0.2, 0.5 * 0.2])


def test_a_state_of_probability_zero_has_no_weight_in_operr_and_full_weight_in_mperr(garden):
    # Dose is low, mid or high with chances 0.84, 0.16 and 0, and then Soil is dry with 6/7, 1/2 and no defined chance.
    even = np.full((3, 2), 0.5)
    found = errors(PairBelief(np.full(3, 1 / 3), even, even), Truth.of(garden, "Dose", "Soil"), "y_causes_x")
    assert found == pytest.approx([2 / 3, 0.84 * (6 / 7 - 0.5), 0.3])


@pytest.mark.slow
def test_the_two_samplers_give_the_same_distribution_of_errors(alarm):
    p_values = []
    for pair in Census(alarm).named([("HR", "CO"), ("CVP", "LVFAILURE"), ("FIO2", "HISTORY")]):
        forward, multinomial = (
            Design(alarm, M, N, sampler, 1, (sampler,)).evaluate(Batch(pair, 0, 500))[0].reshape(500, -1).round(10)
            for sampler in ("forward", "multinomial")
        )
        p_values += ks_2samp(forward, multinomial, method="asymp").pvalue.tolist()
    assert min(p_values) > 0.01 / len(p_values)
