import numpy as np
import pytest
from scipy.special import gammaln

from cdmix.posteriors.pair.confounded import exact
from cdmix.posteriors.pair.confounded.evidence import Confounded
from cdmix.posteriors.pair.confounded.exact import Convolution
from cdmix.posteriors.pair.confounded.saddle import Margins, approximate, saddle_rates
from cdmix.posteriors.pair.confounded.sampler import sample
from tests.reference import six_hypotheses as reference


def random_tables(seed, count, shapes, observed, experimental):
    """Half have margins that conflict with the observed cases."""
    rng = np.random.default_rng(seed)
    for i in range(count):
        shape = shapes[i % len(shapes)]
        first, second = rng.dirichlet(np.ones(np.prod(shape)), 2)
        joints = first, first, second if i % 2 else first
        sizes = rng.choice(observed), experimental, experimental
        o, b, a = (rng.multinomial(size, joint).reshape(shape) for size, joint in zip(sizes, joints, strict=True))
        yield o, b.sum(axis=1), a.sum(axis=0)


def at_saddle(observed, x_alone, y_alone):
    margins = Margins(observed + 1 / observed.size, x_alone * 1.0, y_alone * 1.0)
    return margins, saddle_rates(Margins(*(terms[None] for terms in margins)))[0]


@pytest.mark.parametrize("ess", [0.1, 1, 10])
def test_the_evidence_equals_a_sum_over_every_completion(ess):
    for table in random_tables(0, 6, [(2, 2), (3, 2), (3, 4)], [0, 3, 100], 2):
        confounded = Confounded(*(counts[None] for counts in table), ess)
        confounded.refine(0, 0, 0.01)
        assert confounded.log_evidence[0] == pytest.approx(reference.confounded_by_enumeration(*table, ess))


@pytest.mark.parametrize(("x_alone", "y_alone"), [([0, 0], [1, 0, 3]), ([2, 1], [0, 0, 0]), ([0, 0], [0, 0, 0])])
def test_one_kind_of_experiment_has_a_closed_form(x_alone, y_alone):
    table = np.array([[4, 0, 1], [0, 2, 0]]), np.array(x_alone), np.array(y_alone)
    confounded = Confounded(*(counts[None] for counts in table), 1)
    assert confounded.error[0] == 0
    assert confounded.log_evidence[0] == pytest.approx(reference.confounded_by_enumeration(*table, 1))


def test_the_saddle_point_is_within_its_stated_error():
    errors = []
    for table in random_tables(1, 200, [(2, 2), (2, 7), (3, 3)], [0, 20, 300, 10**6], 120):
        margins, rates = at_saddle(*table)
        (estimate,), (error,) = approximate(Margins(*(terms[None] for terms in margins)), rates[None])
        assert abs(estimate - Convolution(margins, rates).log_integral()) < error + 0.001
        errors.append(error)
    assert np.mean(np.array(errors) < 0.04) > 0.3


def test_trimming_the_sum_does_not_change_it(monkeypatch):
    tables = [at_saddle(*table) for table in random_tables(2, 20, [(4, 5)], [0, 10, 100], 50)]
    trimmed = [Convolution(*table) for table in tables]
    monkeypatch.setattr(exact, "_MOST_TRIMMED_CASES", 0)
    whole = [Convolution(*table) for table in tables]
    assert sum(short.cost for short in trimmed) < sum(long.cost for long in whole)
    assert [short.log_integral() for short in trimmed] == pytest.approx([w.log_integral() for w in whole], abs=1e-3)


def test_the_sampler_agrees_with_the_sum():
    for table in random_tables(3, 6, [(3, 3), (2, 5), (3, 4)], [0, 15], 60):
        margins, rates = at_saddle(*table)
        estimate, error = sample(margins, rates, lambda _, error: error < 0.04)
        assert estimate == pytest.approx(Convolution(margins, rates).log_integral(), abs=4 * error)


def test_a_million_conflicting_cases_can_fill_empty_cells():
    # With cases in one column only, the sum over its two cells can be written out.
    observed, x_alone, cases = np.array([[900_000, 0], [100_000, 0]]), np.array([300_000, 700_000]), 10**6
    cells, n = observed + 0.25, np.arange(cases + 1)
    logs = gammaln(cases + 1) + gammaln(cells[:, 0]).sum() - 4 * gammaln(0.25) - gammaln(1 + 3 * cases)
    for row, share in enumerate([n, cases - n]):
        total = cells[row].sum() + share
        logs = logs + gammaln(0.25 + share) - gammaln(share + 1) + gammaln(total + x_alone[row]) - gammaln(total)
    confounded = Confounded(observed[None], x_alone[None], np.array([[0, cases]]), 1)
    confounded.refine(0, 0, 0.01)
    assert confounded.log_evidence[0] == pytest.approx(np.logaddexp.reduce(logs), abs=1e-4)
