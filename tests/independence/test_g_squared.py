import math
import random

import numpy as np
import pytest
from scipy.special import log_ndtr
from scipy.stats import chi2, chi2_contingency

from cdmix.data.dataset import Dataset
from cdmix.data.regime import Regime
from cdmix.independence.design import Context
from cdmix.independence.protocol import SepsetQuery
from cdmix.networks.sampling import draw_cases
from tests.reference.dags import dag_of, random_dag, random_network, random_targets
from tests.reference.g_squared import PlainGSquared, g_squared
from tests.reference.oracle import OneAtATime, Oracle


def dataset(columns, **more):
    states = {name: [str(i) for i in range(int(np.max(codes)) + 1)] for name, codes in columns.items()}
    return Dataset(states, {name: np.asarray(codes, int) for name, codes in columns.items()}, **more)


def from_table(table):
    x, y = np.indices(np.shape(table)).reshape(2, -1)
    return dataset({"X": x, "Y": y}, weights=np.ravel(table))


def random_data(seed, size=7):
    """Observed, mixed or wholly experimental, with or without weights, and with a target that may be dropped."""
    rng = random.Random(seed)
    network = random_network(rng, random_dag(rng, size + 1), most_states=4, concentration=1)
    targets = random_targets(rng, network.variables, observed=seed % 4 > 0, most_regimes=5, most_targets=2)
    data = draw_cases(network, [(names, rng.choice([3, 40, 300])) for names in targets], (), seed)
    weights = np.random.default_rng(seed).integers(0, 4, data.rows) if seed % 3 == 0 else None
    codes = dict(zip(data.variables, data.codes, strict=True))
    return Dataset(data.states, codes, data.regimes, data.regime, weights).select(data.variables[:size])


def noisy_copy(rng, column, noise):
    return column ^ (rng.random(len(column)) < noise)


def rejections(make, runs):
    """The share of data sets in which X and Y are found dependent at the 5% level."""
    tests = (g_squared(make(np.random.default_rng(seed)), observed_first=True) for seed in range(runs))
    log_ps = [test.search([SepsetQuery(*map(test.variables.index, "XY"))], 0.05)[0].log_p for test in tests]
    assert not np.isnan(log_ps).any()
    return np.mean(np.array(log_ps) <= math.log(0.05))


def test_one_regime_gives_the_textbook_test():
    table = [[30, 12, 8], [14, 25, 11]]
    expected = chi2_contingency(table, correction=False, lambda_="log-likelihood").pvalue
    assert g_squared(from_table(table)).log_p(0, 1) == pytest.approx(math.log(expected))


def test_empty_rows_and_columns_add_no_freedom():
    padded = from_table([[30, 0, 12], [0, 0, 0], [14, 0, 25]])
    assert g_squared(padded).log_p(0, 1) == g_squared(from_table([[30, 12], [14, 25]])).log_p(0, 1)


@pytest.mark.parametrize("cases", [10, 10**4, 10**11])
def test_log_p_values_do_not_underflow(cases):
    expected = math.log(2) + log_ndtr(-math.sqrt(4 * cases * math.log(2)))
    assert g_squared(from_table([[cases, 0], [0, cases]])).log_p(0, 1) == pytest.approx(expected)


def test_the_tail_is_right_with_many_degrees_of_freedom():
    table = np.random.default_rng(0).poisson(20, (200, 256))
    statistic, _, freedom, _ = chi2_contingency(table, lambda_="log-likelihood")
    assert g_squared(from_table(table)).log_p(0, 1) == pytest.approx(chi2.logsf(statistic, freedom), rel=1e-6)


@pytest.mark.parametrize("seed", range(24))
def test_every_kind_of_test_matches_the_plain_version(seed):
    data, rng = random_data(seed), random.Random(seed)
    scope = rng.randrange(7)
    whole = g_squared(data)
    for test, plain in (whole, PlainGSquared(data)), (whole.where_set(scope), PlainGSquared(data, scope)):
        for _ in range(8):
            x = rng.randrange(7 + len(test.contexts))
            y, other, *given = rng.sample([i for i in range(7) if i != x], rng.randint(2, 6))
            expected = plain.log_ps(x, [y, other], given)
            np.testing.assert_allclose(test.log_ps(x, [y, other], given), expected, atol=1e-5)
            np.testing.assert_allclose(test.log_p(y, x, given), expected[0], atol=1e-5)


