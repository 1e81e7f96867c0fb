import numpy as np
import pytest

from cdmix.posteriors.pair.six_hypotheses import averaged_predictions, six_hypotheses
from cdmix.posteriors.pair.three_hypotheses import PairCounts, three_hypotheses
from tests.reference import six_hypotheses as reference

MIRRORED = [1, 0, 2, 4, 3, 5]


def from_the_priors(seed, count, shape, n, m):
    rng = np.random.default_rng(seed)
    relations = rng.integers(6, size=count)
    tables = np.array([reference.draw(relation, shape, n, m, 1, rng) for relation in relations])
    return relations, PairCounts(*tables.swapaxes(0, 1))


@pytest.mark.parametrize(("shape", "n", "m"), [((2, 2), 0, 25), ((3, 2), 10, 25), ((3, 3), 500, 250), ((6, 5), 20, 8)])
@pytest.mark.slow
def test_probabilities_match_a_long_monte_carlo_calculation(shape, n, m):
    rng = np.random.default_rng(1)
    for relation in 2, 5, 5:
        o, a, b = reference.draw(relation, shape, n, m, 1, rng)
        evidence, _ = reference.confounded_by_monte_carlo(o, b.sum(axis=1), a.sum(axis=0), 1, 150_000, rng)
        found = six_hypotheses(PairCounts(o, a, b), 1).posterior
        assert found == pytest.approx(reference.posterior(o, a, b, 1, evidence), abs=0.01)


@pytest.mark.parametrize(("shape", "n", "m"), [((2, 2), 0, 20), ((2, 3), 30, 15), ((3, 3), 500, 100)])
@pytest.mark.slow
def test_probabilities_are_calibrated_on_data_from_the_priors(shape, n, m):
    relations, counts = from_the_priors(2, 2000, shape, n, m)
    for relation, probabilities in enumerate(six_hypotheses(counts, 1).posterior):
        bins = np.digitize(probabilities, [0.05, 0.2, 0.4, 0.7])
        surplus = np.bincount(bins, (relations == relation) - probabilities)
        assert (np.abs(surplus) <= 4 * np.sqrt(np.bincount(bins, probabilities * (1 - probabilities))) + 1).all()


@pytest.mark.parametrize(("shape", "count", "m"), [((2, 4), 100, 50), ((3, 3), 100, 50), ((9, 9), 2, 12)])
def test_swapping_x_and_y_mirrors_the_posterior(shape, count, m):
    _, (o, a, b) = from_the_priors(3, count, shape, 5, m)
    forward, backward = six_hypotheses(PairCounts(o, a, b), 1), six_hypotheses(PairCounts(o.mT, b.mT, a.mT), 1)
    assert np.array(forward.posterior)[MIRRORED] == pytest.approx(np.array(backward.posterior), abs=1e-6)


def test_leading_axes_broadcast_and_do_not_change_a_result():
    _, (o, a, b) = from_the_priors(4, 4, (2, 3), 20, 30)
    belief = six_hypotheses(PairCounts(o[:, None], a[None], b[None]), 1)
    alone = six_hypotheses(PairCounts(o[1], a[3], b[3]), 1)
    assert [probabilities[1, 3] for probabilities in belief.posterior] == pytest.approx(alone.posterior)
    assert belief.y_observing_x[1, 3] == pytest.approx(alone.y_observing_x)
    assert belief.y_manipulating_x.sum(axis=-1) == pytest.approx(np.ones((4, 4, 2)))


def test_no_cases_leave_the_prior():
    belief = six_hypotheses(PairCounts(*np.zeros((3, 2, 3), dtype=int)), 1)
    assert belief.posterior == pytest.approx([1 / 6] * 6)
    assert belief.y_manipulating_x == pytest.approx(np.full((2, 3), 1 / 3))


def test_the_first_three_predict_as_in_the_paper():
    _, counts = from_the_priors(5, 20, (3, 2), 10, 10)
    paper = three_hypotheses(counts, 1)
    posterior = np.vstack([paper.posterior, np.zeros((3, 20))])
    found = averaged_predictions(posterior, counts, np.ones((20, 3, 2)), 1)
    assert np.array(found) == pytest.approx(np.array(paper[1:]))


def test_a_hidden_cause_makes_seeing_differ_from_setting():
    o, a, b = np.array([[80, 10], [15, 45]]), np.array([[55, 45], [57, 43]]), np.array([[65, 66], [35, 34]])
    _, joint = reference.confounded_by_monte_carlo(o, b.sum(axis=1), a.sum(axis=0), 1, 50_000, np.random.default_rng(6))
    belief = six_hypotheses(PairCounts(o, a, b), 1)
    assert belief.posterior[5] > 0.8
    assert belief.y_observing_x == pytest.approx(joint / joint.sum(axis=1, keepdims=True), abs=0.01)
    assert belief.y_manipulating_x == pytest.approx(np.tile(joint.sum(axis=0), (2, 1)), abs=0.01)
