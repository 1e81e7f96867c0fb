import numpy as np
import pytest

from cdmix.effects import bounds
from cdmix.effects.bounds import trial_bounds


def trial(rng, arms, treatments, outcomes):
    """Nearly exact counts from a model with a hidden cause, and its true P(Y | manip(X))."""
    hidden = rng.dirichlet(np.ones(4))
    taken = rng.dirichlet(np.full(treatments, 0.3), (arms, 4))
    response = rng.dirichlet(np.full(outcomes, 0.3), (4, treatments))
    counts = np.rint(1e10 * np.einsum("u,zux,uxy->zxy", hidden, taken, response)).astype(int)
    return counts, np.einsum("u,uxy->xy", hidden, response)


def balke_and_pearl_lower(p):
    """Their closed form for P(Y = 1 | manip(X = 1)), from p[z, x, y]."""
    return max(
        p[0, 1, 1],
        p[1, 1, 1],
        -p[0, 0, 0] - p[0, 1, 0] + p[1, 0, 0] + p[1, 1, 1],
        -p[0, 1, 0] - p[0, 0, 1] + p[1, 0, 1] + p[1, 1, 1],
        -p[1, 0, 0] - p[1, 1, 0] + p[0, 0, 0] + p[0, 1, 1],
        -p[1, 1, 0] - p[1, 0, 1] + p[0, 0, 1] + p[0, 1, 1],
    )


def test_binary_bounds_match_the_closed_form():
    rng = np.random.default_rng(0)
    for _ in range(15):
        counts, _ = trial(rng, 2, 2, 2)
        expected = balke_and_pearl_lower(counts / 1e10), 1 - balke_and_pearl_lower(counts[..., ::-1] / 1e10)
        assert trial_bounds(counts).response[1, 1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("shape", [(1, 2, 2), (3, 2, 3), (2, 3, 2), (3, 3, 3)])
def test_bounds_hold_the_truth_and_lie_within_the_outer_ones(shape, monkeypatch):
    counts, truth = trial(np.random.default_rng(1), *shape)
    sharp = trial_bounds(counts)
    monkeypatch.setattr(bounds, "MOST_UNKNOWNS", 0)
    outer = trial_bounds(counts)
    assert (sharp.sharp, outer.sharp, sharp.misfit, outer.misfit) == (True, False, 0, 0)
    for narrow, wide, true in zip(sharp[:2], outer[:2], (truth, truth - truth[0]), strict=True):
        nested = np.stack([wide[..., 0], narrow[..., 0], true, narrow[..., 1], wide[..., 1]])
        assert (np.diff(nested, axis=0) > -1e-6).all()


def test_a_trial_that_breaks_the_inequalities_reports_its_misfit():
    # Nearly all take X = 0 in both arms, yet Y follows the arm: 0.9 + 0.8 exceeds 1 by 0.7.
    found = trial_bounds(np.array([[[90, 5], [5, 0]], [[10, 80], [0, 10]]]))
    assert found.misfit == pytest.approx(0.35)
    assert (np.diff(found.response) >= 0).all()
