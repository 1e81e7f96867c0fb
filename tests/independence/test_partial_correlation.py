"""The test for continuous and mixed data, against textbook tests and on true independences."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cdmix
from cdmix.data.regime import Regime
from cdmix.independence.factory import independence_test
from cdmix.independence.protocol import IndependenceTest, SepsetQuery
from cdmix.runtime.errors import InputError
from tests.independence.nulls import KINDS, log_ps, null


def measured(values, regimes=((),), regime=0, weights=None):
    names = [f"V{i:02}" for i in range(len(values))]
    return cdmix.Dataset(dict.fromkeys(names), dict(zip(names, values, strict=True)), regimes, regime, weights)


def correlated(seed, size, rows):
    rng = np.random.default_rng(seed)
    return (np.eye(size) + 0.15 * rng.normal(size=(size, size))) @ rng.normal(size=(size, rows))


def edges(data, method="pc", **options):
    return {str(edge) for edge in cdmix.learn(data, method=method, **options).edges}


def test_it_agrees_with_the_t_test_of_a_regression():
    values = correlated(0, 6, 35)  # Too few rows for a spline.
    test = independence_test(measured(values), "default")
    for given in [], [2], [2, 3, 5]:
        design = np.column_stack([np.ones(35), *values[given]])
        x, y = (own - design @ np.linalg.lstsq(design, own)[0] for own in values[:2])
        r, freedom = np.corrcoef(x, y)[0, 1], 33 - len(given)
        expected = 2 * stats.t.sf(abs(r) * math.sqrt(freedom / (1 - r * r)), freedom)
        assert math.exp(test.log_p(0, 1, given)) == pytest.approx(expected, rel=0.01)


def test_it_agrees_with_the_analysis_of_variance():
    rng = np.random.default_rng(0)
    group = rng.integers(4, size=200)
    y = 0.2 * group + rng.normal(size=200)
    test = independence_test(cdmix.Dataset({"G": "abcd", "Y": None}, {"G": group, "Y": y}), "default")
    assert test.log_p(0, 1) == pytest.approx(math.log(stats.f_oneway(*(y[group == k] for k in range(4)))[1]), rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_it_holds_its_level(kind):
    rejected = np.array([log_ps(kind, 1000, seed) for seed in range(200)]) < math.log(0.05)
    assert (rejected.mean(axis=0) < 0.11).all()
    assert rejected.any(axis=0).all()


def test_units_and_count_tables_change_nothing():
    rng, values = np.random.default_rng(0), correlated(1, 4, 12) ** 3
    regime, weights = np.arange(12) % 2, rng.integers(1, 4, 12)
    rows, regimes = np.repeat(np.arange(12), weights), [(), ["V02"]]
    forms = [(values[:, rows], regime[rows]), (values[:, rows] * [[1e9], [1e-9], [3], [1]], regime[rows])]
    tests = [independence_test(measured(own, regimes, where), "default") for own, where in forms]
    tests.append(independence_test(measured(values, regimes, regime, weights), "default"))
    first, *others = ([test.log_p(0, 1, [3]), test.log_p(1, 2), test.log_p(4, 0, [1])] for test in tests)
    assert all(other == pytest.approx(first, abs=1e-5) for other in others)


def test_a_scope_is_the_test_on_those_rows_alone():
    values, regime = correlated(2, 30, 600), np.arange(600) // 6
    regimes = [Regime(frozenset(["V00"] if i % 3 else []), str(i)) for i in range(100)]
    data = measured(values, regimes, regime)
    for was_set in True, False:
        alone = independence_test(data.take(data.manipulated("V00") == was_set), "default")
        scoped = independence_test(data, "default").where_set(0, was_set)
        assert np.median(abs(scoped.log_ps(0, range(1, 30)) - alone.log_ps(0, range(1, 30)))) < 1e-9


def test_the_compiled_search_agrees_with_the_plain_one():
    test = independence_test(null("counts", 400, 0, mixed=True), "default")
    queries = [SepsetQuery(x, y, range(4)) for x in range(6) for y in range(min(x, 4))]
    assert test.search(queries, 0.05) == IndependenceTest._search(test, queries, 0.05, False, lambda *_: None)


@pytest.mark.parametrize("others", [0, 40])
@pytest.mark.parametrize("curve", [np.square, np.tanh, np.exp])
def test_a_curved_confounder_leaves_no_false_edge(curve, others):
    values = np.random.default_rng(0).normal(size=(3 + others, 3000))
    values[1:3] += 2 * curve(values[0])
    graph = cdmix.learn(measured(values), method="pc")
    assert {edge[:2] for edge in graph.edges if max(edge[:2]) <= "V02"} == {("V00", "V01"), ("V00", "V02")}


def knockdown(seed, off_target=0.0):
    """TF -> G -> H, and W apart. The knockdown only lowers G, in half of its cells."""
    rng, treated = np.random.default_rng(seed), np.arange(2000) >= 1000
    tf, w = rng.normal(size=(2, 2000)) + off_target * treated
    g = tf + rng.normal(size=2000) - 2 * (treated & (rng.random(2000) < 0.5))
    columns = {"TF": tf, "G": g, "H": g + rng.normal(size=2000), "W": w}
    return pd.DataFrame(columns | {"manipulated": np.where(treated, "G", "")})


@pytest.mark.parametrize("method", ["pc", "fci", "lcd", "mmhc"])
def test_a_soft_knockdown_reverses_no_arc(method):
    for seed in range(5):
        found = edges(knockdown(seed), method)
        assert "G -> H" in found
        assert not found & {"G -> TF", "H -> G"}


@pytest.mark.parametrize("method", ["pc", "fci", "lcd"])
@pytest.mark.parametrize(("shift", "cases"), [(-0.7, 300), (-2, 1500)])
def test_a_knockdown_that_only_lowers_its_target_reverses_no_arc(method, shift, cases):
    found = []
    for seed in range(20):
        lowered = np.arange(2000 + cases) >= 2000
        a, b, c = np.random.default_rng(seed).normal(size=(3, len(lowered)))
        b += 0.8 * a + shift * lowered
        frame = pd.DataFrame({"A": a, "B": b, "C": c + 0.8 * b, "manipulated": np.where(lowered, "B", "")})
        found += edges(frame, method)
    assert found.count("B -> C") == 20
    assert found.count("B -> A") <= 1


@pytest.mark.parametrize("method", ["mmpc", "hiton-pc", "mmmb", "hiton-mb", "hiton"])
@pytest.mark.parametrize("discrete", [False, True])
def test_the_local_methods_take_measurements(method, discrete):
    frame = knockdown(0).assign(H=lambda own: own.H > 0) if discrete else knockdown(0)
    assert [member.name for member in cdmix.local(frame, "H", method=method).members] == ["G"]


def test_a_dose_that_differs_only_between_conditions_has_its_effect():
    rng, regime = np.random.default_rng(0), np.arange(600) % 3
    dose = np.array([0, 1.5, 4])[regime]
    values = [dose, 0.5 * dose + rng.normal(size=600), rng.normal(size=600)]
    assert edges(measured(values, [Regime(frozenset(["V00"]), name) for name in "abc"], regime)) == {"V00 -> V01"}


@pytest.mark.parametrize("rows", [0, 1, 3, 50])
def test_constants_and_few_rows_give_no_edges(rows):
    values = [np.ones(rows), *np.random.default_rng(0).normal(size=(2, rows))]
    assert not any(edges(measured(values), method) for method in ("pc", "fci", "lcd"))


def test_the_papers_model_refuses_measurements():
    with pytest.raises(InputError, match="paper"):
        edges(knockdown(0), model="paper")
