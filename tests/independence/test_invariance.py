import numpy as np
import pytest
from scipy.stats import chi2, chi2_contingency

import cdmix
from cdmix.counting.tables import regime_tables
from cdmix.data.dataset import Dataset
from cdmix.independence.invariance import assumption_notes, shifts
from cdmix.independence.regime_test import RegimeTest


def relabelled(data, regimes, regime):
    return Dataset(data.states, dict(zip(data.variables, data.codes, strict=True)), regimes, regime)


def test_on_full_tables_the_statistic_is_g_squared():
    rng = np.random.default_rng(0)
    regime, parent = rng.integers(2, size=(2, 50_000))
    child = (rng.random(50_000) < 0.3 + 0.3 * parent + 0.02 * regime).astype(int)
    data = Dataset(dict.fromkeys("AB", "01"), {"A": parent, "B": child}, [(), ("A",)], regime)
    tables = regime_tables(data, "AB").swapaxes(0, 1)
    statistic = sum(chi2_contingency(table, correction=False, lambda_="log-likelihood")[0] for table in tables)
    assert RegimeTest(data).worst(1, [0])[0] == pytest.approx(chi2.logsf(statistic, 2), rel=1e-3)


def test_a_hidden_cause_is_named_whichever_way_the_arc_points(alarm):
    data = cdmix.simulate(alarm, observe=500, manipulate={"CVP": 250, "PCWP": 250}).select(["CVP", "PCWP"])
    for x, y in ("CVP", "PCWP"), ("PCWP", "CVP"):
        assert assumption_notes(data, {y: [x]})[1:] == (f"{y} given {x} differs in the cases that set {x}.",)


def test_an_off_target_effect_is_named_with_its_regime(alarm):
    data = cdmix.simulate(alarm, observe=2000, manipulate={"HR,PAP": 300, "CO": 300})
    data = relabelled(data, [regime.targets - {"PAP"} for regime in data.regimes], data.regime)
    assert [(shift.variable, shift.regime) for shift in shifts(data, alarm.parents)] == [("PAP", ("HR",))]


@pytest.mark.parametrize("mistake", [{"CVP": []}, {"HISTORY": [], "LVFAILURE": ["HISTORY"]}])
def test_a_missing_or_reversed_arc_is_no_alarm(alarm, mistake):
    data = cdmix.simulate(alarm, observe=2000, manipulate={"LVEDVOLUME": 500, "HISTORY": 500, "LVFAILURE": 500})
    assert shifts(data, alarm.parents | mistake) == []


@pytest.mark.parametrize(("regimes", "size"), [(3, 1000), (36, 30)])
def test_false_alarms_are_rare_with_a_learned_graph(alarm, regimes, size):
    rng, alarms = np.random.default_rng(0), 0
    for seed in range(40):
        experiments = dict.fromkeys(rng.permutation(alarm.variables)[:regimes].tolist(), size)
        data = cdmix.simulate(alarm, observe=1000, manipulate=experiments, seed=seed)
        alarms += bool(shifts(data, cdmix.learn(data, method="hc", dag=True, jobs=1).parents()))
    assert alarms <= 2


def test_one_odd_regime_is_found_among_hundreds():
    regime = np.arange(600).repeat(40)
    codes = np.random.default_rng(0).integers(2, size=len(regime)) | (regime == 555)
    data = Dataset({"Y": "01"}, {"Y": codes}, [(f"G{i:03}",) for i in range(600)], regime)
    assert [shift.regime for shift in shifts(data, {})] == [("G555",)]


def test_one_regime_has_nothing_to_compare(alarm):
    assert assumption_notes(alarm.sample(100), {}) == ()