@pytest.mark.parametrize("weighted", [False, True])
def test_tables_with_far_more_places_than_rows_match_the_plain_version(weighted):
    rng, answers = np.random.default_rng(0), []
    hidden = rng.integers(0, 6, 400)
    # Few of the states occur together, so many tests can be made.
    columns = {f"V{n:03}": (hidden * n // 7 + (rng.random(400) < 0.2)) % n for n in (2, 3, 9, 20, 50, 90)}
    data = dataset(columns, weights=rng.integers(0, 12, 400) if weighted else None)
    test, plain = g_squared(data), PlainGSquared(data)
    for _ in range(40):
        x, y, *given = rng.permutation(6)[: rng.integers(2, 7)].tolist()
        answers.append((test.log_p(x, y, given), plain.log_p(x, y, given)))
    found, expected = np.array(answers).T
    np.testing.assert_allclose(found[expected != -np.inf], expected[expected != -np.inf], atol=1e-5)
    assert np.isfinite(expected).sum() > 20


def test_clear_dependence_in_the_observed_cases_is_not_cancelled_by_another_regime():
    regime, x = np.indices((2, 2, 500)).reshape(3, -1)[:2]
    data = dataset({"X": x, "Y": x ^ regime ^ (np.arange(2000) % 5 == 0)}, regimes=[(), "Z"], regime=regime)
    plain, observed_first = (
        g_squared(data, observed_first=flag).search([SepsetQuery(0, 1)], 0.01) for flag in (False, True)
    )
    assert observed_first[0].log_p < -100 < -1 < plain[0].log_p


def test_more_regimes_than_a_byte_can_number_stay_apart():
    rng = np.random.default_rng(0)
    columns = {name: rng.integers(0, 2, 3000) for name in "XYZ"}
    data = dataset(columns, regimes=[(), *([f"Dropped{i}"] for i in range(599))], regime=np.arange(3000) % 600)
    assert g_squared(data).log_p(0, 1, [2]) == pytest.approx(PlainGSquared(data).log_p(0, 1, [2]))


class OneByOne(OneAtATime):
    def __init__(self, test):
        self.variables, self.log_p = test.variables, test.log_p


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("alpha", "first"), [(0.05, False), (0.05, True), (1, False)])
def test_searches_agree_with_trying_each_subset(seed, alpha, first):
    test, rng = g_squared(random_data(seed)), random.Random(seed)
    queries = []
    for _ in range(20):
        x = rng.randrange(7 + len(test.contexts))
        y, *forced = rng.sample([i for i in range(7) if i != x], rng.randint(1, 3))
        pools = (rng.sample(range(7), rng.randint(0, 6)) for _ in range(2))
        queries.append(SepsetQuery(x, y, *pools, forced, rng.randint(0, 1), rng.randint(0, 5)))
    found, expected = (searcher.search(queries, alpha, first=first) for searcher in (test, OneByOne(test)))
    np.testing.assert_allclose([one.log_p for one in found], [one.log_p for one in expected], atol=1e-9)
    assert [one.given for one in found] == [one.given for one in expected]


def test_a_long_search_reports_progress_and_resumes_where_it_stopped():
    rng = np.random.default_rng(0)
    columns = {f"V{i:02}": rng.integers(0, 2, 50_000) for i in range(42)}
    test, calls = g_squared(dataset(columns, weights=np.ones(50_000))), []
    [found] = test.search([SepsetQuery(0, 1, range(42), (), (), 3, 3)], progress=lambda *step: calls.append(step))
    parts = test.search([SepsetQuery(0, 1, range(last), (), [last], 2, 2) for last in range(4, 42)])
    assert found == max(parts)
    assert (calls[0], calls[-1]) == ((0, 1), (1, 1))


def test_a_member_that_leaves_too_few_cases_joins_no_larger_set():
    rng = np.random.default_rng(0)
    columns = {f"V{i:02}": rng.integers(0, 2 if i < 4 else 200, 2000) for i in range(60)}
    # Trying all sets of up to three would take over 30,000 tests, in about ten slices of work.
    test, calls = g_squared(dataset(columns)), []
    [found] = test.search(
        [SepsetQuery(0, 1, range(60), smallest=1, largest=5)], progress=lambda *step: calls.append(step)
    )
    assert [found] == test.search([SepsetQuery(0, 1, [2, 3], smallest=1)])
    assert len(calls) < 5


def test_sets_that_tie_are_chosen_by_name():
    rng = np.random.default_rng(0)
    cause = rng.random(500) < 0.5
    data = dataset({"A": cause, "B": ~cause, "X": noisy_copy(rng, cause, 0.1), "Y": noisy_copy(rng, cause, 0.1)})
    assert g_squared(data).search([SepsetQuery(2, 3, [1, 0])], 1e-6)[0].given == (0,)


@pytest.mark.parametrize("threads", [1, 2])
def test_associated_pairs_are_those_that_single_tests_find(threads):
    rng = np.random.default_rng(0)
    test = g_squared(dataset({f"V{i:03}": rng.integers(0, 2 + i % 5, 100) for i in range(600)}), threads)
    log_ps = np.concatenate([test.log_ps(x, range(x + 1, 600)) for x in range(599)])
    for alpha in 0.001, 0.2:
        kept = ~(log_ps > math.log(alpha))
        x, y = np.triu_indices(600, 1)
        np.testing.assert_equal(tuple(test.associated_pairs(alpha)), (x[kept], y[kept], log_ps[kept]))


def test_too_few_cases_are_not_evidence_of_independence():
    assert math.isnan(g_squared(from_table(np.ones((4, 4), int))).log_p(0, 1))
    rng = np.random.default_rng(0)
    test = g_squared(dataset({f"V{i:02}": rng.integers(0, 4, 200) for i in range(40)}))
    assert math.isnan(test.log_p(0, 1, range(2, 40)))  # 4^38 combinations, and no two cases share one.


def test_a_constant_is_independent_of_everything_however_few_the_cases():
    assert g_squared(from_table([[1, 1, 1], [0, 0, 0]])).log_p(0, 1) == 0


def test_nodes_that_do_not_exist_are_refused():
    test = g_squared(from_table([[5, 6], [7, 8]]))
    for query in SepsetQuery(0, 2), SepsetQuery(-1, 0), SepsetQuery(0, 1, [2]):
        with pytest.raises(IndexError):
            test.search([query])
    with pytest.raises(IndexError):
        test.log_ps(0, [1], [-1])


@pytest.mark.parametrize("kept", ["ABXY", "XY"])
def test_the_level_holds_when_two_causes_are_set_together(kept):
    def make(rng):
        regime = np.arange(1000) % 2
        a, b = rng.random((2, 1000)) < np.where(regime, 0.9, 0.1)
        columns = {"A": a, "B": b, "X": noisy_copy(rng, a, 0.1), "Y": noisy_copy(rng, b, 0.1)}
        return dataset(columns, regimes=[(), "AB"], regime=regime).select(kept)

    assert rejections(make, 400) < 0.075


@pytest.mark.parametrize("each", [2, 5, 30])
def test_the_level_holds_over_many_small_regimes(each):
    def make(rng):
        regime = np.arange(600) // each
        x, y = rng.random((2, 600)) < rng.uniform(0.2, 0.8, 300)[regime]
        return dataset({"X": x, "Y": y}, regimes=[[f"Dropped{i}"] for i in range(300)], regime=regime)

    assert rejections(make, 200) < 0.085


def test_dozens_of_small_regimes_cost_little_power():
    def make(rng, regimes):
        x = rng.random(1000) < 0.5
        names = [[f"Dropped{i}"] for i in range(regimes)]
        return dataset({"X": x, "Y": noisy_copy(rng, x, 0.45)}, regimes=names, regime=np.arange(1000) % regimes)

    assert rejections(lambda rng: make(rng, 50), 200) > rejections(lambda rng: make(rng, 1), 200) - 0.06 > 0.75


def test_cases_that_set_the_effect_do_not_drown_the_others():
    def make(rng):
        regime = np.arange(10_000) >= 200
        x = rng.random(10_000) < 0.5
        y = noisy_copy(rng, x, np.where(regime, 0.5, 0.3))
        return dataset({"X": x, "Y": y}, regimes=[(), "Y"], regime=regime.astype(int))

    assert rejections(make, 30) == 1


def test_a_treatment_that_only_the_experiment_gives_is_seen_to_act():
    treated = np.arange(400) % 2
    outcome = noisy_copy(np.random.default_rng(0), treated, 0.3)
    test = g_squared(dataset({"X": treated, "Y": outcome}, regimes=[(), "X"], regime=treated))
    assert test.contexts == (Context(Regime.of("X"), Regime()),)
    assert max(test.log_p(0, 1), test.log_p(2, 1)) < -10


@pytest.mark.parametrize("targets", [["", "B"], ["", "AC", "D"], ["B", "C"], ["AB", "BD"]])
def test_the_oracle_says_what_the_test_finds_with_endless_cases(targets):
    dag = dag_of("A>B B>C H>C H>D A>D")
    network = random_network(random.Random(0), dag, most_states=2, concentration=1)
    grid = dict(zip(dag.variables, np.indices([2] * 5).reshape(5, -1), strict=True))
    weights, rng = [], np.random.default_rng(0)
    for regime in targets:
        factors = [
            rng.dirichlet([5, 5])[grid[name]]
            if name in regime
            else network.tables[name][tuple(grid[member] for member in (*network.parents[name], name))]
            for name in dag.variables
        ]
        weights += np.rint(np.prod(factors, axis=0) * 1e11).tolist()
    columns = {name: np.tile(grid[name], len(targets)) for name in "ABCD"}
    test = g_squared(dataset(columns, regimes=targets, regime=np.arange(len(weights)) // 32, weights=weights))
    oracle = Oracle(dag, targets, hidden="H")
    assert test.contexts == oracle.contexts
    for x in range(4 + len(test.contexts)):
        for y in range(min(x, 4)):
            others = [i for i in range(4) if i not in (x, y)]
            for chosen in range(2 ** len(others)):
                given = [node for i, node in enumerate(others) if chosen >> i & 1]
                assert (test.log_p(x, y, given) > -3) == (oracle.log_p(x, y, given) > -3), (x, y, given)
