import numpy as np
import pytest
from scipy.stats import chisquare

from cdmix.networks.exact import joint_distribution
from cdmix.study.pgmpy_sampler import OBSERVED, RANDOMISED, forward_sample


def test_a_variable_can_be_set_to_a_state_that_never_occurs(garden):
    setting = np.tile([OBSERVED, 1, 2, RANDOMISED], 20_000)
    dose, crop = forward_sample(garden, ["Dose", "Crop"], len(setting), {"Dose": setting}, np.random.default_rng(0))
    assert set(dose[setting == OBSERVED]) == {0, 1}
    assert set(dose[setting == 2]) == {2}
    assert [crop[setting == kind].mean() for kind in (1, 2, RANDOMISED)] == pytest.approx(
        [0.48, 0.74, 0.4667], abs=0.012
    )


@pytest.mark.parametrize(("x", "y"), [("HR", "CO"), ("CVP", "PCWP"), ("VENTLUNG", "SAO2")])
def test_sampled_frequencies_agree_with_exact_ones_in_each_kind_of_case(alarm, x, y):
    kind = np.tile([0, 1, 2], 20_000)
    settings = {x: np.where(kind == 1, RANDOMISED, OBSERVED), y: np.where(kind == 2, RANDOMISED, OBSERVED)}
    xs, ys = forward_sample(alarm, [x, y], len(kind), settings, np.random.default_rng(0))
    for i, randomised in enumerate([None, x, y]):
        exact = joint_distribution(alarm, x, y, randomised)
        counts = np.bincount((xs * exact.shape[1] + ys)[kind == i], minlength=exact.size)
        assert chisquare(counts, exact.ravel() * 20_000).pvalue > 1e-4


def test_sampling_leaves_numpys_global_generator_as_it_was(garden):
    np.random.seed(5)  # noqa: NPY002
    forward_sample(garden, ["Crop"], 10, {}, np.random.default_rng(0))
    assert np.random.random() == np.random.RandomState(5).random_sample()  # noqa: NPY002
