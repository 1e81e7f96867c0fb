"""`pair` under the default model, on experiments that break the paper's assumptions."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln, logsumexp
from scipy.stats import random_table

import cdmix
from cdmix import pair
from cdmix.data.dataset import Dataset
from cdmix.data.regime import Regime
from cdmix.posteriors.pair.association import association, association_within
from tests.reference.experiments import cohort_and_trial, knockdown, many_states, noncompliance, sites

either_set = pytest.mark.parametrize("hypotheses", [6, 3])


def results(experiment, x, y, seeds=10, **options):
    return [pair(experiment(np.random.default_rng(seed)), x, y, **options) for seed in range(seeds)]


def chances(found, claim):
    return np.array([sum(p for name, p in each.posterior.items() if name.startswith(claim)) for each in found])


def counted(*groups):
    """A Dataset from (regime, X-by-Y counts) pairs."""
    tables = np.array([table for _, table in groups])
    regime, x, y = np.indices(tables.shape).reshape(3, -1)
    return Dataset({"X": "01", "Y": "01"}, {"X": x, "Y": y}, [each for each, _ in groups], regime, tables.ravel())


@pytest.mark.parametrize("margins", [([8, 12], [11, 9]), ([2, 30], [25, 7]), ([3] * 6, [2] * 9), ([1] * 9, [4, 5])])
def test_under_independence_the_bayes_factor_averages_about_one(margins):
    tables = random_table(*margins).rvs(1000, random_state=0)
    assert 0.6 < np.mean([np.exp(association(table.astype(float), 1)) for table in tables]) < 1.4


def test_the_bayes_factor_is_close_to_the_sum_over_all_tables_with_those_margins():
    first = np.arange(61)
    tables = np.array([[first, 60 - first], [60 - first, first]]).transpose(2, 0, 1)
    ways = -gammaln(tables + 1).sum(axis=(1, 2))
    logs = np.array([gammaln(tables + tight / 2).sum(axis=(1, 2)) + ways for tight in (1, 8**0.5, 8, 32, 128)])
    exact = logsumexp(logs - logsumexp(logs, axis=1, keepdims=True), axis=0, b=0.2) - ways + logsumexp(ways)
    assert [association(tables[i] * 1.0, 1) for i in (30, 36, 42)] == pytest.approx(exact[[30, 36, 42]], abs=0.25)


def test_tables_with_the_same_small_effect_add_up():
    table = np.array([[54.0, 46], [46, 54]])
    assert association(table, 1) < 0
    assert association_within([table] * 12, 1) == pytest.approx(association(12 * table, 1) - np.log(2), abs=0.1)


@either_set
def test_a_variable_set_in_every_case_has_no_causes(hypotheses):
    result = pair(counted((["X"], [[710, 290], [620, 380]])), "X", "Y", hypotheses=hypotheses)
    assert result.posterior["x_causes_y"] > 0.99
    assert result.posterior["y_causes_x"] == 0
    assert result.summary == "The data indicate that X causes Y."
    assert result.y_manipulating_x["1"].tolist() == pytest.approx([0.29, 0.38], abs=0.005)


@pytest.mark.parametrize("efficiency", [0.3, 0.5, 1])
def test_a_knockdown_that_fails_in_some_cells_reverses_nothing(efficiency):
    cells = partial(knockdown, efficiency=efficiency)
    assert chances(results(cells, "TF", "G"), "y_causes_x").max() < 0.9
    assert np.median(chances(results(cells, "TF", "G", hypotheses=3), "x_causes_y")) > 0.9
    assert np.median(chances(results(cells, "G", "H"), "x_causes_y")) > 0.9


@either_set
@pytest.mark.parametrize("treated", [0.5, 1])
def test_a_trial_from_another_population_is_a_shift_and_no_effect(hypotheses, treated):
    found = results(partial(cohort_and_trial, shift=0.1, treated=treated), "T", "Y", hypotheses=hypotheses)
    assert np.median(chances(found, "unrelated")) > 0.7
    assert chances(found, "x_causes_y").max() < 0.9
    assert sum(each.shifts == {"set T": ["Y"]} for each in found) >= 9
    assert "set T" in repr(found[0])
    assert np.median([each.y_manipulating_x["1"] for each in found]) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("design", [{}, {"shift": 0.1}, {"confounding": 0.4}, {"treated": 1}])
def test_a_real_effect_is_still_found(design):
    found = results(partial(cohort_and_trial, effect=0.18, **design), "T", "Y")
    assert np.median(chances(found, "x_causes_y")) > 0.9


def test_conditions_that_set_one_state_each_are_the_arms_of_one_trial():
    arms = [Regime(frozenset("X"), name) for name in ("placebo", "drug")]
    data = counted((arms[0], [[710, 290], [0, 0]]), (arms[1], [[0, 0], [620, 380]]))
    assert pair(data, "X", "Y").posterior["x_causes_y"] > 0.99


def test_sites_are_compared_within_themselves():
    null, real = (results(partial(sites, count=6, size=300, effect=e), "T", "Y", 5, batch="site") for e in (0, 0.12))
    assert np.median(chances(null, "x_causes_y")) < 0.3
    assert np.median(chances(real, "x_causes_y")) > 0.9


@either_set
def test_assignment_shows_the_direction_whoever_complies(hypotheses):
    found = results(partial(noncompliance, size=8000), "X", "Y", 5, intent="Z=X", hypotheses=hypotheses)
    assert not chances(found, "y_causes_x").any()
    assert np.median(chances(found, "x_causes_y")) > 0.9


def test_two_hundred_states_keep_their_direction_and_their_table():
    (result,) = results(many_states, "X", "Y", 1)
    assert result.posterior["x_causes_y"] > 0.99
    assert np.diag(result.y_manipulating_x).mean() == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize(("states", "cases"), [(10, 300), (60, 200), (100, 3000)])
def test_independent_variables_of_many_states_are_not_linked(states, cases):
    independent = partial(many_states, states=states, copied=0, observed=cases, randomised=cases // 3)
    found = results(independent, "X", "Y", 5, states={name: [f"s{i}" for i in range(states)] for name in "XY"})
    assert np.median(chances(found, "unrelated")) > 0.5


def test_observed_cases_favour_neither_direction_and_swapping_mirrors_all():
    data = many_states(np.random.default_rng(0), 4, 0.1, 500, 0).replace({"Y": {"s3": "s0"}})
    posterior = pair(data, "X", "Y").posterior
    assert posterior["x_causes_y"] == pytest.approx(posterior["y_causes_x"])
    cells = knockdown(np.random.default_rng(0), 0.5)
    one, other = (np.array([*pair(cells, *names).posterior.values()]) for names in (["TF", "G"], ["G", "TF"]))
    assert one == pytest.approx(other[[1, 0, 2, 4, 3, 5]])


@pytest.mark.parametrize(("x", "y", "relation"), [("CVP", "PCWP", "confounded"), ("HR", "CO", "x_causes_y")])
def test_alarm_pairs_are_recognised(alarm, x, y, relation):
    sets = (cdmix.simulate(alarm, observe=500, manipulate={x: 250, y: 250}, seed=seed) for seed in range(10))
    assert np.median([pair(data, x, y).posterior[relation] for data in sets]) > 0.9


def test_vitamin_a_probably_saves_lives(shared):
    result = pair(shared / "data/trials/vitamin_a_counts.csv", "x", "y", intent="z=x", counts="freq")
    assert chances([result], "x_causes_y") > 0.9


@pytest.mark.parametrize("earlier", ["black", "hisp", "marr", "nodegree"])
def test_job_training_causes_nothing_that_came_before_it(shared, earlier):
    men = pd.read_csv(shared / "data/trials/lalonde.csv.gz")
    assert chances([pair(men[["treat", earlier, "manipulated"]], "treat", earlier)], "x_causes_y") < 0.9
