import numpy as np
import pytest

from cdmix.posteriors.pair.three_hypotheses import PairCounts, three_hypotheses
from tests.reference import pair as reference


def counted(cases, shape):
    tables = {kind: np.zeros(shape, dtype=int) for kind in (None, "x", "y")}
    for x, y, kind in cases:
        tables[kind][x, y] += 1
    return PairCounts(*tables.values())


def test_manipulated_cases_are_left_out_of_their_own_variables_counts():
    table_1 = [(1, 1, None), (1, 0, None), (1, 1, None), (0, 0, None), (0, 1, None), (1, 1, "x"), (0, 0, "x")]
    table_1 += [(1, 1, "y"), (0, 0, "y"), (1, 0, "y"), (0, 0, "y")]
    chances = [float(reference.likelihood(table_1, {"x": 2, "y": 2}, parents, 1)) for parents in reference.PARENTS]
    assert chances[0] == pytest.approx(5.9605e-7, abs=5e-12)
    assert three_hypotheses(counted(table_1, (2, 2)), 1).posterior == pytest.approx(np.divide(chances, sum(chances)))


@pytest.mark.parametrize("seed", range(20))
def test_posterior_and_predictions_match_exact_arithmetic(seed):
    rng = np.random.default_rng(seed)
    shape, ess = rng.integers(1, 5, size=2).tolist(), int(rng.choice([1, 10]))
    cases = [(*rng.integers(shape).tolist(), [None, "x", "y"][rng.integers(3)]) for _ in range(seed * 2)]
    expected = reference.belief(cases, dict(zip("xy", shape, strict=True)), ess)
    for ours, theirs in zip(three_hypotheses(counted(cases, shape), ess), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-10)


def test_observed_cases_cannot_tell_cause_from_effect():
    observed, none = np.random.default_rng(0).integers(200, size=(50, 3, 4)), np.zeros((3, 4), dtype=int)
    h1, h2, _ = three_hypotheses(PairCounts(observed, none, none), 1).posterior
    np.testing.assert_allclose(h1, h2, rtol=1e-9)
    assert h1.max() > 0.49


def test_a_billion_cases_give_finite_answers():
    linked, flat = np.array([[4, 1], [1, 4]]) * 10**8, np.full((2, 2), 10**8)
    belief = three_hypotheses(PairCounts(linked, linked, flat), 1)
    assert belief.posterior == pytest.approx([1, 0, 0])
    assert belief.y_manipulating_x[0] == pytest.approx([0.8, 0.2])
